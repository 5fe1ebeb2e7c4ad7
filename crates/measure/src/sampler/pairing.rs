//! Spends time where it narrows a confidence interval most, in a stage that has slow cells.
//!
//! Rounds of all cells would be few and long there, and would part a quick cell from its baseline by seconds. So after
//! the first, a round is one cell beside its baseline.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use pqshake_analysis::stats::MIN_ROUNDS;
use pqshake_analysis::summary::{Shortfall, shortfall};
use pqshake_results::{Goal, Plan, Run};

use crate::handshakes::Batch;

/// A cell is slow if its time slice is this many times its baseline's.
const SLOW: u32 = 8;
/// An early interval can be narrow by luck, so even a very slow cell is not called precise before this many rounds.
const MIN_VERY_SLOW_ROUNDS: usize = 10;
/// The width that stands for no interval, and for any that is narrow enough.
const UNKNOWN: f64 = 20.0;
const PRECISE: f64 = 1.0;

/// The cells that are sampled in pairs with their baselines. Those without a goal of precision are in every round.
#[derive(Default)]
pub(super) struct Pairing(HashMap<usize, PairedCell>);

struct PairedCell {
    baseline: usize,
    /// Whether its baseline is sampled both before it and after it.
    is_bracketed: bool,
    /// Its own time slice and its baseline's together.
    time_slice: Duration,
    /// The width of its confidence interval, over the one wanted.
    width: f64,
    min_rounds: usize,
    next_review: usize,
}

impl Pairing {
    /// `time_slice` gives a cell's time in a round, if it can be sampled.
    pub fn new(
        plan: &Plan,
        cells: impl Iterator<Item = usize>,
        time_slice: impl Fn(usize) -> Option<Duration>,
        min_rounds: usize,
    ) -> Self {
        let aims_at_a_precision = |&cell: &usize| matches!(plan.cells[cell].goal, Goal::PrecisionPercent(_));
        let mut has_slow_cells = false;
        let pair_up = |cell: usize| {
            let baseline = plan.cells[cell].baseline.filter(|&baseline| baseline != cell)?;
            let (time, base) = (time_slice(cell)?, time_slice(baseline)?);
            let is_slow = time > SLOW * base;
            has_slow_cells |= is_slow;
            let min_rounds = min_rounds_of(time.div_duration_f64(base), min_rounds);
            let (is_bracketed, time_slice) = (is_slow && aims_at_a_precision(&baseline), time + base);
            Some((
                cell,
                PairedCell { baseline, is_bracketed, time_slice, width: UNKNOWN, min_rounds, next_review: MIN_ROUNDS },
            ))
        };
        let paired = cells.filter(aims_at_a_precision).filter_map(pair_up).collect();
        if has_slow_cells { Self(paired) } else { Self::default() }
    }

    /// Whether the stage has slow cells, and so is sampled in pairs.
    pub fn is_active(&self) -> bool {
        !self.0.is_empty()
    }

    /// Whether it has had too few rounds to be called precise.
    pub fn is_early(&self, cell: usize, rounds: usize) -> bool {
        self.0.get(&cell).is_some_and(|pair| rounds < pair.min_rounds)
    }

    /// Updates the widths of the intervals, at growing distances so that this costs a fixed share of the run.
    pub fn review(&mut self, run: &Run) {
        for (&cell, pair) in &mut self.0 {
            let rounds = run.cells[cell].batches.len();
            if rounds >= pair.next_review {
                let last_round = if rounds < pair.min_rounds { pair.min_rounds } else { usize::MAX };
                pair.next_review = last_round.min(rounds + 1 + rounds / 10);
                pair.width = match shortfall(run, cell, false) {
                    None => PRECISE,
                    Some(Shortfall::Precision(reached_percent, wanted_percent)) => {
                        UNKNOWN.min(reached_percent / wanted_percent)
                    }
                    Some(_) => UNKNOWN,
                };
            }
        }
    }

    /// Those of `all` that take part in the next round. A cell that is precise does not, and when time is short only
    /// those that lack an interval may.
    pub fn pick(&self, mut all: Vec<Batch>, rounds: impl Fn(usize) -> usize, is_late: bool) -> Vec<Batch> {
        let paired: Vec<_> = all.iter().filter_map(|batch| Some((batch.cell, self.0.get(&batch.cell)?))).collect();
        let mut due: Vec<_> = paired.iter().filter(|(cell, _)| rounds(*cell) == 0).collect();
        if due.is_empty() {
            // An interval shrinks with the root of the time spent, so a second more takes off width over that time.
            let gain = |&&(cell, pair): &&(usize, &PairedCell)| {
                pair.width / (pair.time_slice.as_secs_f64() * rounds(cell) as f64)
            };
            let is_short =
                |&&(cell, pair): &&(usize, &PairedCell)| pair.width > PRECISE || rounds(cell) < pair.min_rounds;
            let open = paired.iter().filter(is_short).filter(|(cell, _)| !is_late || rounds(*cell) < MIN_ROUNDS);
            due.extend(open.max_by(|a, b| gain(a).total_cmp(&gain(b))));
        }
        let both = |&(cell, pair): &(usize, &PairedCell)| [cell, pair.baseline];
        let (due, waiting): (HashSet<_>, HashSet<_>) =
            (due.into_iter().flat_map(both).collect(), paired.iter().flat_map(both).collect());
        all.retain(|batch| due.contains(&batch.cell) || !waiting.contains(&batch.cell));
        all
    }

    /// Puts the baseline both before and after a slow cell, since a machine's speed can change within its time slice.
    pub fn bracket(&self, round: Vec<Batch>) -> Vec<Batch> {
        let brackets = |base: Batch, slow: Batch| {
            self.0.get(&slow.cell).is_some_and(|pair| pair.is_bracketed && pair.baseline == base.cell)
        };
        match round[..] {
            [base, slow] | [slow, base] if brackets(base, slow) => vec![base, slow, base],
            _ => round,
        }
    }
}

/// The rounds that a cell needs if its time slice is this many times its baseline's. A slow cell gets as much time for
/// them as one that is only just slow.
fn min_rounds_of(slowness: f64, usual: usize) -> usize {
    ((usual as f64 * f64::from(SLOW) / slowness).ceil() as usize).clamp(MIN_VERY_SLOW_ROUNDS, usual)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slower_cell_needs_fewer_rounds_but_never_under_ten() {
        assert_eq!([0.5, 8.0, 16.0, 24.0, 500.0].map(|slowness| min_rounds_of(slowness, 30)), [30, 30, 15, 10, 10]);
    }

    #[test]
    fn a_round_goes_to_the_widest_interval_and_none_to_a_precise_cell_that_has_had_its_rounds() {
        let picked = |widths: [f64; 2], rounds: usize| {
            let time_slice = Duration::from_millis(20);
            let pair = |width| PairedCell {
                baseline: 0,
                is_bracketed: false,
                time_slice,
                width,
                min_rounds: 30,
                next_review: 0,
            };
            let all = (0..3).map(|cell| Batch { cell, earlier: 0, count: 1 }).collect();
            let round = Pairing((1..).zip(widths.map(pair)).collect()).pick(all, |_| rounds, false);
            Vec::from_iter(round.iter().map(|batch| batch.cell))
        };
        assert_eq!(picked([3.0, 1.5], 30), [0, 1]);
        assert_eq!(picked([PRECISE, 1.1], 30), [0, 2]);
        assert_eq!(picked([PRECISE; 2], 29).len(), 2);
        assert!(picked([PRECISE; 2], 30).is_empty());
    }
}
