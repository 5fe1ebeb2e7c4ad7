//! Turns findings into plain sentences, one for each.

mod caveats;
mod handshakes;
mod load;
mod next_step;
mod primitives;

use pqshake_analysis::findings::{self, Finding, Gap, MAX_FINDINGS, Measured, Range};
use pqshake_analysis::source::{AdviseStep, Source};
use pqshake_results::units::{count, figure, plural, signed_percent};

pub(crate) use next_step::{counts, verdict};

use crate::prose::{joined, sentence};

/// The answer of one run, or of the steps of one study.
pub(crate) fn answer(steps: &[Source], policies: &[AdviseStep]) -> Vec<String> {
    sentences(&findings::answer(steps, policies), steps)
}

/// The sentences of the first few findings of these steps.
pub(crate) fn sentences(findings: &[Finding], steps: &[Source]) -> Vec<String> {
    findings.iter().take(MAX_FINDINGS).map(|finding| sentence(&clause(finding, steps))).collect()
}

/// The answer of several runs: a sentence on each of the first few, and how to compare them.
pub(crate) fn side_by_side(runs: &[&[Source]]) -> Vec<String> {
    let shown = runs.len().min(MAX_FINDINGS - 1);
    let mut sentences: Vec<_> = runs[..shown].iter().map(|steps| headline(steps)).collect();
    let are_alike = |pair: &&[&[Source]]| matches!(pair, [[a], [b]] if a.summary.command() == b.summary.command());
    let step = match runs.windows(2).find(are_alike) {
        Some(pair) => format!("`pqshake compare {} {}` tests which figures differ", folder(pair[0]), folder(pair[1])),
        None => format!("`pqshake advise {}` judges them together by a policy", folders(runs)),
    };
    let others =
        if runs.len() > shown { format!("that is {shown} of the {} runs; ", runs.len()) } else { String::new() };
    sentences.push(sentence(&format!("{others}no figure pools the samples of several runs, and {step}")));
    sentences
}

/// One sentence on a run, with its name.
fn headline(steps: &[Source]) -> String {
    let all = findings::main_findings(steps);
    let changes =
        all.iter().filter_map(|finding| if let Finding::Changes(changes) = finding { Some(changes) } else { None });
    let (first, gap) = (all.first().map(|first| clause(first, steps)), Gap::of(steps).map(gap));
    let clauses = [first.unwrap_or_default(), handshakes::in_brief(&Vec::from_iter(changes)), gap.unwrap_or_default()];
    format!("Run {}: {}.", steps[0].name, joined(clauses, "; "))
}

fn gap(gap: Gap) -> String {
    match gap {
        Gap::Unmeasured(1, 1) => "the only result failed or is unsupported (see its note)".into(),
        Gap::Unmeasured(1, all) => format!("1 of the {all} results failed or is unsupported (see its note)"),
        Gap::Unmeasured(lacking, all) => {
            format!("{lacking} of the {all} results failed or are unsupported (see their notes)")
        }
        Gap::Incomplete => "the run is not complete, and --resume completes it".into(),
    }
}

/// The folder of a run or a study, as a word of a command.
pub(crate) fn folder(steps: &[Source]) -> String {
    let whole = if steps.len() > 1 { steps[0].home() } else { &steps[0].folder };
    shlex::try_quote(&whole.to_string_lossy()).expect("a path holds no NUL").into_owned()
}

/// The folders of several runs, as words of a command.
pub(crate) fn folders(runs: &[&[Source]]) -> String {
    Vec::from_iter(runs.iter().map(|steps| folder(steps))).join(" ")
}

fn clause(finding: &Finding, steps: &[Source]) -> String {
    match finding {
        Finding::Baseline(baseline) => handshakes::baseline(baseline),
        Finding::Changes(changes) => handshakes::changes(changes),
        Finding::OtherParts(kind, costs) => handshakes::other_parts(*kind, costs),
        Finding::Latencies(place, latency, times, caveats) => {
            handshakes::latencies(place, *latency, &range(times, figure, "ms"), caveats)
        }
        Finding::LargerChange(place, cost) => {
            format!("the change is larger {}, where {}", handshakes::place(place), handshakes::one_cost(cost))
        }
        Finding::HandshakeAlone(cost, has_others) => handshakes::handshake_alone(cost, *has_others),
        Finding::ServerCpu(place, baseline_us, others) => format!(
            "{}, the server's CPU time for a handshake is {} µs with the baseline, and {}",
            handshakes::place(place),
            figure(*baseline_us),
            range(others, figure, "µs")
        ),
        Finding::ExtraRoundTrips(extra) => handshakes::extra_round_trips(extra),
        Finding::SlowClientFlights(cells) => format!(
            "in {}, the client's certificates take an extra round trip or more to reach the server",
            plural(*cells as u64, "configuration")
        ),
        Finding::Reuse(axis, name, ends) => {
            let [first, last] =
                ends.map(|end| format!("{} with {}", signed_percent(end.percent), axis.value_label(end.at)));
            format!("by {axis}, the largest overhead to the last byte, that of {name}, goes from {first} to {last}")
        }
        Finding::OperationTime(operation, times) => {
            format!("to {} takes {}", operation.name(), range(times, figure, "µs"))
        }
        Finding::Speedup(greatest) => primitives::speedup(greatest),
        Finding::TimingTest(result) => primitives::timing_test(result),
        Finding::CleanTimingTests(clean, tests) => format!(
            "no leak was found in {clean} of the {tests} tests; the table has the difference that each would have shown"
        ),
        Finding::PeakHeap(side, heaps) => {
            format!("the {}'s peak heap is {}", side.name(), range(heaps, |bytes| count(bytes as u64), "B"))
        }
        Finding::Sizing(sizing) => load::sizing(sizing),
        Finding::LoadCosts(costs, omitted) => load::costs(costs, *omitted),
        Finding::LoadLatency(rate, times) => load::latency(*rate, &range(times, figure, "ms")),
        Finding::Objective(rates) => {
            load::objective(rates, rates.per_s.as_ref().map(|all| range(all, figure, "a second")))
        }
        Finding::DearestOtherLoad(cost) => load::dearest_other(cost),
        Finding::Closing(lacking, step) => joined(
            lacking.map(gap).into_iter().chain(step.iter().map(|step| next_step::clause(step, &folder(steps)))),
            "; ",
        ),
    }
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
