//! What a load test means for sizing a server.

use pqshake_results::axes::Labels;
use pqshake_results::{Cell, Objective, Status};

use super::Finding;
use super::changes::Caveats;
use super::range::{Measured, Range};
use crate::latency::Change;
use crate::source::Source;
use crate::stats::Estimate;
use crate::summary::{LoadResult, LoadWarning, PairedRatio, Warning};

/// A sentence names at most this many configurations besides the baseline.
const MAX_NAMED: usize = 4;

/// What a server does with the baseline, or else with the first configuration.
#[derive(Clone, Debug)]
pub struct Sizing {
    /// The server's name and version, or else its address.
    pub server: String,
    /// The other conditions that the configurations share.
    pub conditions: String,
    /// Whether others are compared with the configuration.
    pub is_baseline: bool,
    /// The cores that the server could use.
    pub server_cores: Option<usize>,
    /// The configuration's figures.
    pub cost: LoadCost,
}

/// What one configuration costs a server.
#[derive(Clone, Debug)]
pub struct LoadCost {
    /// Its name, with its step if a study has several that are loads.
    pub name: String,
    /// The handshakes that the server completed in a second.
    pub per_s: f64,
    /// The rate that was offered, if that was fixed.
    pub offered_per_s: Option<f64>,
    /// Whether fewer were completed than that.
    pub fell_behind: bool,
    /// The baseline's rate over this one's, if neither was fixed.
    pub slowdown: Option<Estimate>,
    /// The rate of handshakes that cores are counted for.
    pub size_for_per_s: f64,
    /// The cores that the server needs.
    pub cores: Option<Estimate>,
    /// The percentage of those cores that would stay idle.
    pub headroom_percent: f64,
    /// How the server's CPU time for a handshake differs from the baseline's.
    pub cpu: Option<Change>,
    /// Whether a ratio, taken round by round, differs from the quotient of the figures in the table.
    pub is_paired: bool,
    /// Whether the load generator set the limit on the rate.
    pub is_client_limited: bool,
    /// How busy the server was, if that was too little to count cores by.
    pub idle_server_percent: Option<f64>,
    /// What else changes the meaning of its figures.
    pub caveats: Caveats,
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
    /// Those of the two extremes for which the load generator set the limit.
    pub client_limited: Vec<String>,
    /// The configuration whose confidence interval reaches lowest, and that end, if it is under half of its rate.
    pub least_certain: Option<(String, f64)>,
}

impl LoadCost {
    /// `all` are the results of its run.
    fn of(name: String, result: &LoadResult, all: &[LoadResult]) -> Self {
        let versus = result.compared();
        let cpu = versus.and_then(|versus| {
            let added_us = result.cpu_us.server? - all[versus.cell].cpu_us.server?;
            Some(Change { ratio: versus.server_cpu_ratio?, ci: versus.server_cpu_ci, added_ms: added_us / 1e3 })
        });
        Self {
            name,
            per_s: result.handshakes_per_s.unwrap_or(0.0),
            offered_per_s: result.offered_per_s,
            fell_behind: result.warnings.contains(&Warning::Load(LoadWarning::FallingBehind)),
            slowdown: versus.filter(|_| result.offered_per_s.is_none()).map(|versus| versus.slowdown()),
            size_for_per_s: result.size_for_per_s,
            cores: result.cores_needed.map(|cores| (cores, result.cores_needed_ci)),
            headroom_percent: result.headroom_percent,
            cpu,
            is_paired: PairedRatio::is_among(&result.warnings),
            is_client_limited: result.is_client_limited(),
            idle_server_percent: result.idle_server_percent(),
            caveats: Caveats { failed_percent: result.failed_percent, ..Caveats::of_the_run(&result.warnings) },
        }
    }

    /// Orders configurations from the cheapest: by their cores, or else by their rate.
    pub(super) fn by_cost(&self, other: &Self) -> std::cmp::Ordering {
        let key = |cost: &Self| cost.cores.map_or(-cost.per_s, |(cores, _)| cores);
        key(self).total_cmp(&key(other))
    }
}

/// A result that is `ok`, with the index of its step among the loads, and its cost.
type Entry<'a> = (usize, &'a LoadResult, LoadCost);

/// Every result that is `ok` in the loads among these steps.
pub(super) fn entries(steps: &[Source]) -> Vec<Entry<'_>> {
    let (loads, mut entries) =
        (Vec::from_iter(steps.iter().filter(|step| !step.summary.loads().is_empty())), Vec::new());
    for (number, step) in loads.iter().enumerate() {
        let results = step.summary.loads();
        let labels = Labels::of(&Vec::from_iter(results.iter().map(|result| &result.cell)));
        let place = step.plan().step.as_ref().filter(|_| loads.len() > 1).map(|step| format!(" in step {step}"));
        for (index, result) in results.iter().enumerate().filter(|(_, result)| result.status == Status::Ok) {
            let name = labels.name(index, &result.cell) + place.as_deref().unwrap_or_default();
            entries.push((number, result, LoadCost::of(name, result, results)));
        }
    }
    entries
}

