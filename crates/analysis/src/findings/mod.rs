//! Picks out what a reader should take from results. `report` turns each finding into one sentence.

mod changes;
mod handshakes;
mod load;
mod next_step;
mod primitives;
mod range;
mod round_trips;

use pqshake_results::axes::Labels;
use pqshake_results::{Operation, Side, Status};

pub use changes::{Baseline, Caveats, ChangeKind, Changes, Cost, Place};
pub use load::{HighestRates, LoadCost, Sizing, conditions as load_conditions};
pub use next_step::{NextStep, Provision};
pub use primitives::GreatestSpeedup;
pub use range::{Measured, Range};
pub use round_trips::{ExtraRoundTrips, FlightLimit};

use crate::group::grouped;
use crate::latency::Latency;
use crate::reuse::{Overhead, ReuseAxis};
use crate::section::Part;
use crate::source::{AdviseStep, Source};
use crate::summary::{LeakResult, MemoryResult, Summary, Verdict};

/// An answer has at most this many findings.
pub const MAX_FINDINGS: usize = 5;
/// More timing tests than this that found nothing share one finding.
const MAX_CLEAN_TESTS: usize = 3;

/// Something that a reader should take from results.
#[derive(Clone, Debug)]
pub enum Finding {
    /// The baseline, and its latency.
    Baseline(Baseline),
    /// What the configurations of one kind add to that latency.
    Changes(Changes),
    /// In each other step or level, the fastest configuration with this kind of change, with its own baseline.
    OtherParts(ChangeKind, Vec<(Baseline, Cost)>),
    /// The latencies in ms of configurations that are compared with nothing.
    Latencies(Place, Latency, Range, Caveats),
    /// Where the same latency changes by a clearly larger percentage than in the section that leads, and how.
    LargerChange(Place, Cost),
    /// Where the last byte leads, the configuration that adds most to the handshake, and whether there are others.
    HandshakeAlone(Cost, bool),
    /// The baseline's server CPU time in µs, and that of the others, on a path that is not emulated.
    ServerCpu(Place, f64, Range),
    /// The configurations whose server's first flight costs an extra round trip.
    ExtraRoundTrips(Box<ExtraRoundTrips>),
    /// In so many configurations, the client's certificates take an extra round trip to reach the server.
    SlowClientFlights(usize),
    /// The first and the last overhead along an axis, for the named configuration, whose overhead starts highest.
    Reuse(ReuseAxis, String, [Overhead; 2]),
    /// The median times of one operation, in µs.
    OperationTime(Operation, Range),
    /// The operation that gains most from another implementation.
    Speedup(GreatestSpeedup),
    /// The result of one test for timing leaks.
    TimingTest(Box<LeakResult>),
    /// So many tests for timing leaks found none, out of so many.
    CleanTimingTests(usize, usize),
    /// The peak heap of one side, in bytes.
    PeakHeap(Side, Range),
    /// The rate that a server reached with the baseline, and the cores that it needs.
    Sizing(Sizing),
    /// The same of the other configurations, and how many more of them there are.
    LoadCosts(Vec<LoadCost>, usize),
    /// The median handshake times in ms at this rate, or else at 70% of the rate that each reached.
    LoadLatency(Option<f64>, Range),
    /// The highest rates that meet the latency objective.
    Objective(HighestRates),
    /// The configuration that needs most among those that are not compared with that baseline.
    DearestOtherLoad(LoadCost),
    /// What the results lack, and what to do now. At least one is present.
    Closing(Option<Gap>, Option<NextStep>),
}

/// What some results lack.
#[derive(Clone, Copy, Debug)]
pub enum Gap {
    /// So many failed or are unsupported, out of so many.
    Unmeasured(usize, usize),
    /// The run was cut short.
    Incomplete,
}

/// The answer of one run, or of the steps of one study: at most [`MAX_FINDINGS`], ending with what to do.
pub fn answer(steps: &[Source], policies: &[AdviseStep]) -> Vec<Finding> {
    let mut findings = main_findings(steps);
    let (gap, step) = (Gap::of(steps), next_step::of(steps, policies));
    let closing = (gap.is_some() || step.is_some()).then_some(Finding::Closing(gap, step));
    findings.truncate(MAX_FINDINGS - closing.iter().len());
    findings.extend(closing);
    findings
}

