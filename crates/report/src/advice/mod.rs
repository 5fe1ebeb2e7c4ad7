//! Judges each configuration of some runs by a policy, and ranks those that pass.

mod break_even;
mod browsers;
mod checks;
mod commands;
mod configuration;
mod directives;
mod measured;
mod page;
mod policy;
mod ranking;
mod remedies;
mod round_trips;
mod timing;

use std::collections::HashMap;

use pqshake_catalogue::Catalogue;
use schemars::JsonSchema;
use serde::Serialize;

pub use break_even::BreakEven;
pub use checks::{Check, Verdict};
pub(crate) use configuration::Evidence;
pub use directives::Directives;
pub use page::write;
pub(crate) use page::{conclusion, of_sources, page};
pub use policy::{BUILT_IN_POLICIES, Policy};

use crate::reuse::{Lever, curves};
use checks::Judge;
use configuration::Configuration;
use directives::Deployment;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Advice {
    pub kex: Option<String>,
    pub sig: Option<String>,
    /// With whatever tells it from the others.
    pub name: String,
    pub verdict: Verdict,
    /// From 1, among those that pass and were timed side by side.
    pub rank: Option<usize>,
    /// The figure that it was ranked by.
    pub cost: Option<String>,
    /// Those that decide the verdict.
    pub reasons: Vec<String>,
    pub checks: Vec<Check>,
    pub remedies: Vec<String>,
    /// Where reuse brings its overhead within the policy's limit.
    pub break_even: Vec<BreakEven>,
    /// Of those that pass.
    pub config: Option<Directives>,
    /// Why one that passes has no `config`, or what to know before pasting it.
    pub config_notes: Vec<String>,
}

/// In the order in which the runs name the configurations.
pub(crate) fn advise(runs: &[Evidence], policy: &Policy) -> Vec<Advice> {
    let (all, built_in) = (configuration::all(runs), Catalogue::builtin());
    // A stored run has the levels and standardisation statuses of its day, so the present ones come first.
    let known: Vec<_> = [&built_in].into_iter().chain(runs.iter().map(|run| run.algorithms)).collect();
    let mut families: HashMap<_, Vec<_>> = HashMap::new();
    all.iter().for_each(|own| families.entry(own.algorithms()).or_default().push(own));
    let mut curves_from = HashMap::<_, Vec<_>>::new();
    for curve in runs.iter().flat_map(|run| Lever::ALL.map(|lever| curves(run.summary.cells(), lever))).flatten() {
        curves_from.entry(std::ptr::from_ref(curve.first)).or_default().push(curve);
    }
    let judge = |own: &Configuration| {
        let judge = Judge { runs, known: &known, own, kin: &families[&own.algorithms()], rules: &policy.rules };
        let curves = own.cells.iter().filter_map(|&(_, cell)| curves_from.get(&std::ptr::from_ref(cell)));
        let (checks, curves) = (judge.checks(), Vec::from_iter(curves.flatten().cloned()));
        let verdict = checks.iter().map(|check| check.verdict).max().unwrap_or(Verdict::Pass);
        let deployment = match verdict {
            Verdict::Pass => judge.deployment(&policy.fallback),
            Verdict::Unknown | Verdict::Fail => Deployment::default(),
        };
        Advice {
            kex: own.kex.map(String::from),
            sig: own.sigs.first().map(|&sig| sig.into()),
            name: own.name.clone(),
            verdict,
            rank: None,
            cost: None,
            reasons: checks.iter().filter(|check| check.verdict == verdict).map(Check::sentence).collect(),
            checks,
            remedies: remedies::of(own, judge.kin),
            break_even: policy.overhead_limit().map(|limit| judge.break_evens(&curves, limit)).unwrap_or_default(),
            config: deployment.lines,
            config_notes: deployment.notes,
        }
    };
    let mut advice: Vec<_> = all.iter().map(judge).collect();
    let passing: Vec<_> = (0..all.len()).filter(|&index| advice[index].verdict == Verdict::Pass).collect();
    for ((index, cost), rank) in ranking::ranked(&all, &passing).into_iter().zip(1..) {
        (advice[index].rank, advice[index].cost) = (Some(rank), Some(cost));
    }
    advice
}