/// What these results have in common, besides their server.
pub fn conditions<'a>(results: impl Iterator<Item = &'a LoadResult>) -> String {
    let without_server =
        |result: &LoadResult| Cell { server: None, stacks: Cell::default().stacks, ..result.cell.clone() };
    Labels::of(&Vec::from_iter(&Vec::from_iter(results.map(without_server)))).common
}

/// The findings of the loads among these steps, from the most important. They describe the first baseline and those
/// that are compared with it, and then the dearest of the rest.
pub(super) fn of(steps: &[Source]) -> Vec<Finding> {
    let all = entries(steps);
    let baseline_of = |(step, result, _): &Entry| (*step, result.vs_baseline.as_ref().map(|versus| versus.cell));
    let first = all.iter().find(|(_, result, _)| result.compared().is_some()).map(baseline_of);
    let (mut subjects, rest): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|entry| first.map_or(entry.0 == 0, |first| baseline_of(entry) == first));
    subjects.sort_by_key(|(_, result, _)| !result.is_baseline);
    let Some((_, lead, cost)) = subjects.first() else { return Vec::new() };

    let mut findings = vec![Finding::Sizing(Sizing {
        server: lead.server_software.clone().or(lead.axes.server.clone()).unwrap_or_default(),
        conditions: conditions(subjects.iter().map(|entry| entry.1)),
        is_baseline: lead.is_baseline && first.is_some(),
        server_cores: lead.cores.server,
        cost: cost.clone(),
    })];
    let mut others = Vec::from_iter(subjects[1..].iter().map(|entry| entry.2.clone()));
    others.sort_by(LoadCost::by_cost);
    let omitted = if others.len() > MAX_NAMED { others.drain(MAX_NAMED - 1..others.len() - 1).len() } else { 0 };
    findings.extend((!others.is_empty()).then_some(Finding::LoadCosts(others, omitted)));
    findings.extend(rest.into_iter().map(|entry| entry.2).max_by(LoadCost::by_cost).map(Finding::DearestOtherLoad));
    findings.extend(highest_rates(&subjects).map(Finding::Objective));
    findings.extend(latency(&subjects).map(|range| Finding::LoadLatency(lead.offered_per_s, range)));
    findings
}

fn range(subjects: &[Entry], figure: fn(&LoadResult) -> Option<Estimate>) -> Option<Range> {
    Range::of(subjects.iter().filter_map(|(_, result, cost)| {
        figure(result).map(|(value, ci)| Measured { name: cost.name.clone(), value, ci })
    }))
}

fn highest_rates(subjects: &[Entry]) -> Option<HighestRates> {
    let per_s = range(subjects, |result| Some((result.objective_per_s?, result.objective_per_s_ci)));
    let extremes = Vec::from_iter(per_s.iter().flat_map(|range| range.highest.iter().chain([&range.lowest])));
    let is_extreme = |cost: &LoadCost| extremes.iter().any(|extreme| extreme.name == cost.name);
    let limited = subjects.iter().map(|entry| &entry.2).filter(|cost| cost.is_client_limited && is_extreme(cost));
    let wide = subjects.iter().filter_map(|(_, result, cost)| {
        let (rate, [low, _]) = (result.objective_per_s?, result.objective_per_s_ci?);
        (low < rate / 2.0).then(|| (cost.name.clone(), low))
    });
    Some(HighestRates {
        objective: subjects[0].1.objective.filter(|_| !subjects[0].1.curve.is_empty())?,
        missing: subjects.iter().filter(|(_, result, _)| result.objective_per_s.is_none()).count(),
        client_limited: limited.map(|cost| cost.name.clone()).collect(),
        least_certain: wide.min_by(|a, b| a.1.total_cmp(&b.1)),
        per_s,
    })
}

/// The times of a server that fell behind are those of its queue, and grow with the length of the test.
fn latency(subjects: &[Entry]) -> Option<Range> {
    let behind = [LoadWarning::FallingBehind, LoadWarning::BehindAtSeventyPercent].map(Warning::Load);
    if subjects.iter().any(|(_, result, _)| behind.iter().any(|warning| result.warnings.contains(warning))) {
        return None;
    }
    range(subjects, |result| {
        let times = if result.offered_per_s.is_some() { &result.handshake_ms } else { &result.at_70_percent_ms };
        times.as_ref().and_then(|ms| Some((ms.median?, ms.ci)))
    })
}
