//! Whether a cell has reached its goal. The sampler stops by this, and the result warns by it.

use pqshake_results::units::{count, figure};
use pqshake_results::{Goal, Run};

use super::samples::{compared, timing};
use crate::stats::{Interval, MIN_ROUNDS, TAIL_SAMPLES, describe};

const CUT_SHORT_REMEDY: &str = "--resume completes a run that was cut short; if the budget is spent, start a new run \
                                with a larger --budget";

/// What a cell still lacks to reach its sampling goal. Of two numbers, the first was reached and the second asked for.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Shortfall {
    /// There are fewer samples than `--samples` asks for.
    #[error("stopped at {} of {} samples; {}", count(*.0), count(*.1), CUT_SHORT_REMEDY)]
    Samples(u64, u64),
    /// There are fewer whole windows than were asked for.
    #[error("stopped at {} of {} windows; {}", .0, .1, CUT_SHORT_REMEDY)]
    Windows(u64, u64),
    /// There are too few rounds for any confidence interval.
    #[error("missed its precision: a confidence interval needs {} good rounds; raise --budget", MIN_ROUNDS)]
    NoInterval,
    /// The half-width of the confidence interval, in percent, is more than `--precision` allows.
    #[error("missed its precision of ±{}% and reached ±{}%; raise --budget", .1, figure(*.0))]
    Precision(f64, f64),
    /// On a lossy path, so many samples are too few for a confidence interval on p95.
    #[error(
        "missed its precision: a confidence interval for p95 needs {} samples and there are {}; raise --budget",
        TAIL_SAMPLES, .0
    )]
    Tail(u64),
}

/// For each cell, whether it is the baseline of another that has samples.
pub fn leading(run: &Run) -> Vec<bool> {
    let mut leads = vec![false; run.cells.len()];
    for (index, planned) in run.header.plan.cells.iter().enumerate() {
        if let Some(baseline) = planned.baseline.filter(|&baseline| baseline != index) {
            leads[baseline] |= run.cells[index].successes().next().is_some();
        }
    }
    leads
}

/// What the cell still lacks. Precision is that of its ratio to the baseline, or of its own median
/// if it has no baseline to go by. A baseline that `leads` other cells is judged through them.
pub fn shortfall(run: &Run, index: usize, leads: bool) -> Option<Shortfall> {
    let (planned, data) = (&run.header.plan.cells[index], &run.cells[index]);
    let taken = data.attempts();
    let wanted_percent = match planned.goal {
        Goal::Samples(wanted) => return (taken < wanted).then_some(Shortfall::Samples(taken, wanted)),
        Goal::Windows(wanted) => {
            let taken = data.batches.len() as u64;
            return (taken < wanted).then_some(Shortfall::Windows(taken, wanted));
        }
        Goal::PrecisionPercent(percent) => percent,
    };
    if planned.cell.network.path().is_some_and(|path| path.is_lossy()) && taken < TAIL_SAMPLES as u64 {
        return Some(Shortfall::Tail(taken));
    }
    if leads {
        return None;
    }
    let Some((value, [low, high])) = estimate(run, index) else {
        return Some(Shortfall::NoInterval);
    };
    let reached_percent = 50.0 * (high - low) / value;
    (reached_percent > wanted_percent).then_some(Shortfall::Precision(reached_percent, wanted_percent))
}

fn estimate(run: &Run, index: usize) -> Option<(f64, Interval)> {
    let baseline = run.header.plan.cells[index].baseline.filter(|&baseline| baseline != index);
    match baseline.and_then(|baseline| compared(run, [index, baseline], |sample| sample.handshake_ns)) {
        Some(compared) => Some((compared.ratio, compared.ratio_ci?)),
        None => describe(&timing(&run.cells[index], |sample| sample.handshake_ns))
            .and_then(|times| times.median.zip(times.ci)),
    }
}
