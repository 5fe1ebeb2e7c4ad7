//! Picks out what stands out in the results of a run. `report` turns each finding into a sentence.

mod handshakes;
mod load;
mod primitives;
mod range;

use pqshake_results::axes::Labels;
use pqshake_results::{Operation, Side};

pub use handshakes::{Cost, ExtraRoundTrips, FlightLimit, Highlight, SectionFindings};
pub use load::{CoresVsBaseline, LoadFinding};
pub use primitives::GreatestSpeedup;
pub use range::{Measured, Range};

use crate::advice::{Conclusion, Evidence, Verdict, advise};
use crate::policy::Policy;
use crate::reuse::{Curve, Overhead, ReuseAxis, curves};
use crate::section::Section;
use crate::summary::{CellResult, LeakResult, MemoryResult, Summary};

/// With more sections than this, findings are no quicker to read than the tables.
const MAX_SECTIONS: usize = 4;
/// A load test has at most this many findings, since more are no quicker to read than its tables.
const MAX_LOAD_FINDINGS: usize = 8;
/// More timing tests than this that found nothing share one finding.
const MAX_CLEAN_TESTS: usize = 4;

/// Something that a reader should take from a run.
#[derive(Clone, Debug)]
pub enum Finding {
    /// What stands out among handshakes that are compared with each other.
    Section(Box<SectionFindings>),
    /// Only so many of the run's sections have findings, out of so many.
    MoreSections(usize, usize),
    /// The first and the last overhead along an axis, for the named configuration, whose overhead starts highest.
    Reuse(ReuseAxis, String, [Overhead; 2]),
    /// How the run's configurations fare by the built-in policy for web sites.
    WebPolicy(Conclusion),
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
    /// What the load test of the named configuration shows.
    Load(String, LoadFinding),
    /// The other cells of a load test have no findings.
    MoreLoads,
}

/// The findings of a run, in the order in which to read them.
pub(crate) fn of(evidence: Evidence) -> Vec<Finding> {
    match evidence.summary {
        Summary::Handshakes(results) => of_handshakes(evidence, results),
        Summary::Primitives(results) => {
            let times = primitives::times(results).map(|(operation, range)| Finding::OperationTime(operation, range));
            times.chain(GreatestSpeedup::of(results).map(Finding::Speedup)).collect()
        }
        Summary::Leaks(results) => of_timing_tests(results),
        Summary::Memory(results) => Side::BOTH.into_iter().filter_map(|side| peak_heap(results, side)).collect(),
        Summary::Load(results) => {
            let mut findings: Vec<_> =
                load::of(results).into_iter().map(|(name, finding)| Finding::Load(name, finding)).collect();
            if findings.len() > MAX_LOAD_FINDINGS {
                findings.splice(MAX_LOAD_FINDINGS.., [Finding::MoreLoads]);
            }
            findings
        }
    }
}

fn of_handshakes(evidence: Evidence, results: &[CellResult]) -> Vec<Finding> {
    let plan = &evidence.run.header.plan;
    let (sections, mut findings) = (Section::split(plan, results), Vec::new());
    for section in sections.iter().take(MAX_SECTIONS) {
        findings.extend(SectionFindings::of(section, &sections, &plan.algorithms).map(Box::new).map(Finding::Section));
    }
    if sections.len() > MAX_SECTIONS {
        findings.push(Finding::MoreSections(MAX_SECTIONS, sections.len()));
    }
    findings.extend(ReuseAxis::all().filter_map(|axis| largest_overhead(results, axis)));
    // A study says for itself which policy it is about.
    if plan.step.is_none() {
        let advice = advise(&[evidence], &Policy::web());
        if advice.len() > 1 && advice.iter().any(|advice| advice.verdict != Verdict::Fail) {
            findings.push(Finding::WebPolicy(Conclusion::of(&advice)));
        }
    }
    findings
}

fn largest_overhead(results: &[CellResult], axis: ReuseAxis) -> Option<Finding> {
    let curves = curves(results, axis);
    let (index, curve) =
        curves.iter().enumerate().max_by(|a, b| a.1.points[0].percent.total_cmp(&b.1.points[0].percent))?;
    let cells: Vec<_> = curves.iter().map(Curve::cell).collect();
    let name = Labels::of(&Vec::from_iter(&cells)).name(index, &cells[index]);
    Some(Finding::Reuse(axis, name, [curve.points[0], *curve.points.last()?]))
}

fn of_timing_tests(results: &[LeakResult]) -> Vec<Finding> {
    let clean = results.iter().filter(|result| result.is_clean()).count();
    let are_summed_up = clean > MAX_CLEAN_TESTS;
    let tested = results.iter().filter(|result| result.subject.status == pqshake_results::Status::Ok);
    let named = tested.filter(|result| !(are_summed_up && result.is_clean()));
    let mut findings: Vec<_> = named.map(|result| Finding::TimingTest(result.clone().into())).collect();
    if are_summed_up {
        findings.push(Finding::CleanTimingTests(clean, results.len()));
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
