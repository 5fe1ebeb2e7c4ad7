//! The clauses of findings on timed handshakes.

use pqshake_analysis::findings::{Baseline, Caveats, ChangeKind, Changes, Cost, ExtraRoundTrips, FlightLimit, Place};
use pqshake_analysis::group::distinct;
use pqshake_analysis::latency::Latency;
use pqshake_analysis::summary::Milestone;
use pqshake_results::Network;
use pqshake_results::units::{figure, plural};

use super::caveats;
use crate::prose::{joined, listed};
use crate::scope::part_name;
use crate::values::{latency_name, percent};

/// A sentence gives the confidence interval of a ratio if that is wider than this, and than half of the change.
const WIDE_CI: f64 = 0.1;
/// On a lossy path, a p95 of this many times the median is that of connections that lost a packet.
const RETRANSMITTED: f64 = 2.0;

fn part(place: &Place) -> String {
    part_name(place.part.0.as_deref(), place.part.1)
}

/// Where something was measured: "on 4g (50 ms RTT)".
pub(super) fn place(place: &Place) -> String {
    let network = match place.network.as_deref() {
        None => "on several networks".into(),
        Some("memory") => "in memory".into(),
        Some("real") => "on the real path".into(),
        Some(Network::CUSTOM) => "on an emulated path".into(),
        Some(name) => format!("on {name}"),
    };
    let part = Some(part(place)).filter(|part| !part.is_empty()).map(|part| format!("in {part}, ")).unwrap_or_default();
    let conditions = if place.conditions.is_empty() { String::new() } else { format!(" ({})", place.conditions) };
    format!("{part}{network}{conditions}")
}

pub(super) fn baseline(Baseline { place: at, name, latency, ms, median_ms, caveats }: &Baseline) -> String {
    let until = match latency.milestone {
        Milestone::Handshake => "for a handshake",
        Milestone::FirstByte => "to the first byte",
        Milestone::LastByte => "to the last byte",
    };
    let time = if let Some(median_ms) = median_ms {
        let cause = if *ms > RETRANSMITTED * median_ms { ", since some wait for a retransmission," } else { "" };
        let (p95, median) = (figure(*ms), figure(*median_ms));
        format!("up to {p95} ms {until} in 95% of connections (p95){cause} and {median} ms at the median")
    } else {
        format!("a median of {} ms {until}", figure(*ms))
    };
    format!("{}, the baseline, {name}, takes {time}{}", place(at), caveats::ending(caveats::of_one(caveats)))
}

pub(super) fn latencies(at: &Place, latency: Latency, range: &str, caveats: &Caveats) -> String {
    format!("{}, the {} is {range}{}", place(at), latency_name(latency), caveats::ending(caveats::of_several(caveats)))
}

pub(super) fn changes(changes: &Changes) -> String {
    let Changes { kind, latency, shared, has_exception, has_minimal_chain, costs, omitted } = changes;
    let chain = if *has_minimal_chain { "a minimal chain of " } else { "" };
    let unless = if *has_exception { " (unless another is named)" } else { "" };
    let with = match (kind, shared) {
        (ChangeKind::KeyExchange, _) => "with a post-quantum key exchange alone".into(),
        (ChangeKind::Certificates, None) => format!("with {chain}post-quantum certificates"),
        (ChangeKind::Certificates, Some(kex)) => {
            format!("with both {kex}{unless} and {chain}post-quantum certificates")
        }
        (ChangeKind::Other, _) => "against the baseline".into(),
    };
    let mut items: Vec<_> = costs.iter().map(cost).collect();
    if let Some((item, slowest)) = items.last_mut().zip(costs.last()).filter(|_| *omitted > 0) {
        *item = format!("the slowest of the other {}, {}, {}", omitted + 1, slowest.name, effect(slowest));
    }
    let figure = match latency {
        Latency { is_p95: true, .. } => "at p95, ",
        Latency { milestone: Milestone::LastByte, .. } => "to the last byte, ",
        _ => "",
    };
    format!("{figure}{with}, {}{}", listed(&items), qualifications(costs))
}

pub(super) fn other_parts(kind: ChangeKind, costs: &[(Baseline, Cost)]) -> String {
    let what = match kind {
        ChangeKind::KeyExchange => "with a post-quantum key exchange",
        ChangeKind::Certificates => "with post-quantum certificates",
        ChangeKind::Other => "alternative",
    };
    let item = |(baseline, one): &(Baseline, Cost)| {
        let against = format!("{} at {} ms", baseline.name, figure(baseline.ms));
        let doubts = caveats::ending(caveats::slow_baseline(&baseline.caveats));
        format!("in {}, {}, {} against {against}{doubts}", part(&baseline.place), one.name, effect(one))
    };
    let items = Vec::from_iter(costs.iter().map(item));
    let ending = qualifications(&Vec::from_iter(costs.iter().map(|(_, cost)| cost.clone())));
    format!("the fastest {what} {}{ending}", items.join(", and that "))
}

