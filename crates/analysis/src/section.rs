//! Splits the results of a run into sections: the cells that are compared with each other. The sections of one
//! step or security level make a part.

use std::collections::HashSet;

use pqshake_catalogue::Catalogue;
use pqshake_results::axes::Labels;
use pqshake_results::{Cell, Plan};

use crate::group::{distinct, grouped};
use crate::latency::Latency;
use crate::reuse::{Curve, ReuseAxis, curves};
use crate::summary::CellResult;

/// Results that belong together.
#[derive(Clone)]
pub struct Section<'a> {
    /// There is at least one. Either all are on emulated paths, or none is.
    pub rows: Vec<&'a CellResult>,
    /// What the rows have in common, and what tells each from the others.
    pub labels: Labels,
}

impl<'a> Section<'a> {
    /// The cells that share a baseline make a section. Those that are compared with nothing share one, so that a
    /// sweep of a single pair is one table.
    pub fn split(plan: &Plan, results: &'a [CellResult]) -> Vec<Self> {
        let mut compared = vec![0; plan.cells.len()];
        for baseline in plan.cells.iter().filter_map(|planned| planned.baseline) {
            compared[baseline] += 1;
        }
        let key = |&(index, result): &(usize, &'a CellResult)| {
            let baseline = plan.cells[index].baseline.filter(|&baseline| compared[baseline] > 1);
            (baseline, &result.cell.step, result.is_emulated())
        };
        let section = |group: Vec<(usize, &'a CellResult)>| {
            let rows: Vec<_> = group.into_iter().map(|(_, result)| result).collect();
            Self { labels: Labels::of(&Vec::from_iter(rows.iter().map(|row| &row.cell))), rows }
        };
        grouped(&Vec::from_iter(results.iter().enumerate()), key).into_iter().map(section).collect()
    }

    /// The cell of each row.
    pub fn cells(&self) -> Vec<&'a Cell> {
        self.rows.iter().map(|row| &row.cell).collect()
    }

    /// The name in a sentence of the row with this index.
    pub fn name(&self, row: usize) -> String {
        self.labels.name(row, &self.rows[row].cell)
    }

    /// Whether the rows ran on emulated paths.
    pub fn is_emulated(&self) -> bool {
        self.rows[0].is_emulated()
    }

    /// Whether the rows are compared with one of them.
    pub fn compares(&self) -> bool {
        self.rows.iter().any(|row| !row.is_baseline && row.vs_baseline.is_some())
    }

    /// The figure of latency by which the rows are compared.
    pub fn latency(&self) -> Latency {
        Latency::shared_by(&self.rows)
    }

    /// The index of the row that the others are compared with.
    pub fn baseline(&self) -> Option<usize> {
        self.rows.iter().position(|row| row.is_baseline).filter(|_| self.compares())
    }

    /// The level that `--level` would pair all the rows at, the baseline aside. Level 2 counts as 1 there.
    fn level(&self, algorithms: &Catalogue) -> Option<u8> {
        let rows = self.rows.iter().filter(|row| !row.is_baseline);
        let levels = rows.map(|row| level(&row.cell, algorithms).map(|level| level - (level + 1) % 2));
        <[_; 1]>::try_from(distinct(levels)).ok()?[0]
    }
}

/// The NIST security level of a cell's weaker algorithm.
pub fn level(cell: &Cell, algorithms: &Catalogue) -> Option<u8> {
    let of = |name| Some(algorithms.algorithm_named(name)?.about().level).filter(|&level| level > 0);
    Some(of(&cell.kex)?.min(of(&cell.sig)?))
}

/// The sections of one step of a study, or of one security level in it.
#[derive(Clone)]
pub struct Part<'a> {
    /// The name of the step.
    pub step: Option<&'a str>,
    /// The level, if the step measures several, each against a baseline of its own.
    pub level: Option<u8>,
    /// There is at least one.
    pub sections: Vec<Section<'a>>,
}

impl<'a> Part<'a> {
    /// Splits the results of a run by step and level.
    pub fn split(plan: &Plan, results: &'a [CellResult]) -> Vec<Self> {
        let (sections, mut parts) = (Section::split(plan, results), Vec::new());
        for of_step in grouped(&sections, |section| &section.rows[0].cell.step) {
            let mut levels = grouped(&of_step, |section| section.level(&plan.algorithms));
            let is_by_level = levels.len() > 1 && levels.iter().all(|same| same[0].level(&plan.algorithms).is_some());
            if !is_by_level {
                levels = vec![of_step];
            }
            parts.extend(levels.into_iter().map(|sections| Self {
                step: sections[0].rows[0].cell.step.as_deref(),
                level: sections[0].level(&plan.algorithms).filter(|_| is_by_level),
                sections,
            }));
        }
        parts
    }

    /// Its overheads along an axis. `results` are all those of its run.
    pub fn curves(&self, results: &'a [CellResult], axis: ReuseAxis) -> Vec<Curve<'a>> {
        let own: HashSet<_> = self.rows().map(std::ptr::from_ref).collect();
        curves(results, axis).into_iter().filter(|curve| own.contains(&std::ptr::from_ref(curve.first))).collect()
    }

    /// The results of all its sections.
    pub fn rows(&self) -> impl Iterator<Item = &'a CellResult> {
        self.sections.iter().flat_map(|section| section.rows.iter().copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{cell, classical, hybrid, on_4g, source, steady};

    /// The level of each part of a run in which every second cell is the baseline of the next.
    fn levels(cells: [Cell; 4]) -> Vec<Option<u8>> {
        let mut run = steady(&cells.map(|cell| (cell, 1.0)));
        for planned in &mut run.header.plan.cells[2..] {
            planned.baseline = Some(2);
        }
        let source = source(run);
        Part::split(source.plan(), source.summary.cells()).iter().map(|part| part.level).collect()
    }

    #[test]
    fn a_run_is_split_by_level_only_if_its_baselines_go_with_different_levels() {
        let (first, third) = (cell("ML-KEM-768", "ML-DSA-44"), cell("ML-KEM-768", "ML-DSA-65"));
        assert_eq!(levels([classical(), first, cell("P-384", "ECDSA-P384"), third]), [Some(1), Some(3)]);
        assert_eq!(levels([classical(), hybrid(), on_4g(classical()), on_4g(hybrid())]), [None]);
    }
}
