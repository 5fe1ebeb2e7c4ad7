//! The clauses of findings on a load test.

use pqshake_analysis::findings::{HighestRates, LoadCost, Sizing};
use pqshake_results::Objective;
use pqshake_results::units::{figure, plural};

use super::caveats;
use crate::conditions::shared;
use crate::prose::{joined, listed};
use crate::values::{percent, slowdown, with_ci};

pub(super) fn sizing(Sizing { server, conditions, is_baseline, server_cores, cost }: &Sizing) -> String {
    let name = if *is_baseline { format!("the baseline, {}", cost.name) } else { cost.name.clone() };
    let rate = match cost.offered_per_s {
        Some(offered) => format!(" when offered about {}", figure(offered)),
        None if cost.is_client_limited => ", which was the limit of the load generator".into(),
        None => String::new(),
    };
    let (server, per_s) = (joined([server, shared(conditions)], "; "), figure(cost.per_s));
    let on = server_cores.map(|cores| format!(" on {}", plural(cores as u64, "core"))).unwrap_or_default();
    let cores = cost.cores.map(|cores| {
        let headroom = Some(cost.headroom_percent).filter(|&percent| percent > 0.0);
        let headroom = headroom.map(|percent| format!(" with {percent}% headroom")).unwrap_or_default();
        format!(", and would need {} for {} a second{headroom}", with_ci(cores, "cores"), figure(cost.size_for_per_s))
    });
    let doubts = caveats::ending(idle(std::slice::from_ref(cost)).into_iter().chain(caveats::of_one(&cost.caveats)));
    format!(
        "with {name}, the server{on} ({server}) completed {per_s} handshakes a second{rate}{}{doubts}",
        cores.unwrap_or_default()
    )
}

/// The caveat on cores, if any are counted from a server that had little to do.
fn idle(costs: &[LoadCost]) -> Option<String> {
    let least = costs.iter().filter_map(|cost| cost.idle_server_percent).reduce(f64::min)?;
    Some(format!("that is scaled up from a server that was only {least:.0}% busy, and is probably too high"))
}

/// What a configuration needs, as the predicate of a sentence. `explains` the figures, as the first in a list must.
fn needs(cost: &LoadCost, explains: bool) -> String {
    let (what, mut facts) = if let Some((cores, _)) = cost.cores {
        let cpu = cost.cpu.map(|cpu| {
            let (more, unit) = (if cpu.added_ms < 0.0 { "less" } else { "more" }, " CPU time for each handshake");
            let figures = format!(
                "{} ms {more}{}, {}",
                figure(cpu.added_ms.abs()),
                if explains { unit } else { "" },
                percent(cpu.ratio)
            );
            if cpu.is_clear() { figures } else { "no clear difference in CPU time".into() }
        });
        (format!("needs {} cores", figure(cores)), Vec::from_iter(cpu))
    } else {
        let limit = cost.is_client_limited.then(|| "the limit of the load generator".into());
        let versus = cost.slowdown.map(|ratio| slowdown(ratio).0);
        (format!("completes {} a second", figure(cost.per_s)), versus.into_iter().chain(limit).collect())
    };
    facts.extend(cost.caveats.failed_percent.map(caveats::failed));
    facts.extend(cost.fell_behind.then(|| "fewer were completed than offered".into()));
    if facts.is_empty() { what } else { format!("{what} ({})", facts.join(", ")) }
}

pub(super) fn costs(costs: &[LoadCost], omitted: usize) -> String {
    let has_ratio = |cost: &LoadCost| match cost.cores {
        Some(_) => cost.cpu.is_some_and(|cpu| cpu.is_clear()),
        None => cost.slowdown.is_some(),
    };
    let first = costs.iter().position(has_ratio);
    let items = costs.iter().enumerate().map(|(at, cost)| format!("{} {}", cost.name, needs(cost, first == Some(at))));
    let others = if omitted > 0 { format!("; {omitted} more lie between the last two") } else { String::new() };
    let is_paired = costs.iter().any(|cost| cost.is_paired && has_ratio(cost));
    let paired =
        if is_paired { "; comparisons are from paired measurements, not from dividing these figures" } else { "" };
    format!("against that, {}{}{others}{paired}", listed(&Vec::from_iter(items)), caveats::ending(idle(costs)))
}

/// The comparison is left out, since its baseline is not the one that the answer names.
pub(super) fn dearest_other(cost: &LoadCost) -> String {
    let needs = needs(&LoadCost { cpu: None, slowdown: None, ..cost.clone() }, false);
    let doubts = caveats::ending(idle(std::slice::from_ref(cost)));
    format!("under the other conditions, the dearest configuration, {}, {needs}{doubts}", cost.name)
}

pub(super) fn latency(rate: Option<f64>, range: &str) -> String {
    let load =
        rate.map_or("70% of the rate that each reached".into(), |rate| format!("{} handshakes a second", figure(rate)));
    format!("at {load}, the median handshake takes {range}")
}

/// `range` has the words for the rates, if there are any.
pub(super) fn objective(rates: &HighestRates, range: Option<String>) -> String {
    let Objective { percentile, ms } = rates.objective;
    let goal = format!("keeps p{percentile} of handshake time within {ms} ms");
    let Some(range) = range else { return format!("no rate that was tried {goal}") };
    let missing =
        (rates.missing > 0).then(|| format!(", and for {} no rate does", plural(rates.missing as u64, "other")));
    let limit = (!rates.client_limited.is_empty()).then(|| {
        format!("; with {} the load generator was the limit, so the server may do more", listed(&rates.client_limited))
    });
    let doubt = rates.least_certain.as_ref().map(|(name, low)| {
        format!("; with {name} the CI reaches down to {}, and a longer --duration narrows it", figure(*low))
    });
    format!(
        "the highest rate that {goal} is {range}{}",
        String::from_iter([missing, limit, doubt].into_iter().flatten())
    )
}
