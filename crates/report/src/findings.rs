//! Turns findings into plain sentences.

use pqshake_analysis::findings::{
    CoresVsBaseline, Cost, ExtraRoundTrips, Finding, FlightLimit, GreatestSpeedup, Highlight, LoadFinding, Measured,
    Range, SectionFindings,
};

use pqshake_analysis::stats::added_percent;
use pqshake_analysis::summary::{LeakResult, Milestone, Verdict};
use pqshake_results::Objective;
use pqshake_results::axes::mark_if_broken;
use pqshake_results::units::{count, figure, plural, signed_percent};

use crate::{advice, primitives, values};

/// The sentences of one finding.
pub(crate) fn text(finding: &Finding) -> String {
    match finding {
        Finding::Section(findings) => section(findings),
        Finding::MoreSections(covered, all) => {
            format!("These cover the first {covered} of the {all} tables above.")
        }
        Finding::Reuse(axis, name, ends) => {
            let [first, last] = ends.map(|end| format!("{} with {}", values::overhead(&end), axis.value_label(end.at)));
            format!("By {axis}, the largest overhead to the last byte, that of {name}, goes from {first} to {last}.")
        }
        Finding::WebPolicy(conclusion) => {
            format!("By the web policy, {} `pqshake advise` gives the reasons.", advice::conclusion(conclusion))
        }
        Finding::OperationTime(operation, times) => {
            format!("To {} takes {}.", operation.name(), range(times, figure, "µs"))
        }
        Finding::Speedup(greatest) => speedup(greatest),
        Finding::TimingTest(result) => timing_test(result),
        Finding::CleanTimingTests(clean, tests) => format!(
            "No leak was found in {clean} of the {tests} tests. The table has the difference that each would have shown."
        ),
        Finding::PeakHeap(side, heaps) => {
            format!("The {}'s peak heap is {}.", side.name(), range(heaps, |bytes| count(bytes as u64), "B"))
        }
        Finding::Load(name, LoadFinding::Cores(cores, per_s, vs_baseline)) => {
            let versus = vs_baseline.as_ref().map(cores_vs_baseline).unwrap_or_default();
            format!("{name} would need {} cores for {} handshakes a second{versus}.", figure(*cores), figure(*per_s))
        }
        Finding::Load(name, LoadFinding::MeetsObjective(Objective { percentile, ms }, per_s)) => {
            format!("{name} keeps p{percentile} within {ms} ms up to {} handshakes a second.", figure(*per_s))
        }
        Finding::MoreLoads => "The tables above have the other configurations.".into(),
    }
}

fn section(findings: &SectionFindings) -> String {
    let highlight = |(why, cost): &(Highlight, Cost)| format!("{}, {}, {}.", role(*why, cost), cost.name, added(cost));
    let mut sentences: Vec<_> = findings.highlights.iter().map(highlight).collect();
    if let Some(times) = &findings.times {
        let what = if findings.milestone == Milestone::FirstByte { "The first byte" } else { "A handshake" };
        sentences.push(format!("{what} takes {}.", range(times, figure, "ms")));
    }
    let all = plural(findings.cells as u64, "configuration");
    sentences.extend(findings.extra_round_trips.as_ref().and_then(|extra| extra_round_trips(extra, &all)));
    if findings.slow_client_flights > 0 {
        sentences.push(format!(
            "In {} of {all}, the client's certificates take an extra round trip or more to reach the server.",
            findings.slow_client_flights
        ));
    }
    format!("{}: {}", findings.place, sentences.join(" "))
}

fn role(highlight: Highlight, cost: &Cost) -> &'static str {
    match (highlight, cost.is_one_of_several) {
        (Highlight::KeyExchangeAlone, false) => "A post-quantum key exchange alone",
        (Highlight::KeyExchangeAlone, true) => "The fastest post-quantum key exchange alone",
        (Highlight::Certificates, false) => "The configuration with post-quantum certificates",
        (Highlight::Certificates, true) => "The fastest configuration with post-quantum certificates",
        (Highlight::Alternative, false) => "The alternative to the baseline",
        (Highlight::Alternative, true) => "The fastest alternative to the baseline",
        (Highlight::Slowest, _) => "The slowest against the baseline",
    }
}

