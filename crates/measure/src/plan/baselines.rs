//! Finds the cell that each cell is compared with.

use std::collections::{HashMap, HashSet};

use pqshake_results::PlannedCell;

use super::axes::{Conditions, Variant};
use super::{Planner, Resolved, goal, positive_seconds};
use crate::settings::InputError;

impl Planner<'_> {
    /// Makes the cells of a step, whose first will have the index `offset` in the plan.
    ///
    /// A baseline that the user named is added wherever it is missing. The implied one, the step's
    /// first pair, is not: a cell then makes do with that pair on another chain, or with none.
    pub(super) fn with_baselines(
        &mut self,
        step: &Resolved,
        mut variants: Vec<Variant>,
        offset: usize,
    ) -> Result<Vec<PlannedCell>, InputError> {
        let seconds = |key| step.settings.one(key, positive_seconds);
        let (timeout_s, window_s, goal) = (seconds("timeout")?, seconds("window")?, goal(&step.settings)?);
        let keys = |conditions: &Conditions| {
            let loose = format!("{:?}", conditions.rest);
            [format!("{loose}{}", conditions.shape.identity()), loose]
        };
        variants.iter().flat_map(|(_, pairs)| pairs).for_each(|pair| self.used.add_sig(&pair.sig));
        let named = step.settings.one("baseline", |text| self.baseline_pair(text))?;
        if let Some(baseline) = &named {
            let has_it = |(_, pairs): &&Variant| pairs.iter().any(|pair| pair.has_algorithms_of(baseline));
            let mut served: HashSet<_> =
                variants.iter().filter(has_it).map(|(conditions, _)| keys(conditions)).collect();
            for (_, pairs) in variants.iter_mut().filter(|(conditions, _)| served.insert(keys(conditions))) {
                pairs.insert(0, baseline.clone());
            }
        }
        let baseline = named.unwrap_or_else(|| variants[0].1[0].clone());

        let all = || {
            variants.iter().enumerate().flat_map(|(variant, (_, pairs))| pairs.iter().map(move |pair| (variant, pair)))
        };
        let keys: Vec<_> = variants.iter().map(|(conditions, _)| keys(conditions)).collect();
        let mut found = HashMap::new();
        for (index, (variant, _)) in all().enumerate().filter(|(_, (_, pair))| pair.has_algorithms_of(&baseline)) {
            for key in &keys[variant] {
                found.entry(key).or_insert(offset + index);
            }
        }
        let planned = |(variant, pair): (usize, _)| PlannedCell {
            cell: self.cell(step, &variants[variant].0, pair),
            baseline: keys[variant].iter().find_map(|key| found.get(key).copied()),
            goal,
            timeout_s,
            window_s,
        };
        Ok(all().map(planned).collect())
    }
}
