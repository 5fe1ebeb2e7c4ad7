//! Whether a cell has reached its goal. The sampler stops by this, and the result warns by it.

use super::samples::{compared, timing};
use crate::stats::{Interval, TAIL_SAMPLES, describe};
use pqshake_results::{Goal, Run};

/// What a cell still lacks to reach its sampling goal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shortfall {
    /// There are fewer samples than `--samples` asks for.
    Samples { taken: u64, wanted: u64 },
    /// There are fewer whole windows than were asked for.
    Windows { taken: u64, wanted: u64 },
    /// There are too few rounds for any confidence interval.
    NoInterval,
    /// The confidence interval is wider than `--precision` allows.
    Precision { reached_percent: f64, wanted_percent: f64 },
    /// On a lossy path, there are too few samples for a confidence interval on p95.
    Tail { taken: u64 },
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
        Goal::Samples(wanted) => return (taken < wanted).then_some(Shortfall::Samples { taken, wanted }),
        Goal::Windows(wanted) => {
            let taken = data.batches.len() as u64;
            return (taken < wanted).then_some(Shortfall::Windows { taken, wanted });
        }
        Goal::PrecisionPercent(percent) => percent,
    };
    if planned.cell.network.path().is_some_and(|path| path.is_lossy()) && taken < TAIL_SAMPLES as u64 {
        return Some(Shortfall::Tail { taken });
    }
    if leads {
        return None;
    }
    let Some((value, [low, high])) = estimate(run, index) else {
        return Some(Shortfall::NoInterval);
    };
    let reached_percent = 50.0 * (high - low) / value;
    (reached_percent > wanted_percent).then_some(Shortfall::Precision { reached_percent, wanted_percent })
}

fn estimate(run: &Run, index: usize) -> Option<(f64, Interval)> {
    let baseline = run.header.plan.cells[index].baseline.filter(|&baseline| baseline != index);
    match baseline.and_then(|baseline| compared(run, [index, baseline], |sample| sample.handshake_ns)) {
        Some(compared) => Some((compared.ratio, compared.ratio_ci?)),
        None => describe(&timing(&run.cells[index], |sample| sample.handshake_ns))
            .and_then(|times| times.median.zip(times.ci)),
    }
}
