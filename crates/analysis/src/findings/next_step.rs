//! Decides what the reader of an answer should do next.

use pqshake_results::Status;

use super::load::{self, LoadCost};
use crate::advice::{Conclusion, advise};
use crate::group::distinct;
use crate::policy::Policy;
use crate::source::{AdviseStep, Source};

/// What to do next.
#[derive(Clone, Debug)]
pub enum NextStep {
    /// Follow the verdicts of the policy that has this title.
    Verdict(String, Conclusion),
    /// Judge the configurations by a policy, since the study names none.
    Advise,
    /// Measure a second pair of algorithms, to have something to compare.
    Compare,
    /// Provide so many whole cores for the configuration that needs most, which is named if there are several. The
    /// percentage of headroom is included.
    Provide(f64, Option<String>, f64),
    /// Load the server harder before counting cores.
    LoadHarder,
    /// Let pqshake watch the server's process, so that it can count cores.
    WatchServer,
}

/// The next step after one run, or after the steps of one study; `None` if nothing worked, or there is none to take.
pub(super) fn of(steps: &[Source], policies: &[AdviseStep]) -> Option<NextStep> {
    let title = |policy: &Policy, name: &str| policy.title.clone().unwrap_or(name.into());
    if let Some(step) = policies.iter().find(|step| step.title == steps[0].plan().title && !step.advice.is_empty()) {
        return Some(NextStep::Verdict(title(&step.policy, &step.name), Conclusion::of(&step.advice)));
    }
    let cells = steps.iter().flat_map(|step| step.summary.cells()).filter(|result| result.status == Status::Ok);
    match distinct(cells.map(|result| (&result.cell.kex, &result.cell.sig))).len() {
        0 => steps.iter().find_map(sizing),
        1 => Some(NextStep::Compare),
        // A study says for itself which policy it is about.
        _ if steps[0].plan().step.is_some() => Some(NextStep::Advise),
        _ => {
            let (policy, evidence) = (Policy::web(), Vec::from_iter(steps.iter().map(Source::evidence)));
            Some(NextStep::Verdict(title(&policy, "web"), Conclusion::of(&advise(&evidence, &policy))))
        }
    }
}

fn sizing(source: &Source) -> Option<NextStep> {
    let (results, costs) = (source.summary.loads(), load::costs(source.summary.loads()));
    let most_cores = |cost: &LoadCost| cost.cores.map(|(cores, ci)| ci.map_or(cores, |[_, high]| high));
    let dearest = costs.iter().max_by_key(|cost| most_cores(cost).map(f64::to_bits))?;
    Some(match most_cores(dearest) {
        None => NextStep::WatchServer,
        Some(_) if dearest.idle_server_percent.is_some() => NextStep::LoadHarder,
        Some(cores) => NextStep::Provide(
            cores.ceil(),
            (costs.len() > 1).then(|| dearest.name.clone()),
            results[0].headroom_percent,
        ),
    })
}
