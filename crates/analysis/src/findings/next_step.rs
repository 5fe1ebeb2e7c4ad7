//! Decides what the reader of an answer should do next.

use pqshake_results::Status;

use super::load::{self, LoadCost};
use crate::advice::{Conclusion, advise};
use crate::group::distinct;
use crate::policy::Policy;
use crate::source::{AdviseStep, Source};

/// With more failures than this, a server's CPU time for each success includes much that is spent on failures.
const MAX_FAILED_PERCENT: f64 = 1.0;

/// What to do next.
#[derive(Clone, Debug)]
pub enum NextStep {
    /// Follow the verdicts of the policy that has this title.
    Verdict(String, Conclusion),
    /// Judge the configurations by a policy, since the study names none.
    Advise,
    /// Measure a second pair of algorithms, to have something to compare.
    Compare,
    /// Provide the cores of the configuration that needs most.
    Provide(Provision),
    /// Find out why attempts failed, or why fewer were completed than offered, before counting cores.
    RemoveFailures,
    /// Give the load generator more CPU before counting cores.
    StrengthenClient,
    /// Load the server harder before counting cores.
    LoadHarder,
    /// Let pqshake watch the server's process, so that it can count cores.
    WatchServer,
}

/// The cores to plan for.
#[derive(Clone, Debug)]
pub struct Provision {
    /// The high end of their confidence interval, or else their estimate. It is not rounded.
    pub cores: f64,
    /// Whether they have such an interval.
    pub has_ci: bool,
    /// The rate of handshakes that they serve.
    pub per_s: f64,
    /// The percentage of them that stays idle.
    pub headroom_percent: f64,
    /// The configuration, if there are several.
    pub name: Option<String>,
}

/// The next step after one run, or after the steps of one study; `None` if nothing worked, or there is none to take.
pub(super) fn of(steps: &[Source], policies: &[AdviseStep]) -> Option<NextStep> {
    let title = |policy: &Policy, name: &str| policy.title.clone().unwrap_or(name.into());
    if let Some(step) = policies.iter().find(|step| step.title == steps[0].plan().title && !step.advice.is_empty()) {
        return Some(NextStep::Verdict(title(&step.policy, &step.name), Conclusion::of(&step.advice)));
    }
    let cells = Vec::from_iter(steps.iter().flat_map(|step| step.summary.cells()));
    match distinct(cells.iter().map(|result| (&result.cell.kex, &result.cell.sig))).len() {
        _ if cells.iter().all(|result| result.status != Status::Ok) => sizing(steps),
        1 => Some(NextStep::Compare),
        // A study says for itself which policy it is about.
        _ if steps[0].plan().step.is_some() => Some(NextStep::Advise),
        _ => {
            let (policy, evidence) = (Policy::web(), Vec::from_iter(steps.iter().map(Source::evidence)));
            Some(NextStep::Verdict(title(&policy, "web"), Conclusion::of(&advise(&evidence, &policy))))
        }
    }
}

fn sizing(steps: &[Source]) -> Option<NextStep> {
    let costs = Vec::from_iter(load::entries(steps).into_iter().map(|(.., cost)| cost));
    let dearest = costs.iter().max_by(|a, b| a.by_cost(b))?;
    let is_failing = |cost: &LoadCost| cost.fell_behind || cost.caveats.failed_percent > Some(MAX_FAILED_PERCENT);
    Some(match dearest.cores {
        _ if dearest.is_client_limited && dearest.idle_server_percent.is_some() => NextStep::StrengthenClient,
        _ if costs.iter().any(is_failing) => NextStep::RemoveFailures,
        None => NextStep::WatchServer,
        Some(_) if dearest.idle_server_percent.is_some() => NextStep::LoadHarder,
        Some((cores, ci)) => NextStep::Provide(Provision {
            cores: ci.map_or(cores, |[_, high]| high),
            has_ci: ci.is_some(),
            per_s: dearest.size_for_per_s,
            headroom_percent: dearest.headroom_percent,
            name: (costs.len() > 1).then(|| dearest.name.clone()),
        }),
    })
}
