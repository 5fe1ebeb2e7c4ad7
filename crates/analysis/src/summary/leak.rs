//! The verdicts of tests for timing leaks.

use pqshake_catalogue::Algorithm;
use pqshake_results::{Calls, Contrast, Run, Status};
use schemars::JsonSchema;
use serde::Serialize;

use super::primitive::TimedOperation;
use super::warning::Warning;
use crate::stats::{largest_difference, median};

/// Above this t the classes differ beyond doubt.
const LEAK_T: f64 = 10.0;
/// Below this t, nothing suggests that the classes differ.
const QUIET_T: f64 = 4.5;
/// Finding nothing in fewer calls says nothing.
const MIN_SAMPLES: u64 = 1000;

/// What a test for timing leaks concluded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
pub enum Verdict {
    /// Enough calls showed no difference between the classes of input.
    #[serde(rename = "no leak found")]
    #[strum(to_string = "no leak found")]
    NoLeakFound,
    /// There were too few calls, or the difference is not clear.
    #[serde(rename = "inconclusive")]
    #[strum(to_string = "inconclusive")]
    Inconclusive,
    /// The classes differ, as the algorithm's design says they will.
    #[serde(rename = "varies by design")]
    #[strum(to_string = "varies by design")]
    VariesByDesign,
    /// The classes differ beyond doubt.
    #[serde(rename = "leak found")]
    #[strum(to_string = "leak found")]
    LeakFound,
}

impl Verdict {
    /// Judges Welch's `t` after so many calls. `by_design` says that the operation's time is known to vary.
    pub fn of(t: Option<f64>, samples: u64, by_design: bool) -> Self {
        match t.map(f64::abs) {
            Some(LEAK_T..) if by_design => Self::VariesByDesign,
            Some(LEAK_T..) => Self::LeakFound,
            Some(..QUIET_T) if samples >= MIN_SAMPLES => Self::NoLeakFound,
            _ => Self::Inconclusive,
        }
    }
}

/// The result of one test for a timing leak.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LeakResult {
    /// What was timed.
    #[serde(flatten)]
    pub subject: TimedOperation,
    /// The inputs that are set against the fixed one.
    pub contrast: Contrast,
    /// What the test concluded.
    pub verdict: Verdict,
    /// Welch's t between calls with the fixed input and calls with the others.
    pub t: Option<f64>,
    /// The median time with the fixed input.
    pub fixed_median_us: Option<f64>,
    /// The median time with the other inputs.
    pub random_median_us: Option<f64>,
    /// About the smallest difference between the classes that would have counted as a leak.
    pub resolution_ns: Option<f64>,
    /// Why the operation's time depends on its input, where the design says that it does.
    pub varies_by_design: Option<String>,
}

impl LeakResult {
    /// Whether the test ran, and found no leak.
    pub fn is_clean(&self) -> bool {
        self.subject.status == Status::Ok && self.verdict == Verdict::NoLeakFound
    }
}

/// One result for each test, in the order of the plan.
pub(super) fn summarize(run: &Run) -> Vec<LeakResult> {
    let plan = &run.header.plan;
    let result = |index: usize| {
        let contrast = plan.primitives[index].contrast?;
        let mut subject = TimedOperation::of(run, index);
        subject.warnings.retain(|warning| !matches!(warning, Warning::SlowImplementation(_)));
        let classed =
            |calls: &Calls| calls.timings.ns.iter().map(|&ns| ns as f64).zip(calls.timings.fixed.clone()).collect();
        let rounds: Vec<Vec<_>> = run.primitives[index].rounds.iter().map(classed).collect();
        let median_us =
            |wanted| median(rounds.iter().flatten().filter(|(_, fixed)| *fixed == wanted).map(|(ns, _)| ns / 1e3));
        let varies_by_design = match plan.algorithms.algorithm_named(&subject.algorithm) {
            Some(Algorithm::Sig(sig)) => sig.time_varies.clone(),
            _ => None,
        };
        let difference = largest_difference(&rounds);
        let t = difference.map(|difference| difference.t);
        Some(LeakResult {
            contrast,
            verdict: Verdict::of(t, subject.samples, varies_by_design.is_some()),
            t,
            fixed_median_us: median_us(true),
            random_median_us: median_us(false),
            resolution_ns: difference.map(|difference| LEAK_T * difference.standard_error),
            varies_by_design,
            subject,
        })
    };
    (0..plan.primitives.len()).filter_map(result).collect()
}
