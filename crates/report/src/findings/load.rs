//! The clauses of findings on a load test.

use pqshake_analysis::findings::{HighestRates, LoadCost, Sizing};
use pqshake_results::Objective;
use pqshake_results::units::{figure, plural};

use crate::page::listed;
use crate::values::{percent, slowdown, with_ci};

pub(super) fn sizing(sizing: &Sizing) -> String {
    let Sizing { server, cost, headroom_percent, .. } = sizing;
    let name = if sizing.is_baseline { format!("the baseline, {}", cost.name) } else { cost.name.clone() };
    let rate = match (sizing.is_rate_fixed, cost.is_client_limited) {
        (_, true) => ", which was the limit of the load generator",
        (true, false) => " under a fixed load",
        (false, false) => "",
    };
    let reached =
        format!("with {name}, the server ({server}) completed {} handshakes a second{rate}", figure(cost.per_s));
    let Some(cores) = cost.cores else { return reached };
    let headroom = if *headroom_percent > 0.0 { format!(" with {headroom_percent}% headroom") } else { String::new() };
    let (cores, wanted) = (with_ci(cores, "cores"), figure(sizing.size_for_per_s));
    format!("{reached}, and would need {cores} for {wanted} a second{headroom}{}", idle(std::slice::from_ref(cost)))
}

/// The end of a sentence that counts cores, if any are counted from a server that had little to do.
fn idle(costs: &[LoadCost]) -> String {
    let least = costs.iter().filter_map(|cost| cost.idle_server_percent).reduce(f64::min);
    least.map(|busy| format!(", but that is scaled up from a server that was only {busy:.0}% busy")).unwrap_or_default()
}

pub(super) fn costs(costs: &[LoadCost], omitted: usize) -> String {
    let item = |(index, cost): (usize, &LoadCost)| {
        let name = &cost.name;
        let Some((cores, _)) = cost.cores else {
            let versus = cost.slowdown.map(|ratio| format!(" ({})", slowdown(ratio).0)).unwrap_or_default();
            let limit = if cost.is_client_limited { " at the load generator's limit" } else { "" };
            return format!("{name} completes {} a second{versus}{limit}", figure(cost.per_s));
        };
        let cpu = cost.cpu.map(|cpu| {
            let (more, what) = (
                if cpu.added_ms < 0.0 { "less" } else { "more" },
                if index == 0 { " CPU time for each handshake" } else { "" },
            );
            let noise = if cpu.is_significant() == Some(false) { ", within noise" } else { "" };
            format!(" ({} ms {more}{what}, {}{noise})", figure(cpu.added_ms.abs()), percent(cpu.ratio))
        });
        format!("{name} needs {} cores{}", figure(cores), cpu.unwrap_or_default())
    };
    let items = listed(&Vec::from_iter(costs.iter().enumerate().map(item)));
    let others = if omitted > 0 { format!("; {omitted} more lie between the last two") } else { String::new() };
    let paired = if costs.iter().any(|cost| cost.is_paired) { "; percentages are compared round by round" } else { "" };
    format!("against that, {items}{}{others}{paired}", idle(costs))
}

pub(super) fn latency(rate: Option<f64>, range: &str) -> String {
    let load =
        rate.map_or("70% of the server's own rate".into(), |rate| format!("{} handshakes a second", figure(rate)));
    format!("at {load}, the median handshake takes {range}")
}

/// `range` has the words for the rates, if there are any.
pub(super) fn objective(rates: &HighestRates, range: Option<String>) -> String {
    let Objective { percentile, ms } = rates.objective;
    let goal = format!("keeps p{percentile} of handshake time within {ms} ms");
    let Some(range) = range else { return format!("no rate that was tried {goal}") };
    let missing =
        (rates.missing > 0).then(|| format!(", and for {} no rate does", plural(rates.missing as u64, "other")));
    let limit =
        if rates.is_client_limited { "; the load generator was at its limit, so the server may do more" } else { "" };
    format!("the highest rate that {goal} is {range}{}{limit}", missing.unwrap_or_default())
}
