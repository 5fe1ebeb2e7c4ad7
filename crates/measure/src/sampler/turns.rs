//! Spends time where it narrows an interval most, in a stage that has slow cells.
//!
//! Rounds of all cells would be few and long there, and would part a quick cell from its baseline by seconds. So after
//! the first, a round is one cell beside its baseline.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use pqshake_analysis::stats::MIN_ROUNDS;
use pqshake_analysis::summary::{Shortfall, shortfall};
use pqshake_results::{Goal, Plan, Run};

use crate::worker::Batch;

/// A cell is slow if its turn takes this many of its baseline's.
const SLOW: u32 = 8;
/// An early interval can be narrow by luck, so even a very slow cell is not called precise before some rounds.
const VERY_SLOW: u32 = 20;
const MIN_VERY_SLOW_ROUNDS: usize = 10;
/// The width that stands for no interval, and for a precise one: such a cell still takes a turn now and then.
const UNKNOWN: f64 = 20.0;
const PRECISE: f64 = 0.1;

/// Of the cells that aim at a precision against another. The rest are in every round.
#[derive(Default)]
pub(super) struct Turns(HashMap<usize, Need>);

struct Need {
    baseline: usize,
    /// Whether its baseline takes a turn both before it and after it.
    is_flanked: bool,
    /// Its own and its baseline's.
    turn: Duration,
    /// Of its interval, over the one wanted.
    width: f64,
    least_rounds: usize,
    next_review: usize,
}

impl Turns {
    /// `turn` is a cell's time in a round, if it can be sampled.
    pub fn new(
        plan: &Plan,
        cells: impl Iterator<Item = usize>,
        turn: impl Fn(usize) -> Option<Duration>,
        least_rounds: usize,
    ) -> Self {
        let aims_at_a_precision = |&cell: &usize| matches!(plan.cells[cell].goal, Goal::PrecisionPercent(_));
        let mut has_slow_cells = false;
        let need = |cell: usize| {
            let baseline = plan.cells[cell].baseline.filter(|&baseline| baseline != cell)?;
            let (own, base) = (turn(cell)?, turn(baseline)?);
            let is_slow = own > SLOW * base;
            has_slow_cells |= is_slow;
            let least_rounds = if own > VERY_SLOW * base { MIN_VERY_SLOW_ROUNDS } else { least_rounds };
            let (is_flanked, turn) = (is_slow && aims_at_a_precision(&baseline), own + base);
            Some((cell, Need { baseline, is_flanked, turn, width: UNKNOWN, least_rounds, next_review: MIN_ROUNDS }))
        };
        let needs = cells.filter(aims_at_a_precision).filter_map(need).collect();
        if has_slow_cells { Self(needs) } else { Self::default() }
    }

    pub fn are_taken(&self) -> bool {
        !self.0.is_empty()
    }

    /// Whether it has had too few rounds to be called precise.
    pub fn is_early(&self, cell: usize, rounds: usize) -> bool {
        self.0.get(&cell).is_some_and(|need| rounds < need.least_rounds)
    }

    /// At growing distances, so that it costs a fixed share of the run.
    pub fn review(&mut self, run: &Run) {
        for (&cell, need) in &mut self.0 {
            let rounds = run.cells[cell].batches.len();
            if rounds >= need.next_review {
                need.next_review = rounds + 1 + rounds / 10;
                need.width = match shortfall(run, cell, false) {
                    None if rounds < need.least_rounds => 1.0,
                    None => PRECISE,
                    Some(Shortfall::Precision { reached_percent, wanted_percent }) => {
                        UNKNOWN.min(reached_percent / wanted_percent)
                    }
                    Some(_) => UNKNOWN,
                };
            }
        }
    }

    /// Those of `all` that take part in the next round. When it is `late`, only those that lack an interval may.
    pub fn pick(&self, mut all: Vec<Batch>, rounds: impl Fn(usize) -> usize, late: bool) -> Vec<Batch> {
        let needs: Vec<_> = all.iter().filter_map(|batch| Some((batch.cell, self.0.get(&batch.cell)?))).collect();
        let mut due: Vec<_> = needs.iter().filter(|(cell, _)| rounds(*cell) == 0).collect();
        if due.is_empty() {
            // An interval shrinks with the root of the time spent, so a second more takes off width over that time.
            let gain = |&&(cell, need): &&(usize, &Need)| need.width / (need.turn.as_secs_f64() * rounds(cell) as f64);
            let open = needs.iter().filter(|(cell, _)| !late || rounds(*cell) < MIN_ROUNDS);
            due.extend(open.max_by(|a, b| gain(a).total_cmp(&gain(b))));
        }
        let pair = |&(cell, need): &(usize, &Need)| [cell, need.baseline];
        let (due, waiting): (HashSet<_>, HashSet<_>) =
            (due.into_iter().flat_map(pair).collect(), needs.iter().flat_map(pair).collect());
        all.retain(|batch| due.contains(&batch.cell) || !waiting.contains(&batch.cell));
        all
    }

    /// A machine's speed can change within a slow cell's turn, and the baseline on both sides follows that better.
    pub fn flank(&self, round: Vec<Batch>) -> Vec<Batch> {
        let flanks = |base: Batch, slow: Batch| {
            self.0.get(&slow.cell).is_some_and(|need| need.is_flanked && need.baseline == base.cell)
        };
        match round[..] {
            [base, slow] | [slow, base] if flanks(base, slow) => vec![base, slow, base],
            _ => round,
        }
    }
}