/// What was measured, from the most important. Each kind of measurement in a study gets its first findings in.
pub fn main_findings(steps: &[Source]) -> Vec<Finding> {
    let parts = steps.iter().flat_map(|step| parts(step).into_iter().map(move |part| (step, part)));
    let mut kinds = vec![handshakes::of(&Vec::from_iter(parts))];
    let others = grouped(&Vec::from_iter(steps), |step| step.summary.command());
    kinds.extend(others.iter().map(|same| of_other_kinds(same[0], steps)));
    kinds.retain(|findings| !findings.is_empty());

    let lead = if kinds.len() > 1 { 3 } else { usize::MAX };
    let rank = |kind: usize, index: usize| if kind == 0 && index < lead { 0 } else { 1 + index };
    let ranked = kinds.into_iter().enumerate().flat_map(|(kind, findings)| {
        findings.into_iter().enumerate().map(move |(index, finding)| (rank(kind, index), finding))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, finding)| finding).collect()
}

/// The findings of one step or level of a run's handshakes.
pub fn of_part(source: &Source, part: Part) -> Vec<Finding> {
    handshakes::of(&[(source, part)])
}

fn parts(source: &Source) -> Vec<Part<'_>> {
    Part::split(source.plan(), source.summary.cells())
}

/// The findings of the first of the steps that are of one kind. Those of loads cover all such steps.
fn of_other_kinds(source: &Source, steps: &[Source]) -> Vec<Finding> {
    match &source.summary {
        Summary::Handshakes(_) => Vec::new(),
        Summary::Primitives(results) => {
            let times = primitives::times(results).map(|(operation, range)| Finding::OperationTime(operation, range));
            times.chain(GreatestSpeedup::of(results).map(Finding::Speedup)).collect()
        }
        Summary::Leaks(results) => of_timing_tests(results),
        Summary::Memory(results) => Side::BOTH.into_iter().filter_map(|side| peak_heap(results, side)).collect(),
        Summary::Load(_) => load::of(steps),
    }
}

impl Gap {
    /// What these steps lack. A run that was cut short says only that, since it is why results are missing.
    pub fn of(steps: &[Source]) -> Option<Self> {
        if steps.iter().any(|step| !step.run.complete) {
            return Some(Self::Incomplete);
        }
        let statuses: Vec<_> = steps.iter().flat_map(|step| step.summary.statuses()).collect();
        let lacking = statuses.iter().filter(|(status, _)| *status != Status::Ok).count();
        (lacking > 0).then_some(Self::Unmeasured(lacking, statuses.len()))
    }
}

/// The tests that found something come first.
fn of_timing_tests(results: &[LeakResult]) -> Vec<Finding> {
    let tested = results.iter().filter(|result| result.subject.status == Status::Ok);
    let (clean, mut named): (Vec<_>, Vec<_>) = tested.partition(|result| result.is_clean());
    named.sort_by_key(|result| result.verdict != Verdict::LeakFound);
    let test = |result: &&LeakResult| Finding::TimingTest((*result).clone().into());
    let mut findings: Vec<_> = named.iter().map(test).collect();
    if clean.len() > MAX_CLEAN_TESTS || results.len() > MAX_FINDINGS {
        findings.insert(findings.len().min(1), Finding::CleanTimingTests(clean.len(), results.len()));
    } else {
        findings.extend(clean.iter().map(test));
    }
    findings
}

fn peak_heap(results: &[MemoryResult], side: Side) -> Option<Finding> {
    let labels = Labels::of(&Vec::from_iter(results.iter().map(|result| &result.cell)));
    let heap = |(index, result): (usize, &MemoryResult)| {
        let value = result.sides[side]?.heap_peak_bytes as f64;
        Some(Measured { name: labels.name(index, &result.cell), value, ci: None })
    };
    Some(Finding::PeakHeap(side, Range::of(results.iter().enumerate().filter_map(heap))?))
}

#[cfg(test)]
mod tests;