/// What a configuration adds to its baseline, as the predicate of a sentence.
fn added(cost: &Cost) -> String {
    let change = |ratio: f64| {
        if cost.ratio < 2.0 { signed_percent(added_percent(ratio)) } else { format!("{}×", figure(ratio)) }
    };
    let mut parts = vec![match cost.ci {
        Some(ci) => {
            let details =
                format!("({}, 95% CI {}{})", change(cost.ratio), ci.map(change).join(" to "), paired(cost.is_paired));
            if cost.is_significant {
                let verb = if cost.ratio > 1.0 { "adds" } else { "saves" };
                format!("{verb} {} ms {details}", figure(cost.added_ms.abs()))
            } else {
                format!("shows no significant difference in time {details}")
            }
        }
        None => format!("differs by {} ms in too few rounds to tell that from noise", figure(cost.added_ms)),
    }];
    if let Some((cpu_ratio, bytes)) = cost.server_cpu_and_bytes {
        parts.push(format!("takes {}× the server's CPU", figure(cpu_ratio)));
        if bytes != 0 {
            parts.push(format!("sends {} B {}", count(bytes.unsigned_abs()), if bytes > 0 { "more" } else { "less" }));
        }
    }
    match &parts[..] {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => parts.concat(),
    }
}

/// What follows a ratio that is not the quotient of the two figures in its table.
fn paired(is_paired: bool) -> &'static str {
    if is_paired { ", compared round by round" } else { "" }
}

fn range(range: &Range, number: fn(f64) -> String, unit: &str) -> String {
    let with = |Measured { name, value, ci }: &Measured| {
        let ci = ci.map(|ci| format!(" (95% CI {})", ci.map(number).join(" to "))).unwrap_or_default();
        format!("{} {unit}{ci} with {name}", number(*value))
    };
    match &range.highest {
        Some(highest) => format!("from {} to {}", with(&range.lowest), with(highest)),
        None => with(&range.lowest),
    }
}

/// `all` counts the configurations of the section.
fn extra_round_trips(extra: &ExtraRoundTrips, all: &str) -> Option<String> {
    let basis = match (extra.is_measured, extra.is_emulated) {
        (true, _) => "",
        (false, true) => "Predicted, not measured: ",
        (false, false) => "Predicted for a real network: ",
    };
    let limit = match extra.limit {
        FlightLimit::Various => "The limit on a first flight",
        FlightLimit::TcpInitcwnd => "TCP's initial congestion window (initcwnd)",
        FlightLimit::TcpInitcwndOrReceiveWindow => "TCP's initial congestion window or receive window",
        FlightLimit::QuicAmplification => "QUIC's amplification limit",
        FlightLimit::Quic => "QUIC's limit on a first flight",
    };
    let (cells, name, overflow) = (extra.cells, &extra.name, extra.prediction.overflow(extra.transport)?);
    Some(format!("{basis}{limit} adds at least one round trip in {cells} of {all}; with {name}, {overflow}."))
}

fn cores_vs_baseline(versus: &CoresVsBaseline) -> String {
    let change = match versus.extra_cores {
        Some(extra) => {
            format!("{} {} than the baseline", figure(extra.abs()), if extra > 0.0 { "more" } else { "fewer" })
        }
        None => "within the noise of the baseline".into(),
    };
    let (ratio, ends) = (figure(versus.ratio), versus.ci.map(figure).join(" to "));
    format!(", {change} ({ratio}× its CPU, 95% CI {ends}{})", paired(versus.is_paired))
}

fn speedup(greatest: &GreatestSpeedup) -> String {
    let (ratio, what) = (figure(greatest.ratio), format!("{} of {}", greatest.operation.name(), greatest.name));
    match greatest.significant_ci {
        Some(ci) => format!(
            "The greatest speed-up by another implementation is for {what}: {ratio}× (95% CI {}{}).",
            ci.map(figure).join(" to "),
            paired(greatest.is_paired)
        ),
        None => format!(
            "The greatest speed-up by another implementation, {ratio}× for {what}, is no gain beyond the noise."
        ),
    }
}

fn timing_test(result: &LeakResult) -> String {
    let (subject, shown) = (&result.subject, |value: Option<f64>| value.map(figure).unwrap_or_default());
    let medians = format!(
        "the medians are {} µs for the fixed input and {} µs for the others",
        shown(result.fixed_median_us),
        shown(result.random_median_us)
    );
    let calls = plural(subject.samples, "call");
    let outcome = match result.verdict {
        Verdict::NoLeakFound => format!(
            "no leak found in {calls}, which would have shown a difference of about {} ns",
            shown(result.resolution_ns)
        ),
        Verdict::Inconclusive => format!("inconclusive after {calls}; raise --samples and --budget"),
        Verdict::VariesByDesign => format!("the time depends on the input, and {medians}"),
        Verdict::LeakFound => format!("leak found; {medians}"),
    };
    let design = result.varies_by_design.as_ref().map(|reason| format!(" Its time varies by design: {reason}."));
    format!(
        "{} on {}, {} with {}: {outcome}.{}",
        mark_if_broken(&subject.algorithm, subject.standardisation),
        subject.implementation.as_deref().unwrap_or_default(),
        subject.operation.name(),
        primitives::leaks::inputs(result),
        design.unwrap_or_default()
    )
}