/// The fastest and the slowest of each kind of change, for a sentence that sums up a whole run.
pub(super) fn in_brief(all: &[&Changes]) -> String {
    let has_post_quantum = all.iter().any(|changes| changes.kind != ChangeKind::Other);
    let (mut items, mut named) = (Vec::new(), Vec::new());
    for Changes { kind, costs, .. } in
        all.iter().filter(|changes| changes.kind != ChangeKind::Other || !has_post_quantum)
    {
        let what = match kind {
            ChangeKind::KeyExchange => "post-quantum key exchange",
            ChangeKind::Certificates => "post-quantum chain",
            ChangeKind::Other => "alternative",
        };
        if let [first, .., last] = &costs[..] {
            items.extend([format!("the fastest {what} {}", effect(first)), format!("the slowest {}", effect(last))]);
        } else {
            items.extend(costs.iter().map(|only| format!("the {what} {}", effect(only))));
        }
        named.extend([costs.first(), costs.last()].into_iter().flatten().cloned());
    }
    named.dedup_by(|a, b| a.name == b.name);
    listed(&items) + &qualifications(&named)
}

pub(super) fn handshake_alone(cost: &Cost, has_others: bool) -> String {
    let name = if has_others { format!("the slowest, {},", cost.name) } else { cost.name.clone() };
    format!("in the handshake alone, {name} {}{}", effect(cost), qualifications(std::slice::from_ref(cost)))
}

pub(super) fn one_cost(one: &Cost) -> String {
    cost(one) + &qualifications(std::slice::from_ref(one))
}

/// A configuration with what it adds: "ML-DSA-65 adds 52.0 ms (+51%, 1 more round trip)".
fn cost(cost: &Cost) -> String {
    format!("{} {}", cost.name, effect(cost))
}

fn effect(Cost { change, at_the_median, extra_round_trips, caveats, .. }: &Cost) -> String {
    let trips = (*extra_round_trips > 0).then(|| plural((*extra_round_trips).into(), "more round trip"));
    let failed = caveats.failed_percent.map(caveats::failed);
    let is_wide = |[low, high]: &[f64; 2]| high - low > WIDE_CI.max((change.ratio - 1.0).abs() / 2.0);
    let ends = change
        .ci
        .filter(|ci| is_wide(ci) || !change.is_clear())
        .map(|ci| format!("95% CI {}", ci.map(percent).join(" to ")));
    let median = at_the_median.map(|median| format!("{} at the median", percent(median.ratio)));
    let facts = joined([Some(percent(change.ratio)), ends, median, trips, failed].into_iter().flatten(), ", ");
    let ms = figure(change.added_ms.abs());
    match (change.is_clear(), change.added_ms < 0.0) {
        (false, is_less) => {
            format!("makes no clear difference ({}{ms} ms, {facts})", if is_less { '-' } else { '+' })
        }
        (_, true) => format!("saves {ms} ms ({facts})"),
        (_, false) => format!("adds {ms} ms ({facts})"),
    }
}

/// The caveats that several configurations of one sentence may share, as its end.
fn qualifications(costs: &[Cost]) -> String {
    let slow = distinct(costs.iter().flat_map(|cost| cost.caveats.slow_algorithms.clone()));
    let waiting = Vec::from_iter(costs.iter().filter(|cost| cost.is_predicted_to_wait).map(|cost| cost.name.clone()));
    let waiting = if waiting.len() == costs.len() && costs.len() > 1 { "each".into() } else { listed(&waiting) };
    let clauses = [
        (!waiting.is_empty())
            .then(|| format!("; on a real network, a model predicts an extra round trip for {waiting}")),
        caveats::slow(&slow).map(|slow| format!("; {slow}, and can be faster")),
        costs
            .iter()
            .any(|cost| cost.change.ci.is_none())
            .then(|| "; there are too few samples to rule out noise".into()),
        costs
            .iter()
            .any(|cost| cost.is_paired)
            .then(|| "; percentages are from paired measurements, not from dividing the medians".into()),
    ];
    clauses.into_iter().flatten().collect()
}

pub(super) fn extra_round_trips(extra: &ExtraRoundTrips) -> String {
    let basis = match (extra.is_measured, extra.is_emulated) {
        (true, _) => "",
        (false, true) => "predicted, not measured: ",
        (false, false) => "predicted for a real network: ",
    };
    let limit = match extra.limit {
        FlightLimit::Various => "the limit on a first flight",
        FlightLimit::TcpInitcwnd => "TCP's initial congestion window (initcwnd)",
        FlightLimit::TcpInitcwndOrReceiveWindow => "TCP's initial congestion window or receive window",
        FlightLimit::QuicAmplification => "QUIC's amplification limit",
        FlightLimit::Quic => "QUIC's limit on a first flight",
    };
    let (cells, overflow) = (plural(extra.cells as u64, "configuration"), extra.prediction.overflow(extra.transport));
    let verb = if extra.cells == 1 { "pays" } else { "pay" };
    format!(
        "{basis}{cells} {verb} a round trip or more for exceeding {limit}; with {}, {}",
        extra.name,
        overflow.unwrap_or_default()
    )
}
