//! What a load test means for sizing a server.

use pqshake_results::axes::Labels;
use pqshake_results::{Objective, Status};

use super::Finding;
use super::range::{Measured, Range};
use crate::latency::Change;
use crate::stats::Estimate;
use crate::summary::{LoadResult, PairedRatio};

/// A sentence names at most this many configurations besides the baseline.
const MAX_NAMED: usize = 4;

/// What a server does with the baseline, or else with the first configuration.
#[derive(Clone, Debug)]
pub struct Sizing {
    /// The server's name and version, or else its address.
    pub server: String,
    /// Whether others are compared with the configuration.
    pub is_baseline: bool,
    /// Whether the rate was fixed, and so says nothing of the server's capacity.
    pub is_rate_fixed: bool,
    /// The rate of handshakes that cores are counted for.
    pub size_for_per_s: f64,
    /// The percentage of the cores that would stay idle.
    pub headroom_percent: f64,
    /// The configuration's figures.
    pub cost: LoadCost,
}

/// What one configuration costs a server.
#[derive(Clone, Debug)]
pub struct LoadCost {
    /// Its name.
    pub name: String,
    /// The handshakes that the server completed in a second.
    pub per_s: f64,
    /// The baseline's rate over that, if neither was fixed.
    pub slowdown: Option<Estimate>,
    /// The cores that the server needs.
    pub cores: Option<Estimate>,
    /// How the server's CPU time for a handshake differs from the baseline's.
    pub cpu: Option<Change>,
    /// Whether a ratio, taken round by round, differs from the quotient of the figures in the table.
    pub is_paired: bool,
    /// Whether the load generator set the limit on the rate.
    pub is_client_limited: bool,
    /// How busy the server was, if that was too little to count cores by.
    pub idle_server_percent: Option<f64>,
}

/// The highest rates that meet a latency objective.
#[derive(Clone, Debug)]
pub struct HighestRates {
    /// The objective.
    pub objective: Objective,
    /// The rates, unless no configuration meets it.
    pub per_s: Option<Range>,
    /// How many configurations meet it at no rate.
    pub missing: usize,
    /// Whether the load generator set the limit for any.
    pub is_client_limited: bool,
}

/// The first configuration that worked with those that are compared with it, or else all that worked, by index.
fn subjects(results: &[LoadResult]) -> Vec<usize> {
    let mut worked: Vec<_> = (0..results.len()).filter(|&index| results[index].status == Status::Ok).collect();
    if let Some(baseline) = results.iter().find_map(LoadResult::compared).map(|versus| versus.cell) {
        worked.retain(|&index| results[index].vs_baseline.as_ref().is_some_and(|versus| versus.cell == baseline));
        worked.sort_by_key(|&index| index != baseline);
    }
    worked
}

/// The costs of the configurations that the findings describe, with the baseline first.
pub(super) fn costs(results: &[LoadResult]) -> Vec<LoadCost> {
    let labels = Labels::of(&Vec::from_iter(results.iter().map(|result| &result.cell)));
    let cost = |index: usize| {
        let (result, versus) = (&results[index], results[index].compared());
        let cpu = versus.and_then(|versus| {
            let added_us = result.cpu_us.server? - results[versus.cell].cpu_us.server?;
            Some(Change { ratio: versus.server_cpu_ratio?, ci: versus.server_cpu_ci, added_ms: added_us / 1e3 })
        });
        LoadCost {
            name: labels.name(index, &result.cell),
            per_s: result.handshakes_per_s.unwrap_or(0.0),
            slowdown: versus.filter(|_| result.offered_per_s.is_none()).map(|versus| versus.slowdown()),
            cores: result.cores_needed.map(|cores| (cores, result.cores_needed_ci)),
            cpu,
            is_paired: PairedRatio::is_among(&result.warnings),
            is_client_limited: result.is_client_limited(),
            idle_server_percent: result.idle_server_percent(),
        }
    };
    subjects(results).into_iter().map(cost).collect()
}

/// The findings of a load test, from the most important.
pub(super) fn of(results: &[LoadResult]) -> Vec<Finding> {
    let (subjects, mut others) =
        (Vec::from_iter(subjects(results).into_iter().map(|index| &results[index])), costs(results));
    let Some(first) = subjects.first() else { return Vec::new() };
    let range = |figure: fn(&LoadResult) -> Option<Estimate>| {
        let measured = |(result, cost): (&&LoadResult, &LoadCost)| {
            figure(result).map(|(value, ci)| Measured { name: cost.name.clone(), value, ci })
        };
        Range::of(subjects.iter().zip(&others).filter_map(measured))
    };
    let latency = range(|result| {
        let times = if result.offered_per_s.is_some() { &result.handshake_ms } else { &result.at_70_percent_ms };
        times.as_ref().and_then(|ms| Some((ms.median?, ms.ci)))
    });
    let objective = first.objective.filter(|_| !first.curve.is_empty()).map(|objective| {
        Finding::Objective(HighestRates {
            objective,
            per_s: range(|result| Some((result.objective_per_s?, result.objective_per_s_ci))),
            missing: subjects.iter().filter(|result| result.objective_per_s.is_none()).count(),
            is_client_limited: subjects.iter().any(|result| result.is_client_limited()),
        })
    });

    let mut findings = vec![Finding::Sizing(Sizing {
        server: first.server_software.clone().or(first.axes.server.clone()).unwrap_or_default(),
        is_baseline: first.is_baseline && subjects.iter().any(|result| result.compared().is_some()),
        is_rate_fixed: first.offered_per_s.is_some(),
        size_for_per_s: first.size_for_per_s,
        headroom_percent: first.headroom_percent,
        cost: others.remove(0),
    })];
    let dearness = |cost: &LoadCost| cost.cores.map_or(-cost.per_s, |(cores, _)| cores);
    others.sort_by(|a, b| dearness(a).total_cmp(&dearness(b)));
    let omitted = if others.len() > MAX_NAMED { others.drain(MAX_NAMED - 1..others.len() - 1).len() } else { 0 };
    findings.extend((!others.is_empty()).then_some(Finding::LoadCosts(others, omitted)));
    findings.extend(objective);
    findings.extend(latency.map(|range| Finding::LoadLatency(first.offered_per_s, range)));
    findings
}
