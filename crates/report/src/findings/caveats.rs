//! The clauses that qualify a figure, in the sentence that gives it.

use pqshake_analysis::findings::Caveats;
use pqshake_results::units::figure;

use crate::prose::listed;

/// The caveats on a baseline, or on the only configuration of a sentence.
pub(super) fn of_one(caveats: &Caveats) -> Vec<String> {
    let failed = caveats.failed_percent.map(|failed| format!("{}% of its attempts failed", figure(failed)));
    slow_baseline(caveats).into_iter().chain(failed).chain(of_the_run(caveats)).collect()
}

/// The caveat on a baseline that ran on a slow implementation.
pub(super) fn slow_baseline(caveats: &Caveats) -> Option<String> {
    slow(&caveats.slow_algorithms).map(|slow| format!("its {slow}, which flatters the others"))
}

/// The caveats on any of some configurations that are compared with nothing.
pub(super) fn of_several(caveats: &Caveats) -> Vec<String> {
    let failed = caveats.failed_percent.map(|failed| format!("up to {}% of the attempts failed", figure(failed)));
    slow(&caveats.slow_algorithms).into_iter().chain(failed).chain(of_the_run(caveats)).collect()
}

fn of_the_run(caveats: &Caveats) -> impl Iterator<Item = String> {
    let unoptimized = caveats.is_unoptimized.then_some("this build is not optimised, so all times are far too long");
    let busy = caveats.is_machine_busy.then_some("the machine was busy, so trust percentages more than times");
    let shared = "--jobs ran the client and the server on one core, which overstates the time that large chains add";
    unoptimized.into_iter().chain(busy).chain(caveats.shares_a_core.then_some(shared)).map(String::from)
}

/// The clause on algorithms whose implementation is known to be slow, if there are any.
pub(super) fn slow(algorithms: &[String]) -> Option<String> {
    (!algorithms.is_empty()).then(|| format!("{} ran on a slow implementation", listed(algorithms)))
}

/// A share of failures, as it stands in brackets.
pub(super) fn failed(percent: f64) -> String {
    format!("{}% failed", figure(percent))
}

/// The clauses as the end of a sentence.
pub(super) fn ending(clauses: impl IntoIterator<Item = String>) -> String {
    let clauses = Vec::from_iter(clauses);
    if clauses.is_empty() { String::new() } else { format!(", but {}", clauses.join(", and ")) }
}
