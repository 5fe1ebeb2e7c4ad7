//! Takes the samples of a plan and records them as they come.
//!
//! A run has a stage for its cells in memory and on loopback, and one for those on emulated paths,
//! once for each `--repeat`. Each stage has a fresh worker and a share of the budget. What they leave
//! of a user's budget goes to the cells that are still short of their goal. Primitives have a stage of their own,
//! and instructions are counted last. Each build of `--libssl` has its own worker in every stage.

mod control;
mod footprints;
mod instructions;
mod jobs;
mod load;
mod pairing;
mod primitives;
mod recording;
mod schedule;
mod stage;
mod window;

use std::collections::HashSet;
use std::time::{Duration, Instant};

use pqshake_analysis::summary::{leading, shortfall};
use pqshake_results::{FileError, Goal, Measurement, Record, Run, Writer};

use crate::chains::Chains;
use crate::planning::expected;
use crate::worker::{Interrupt, WorkerError};

const CHANGED_CODE: &str = "its code has changed since the run began; start a new run";

/// What the progress display shows.
pub struct Progress<'a> {
    /// The time that the run has taken, with that before it was resumed.
    pub elapsed: Duration,
    /// An estimate of the time to come. A run that reaches its precision ends sooner.
    pub left: Duration,
    /// What is being done now.
    pub activity: &'a str,
}

/// Why a run ended early. What it had recorded is still in the run and in the file.
#[derive(Debug, thiserror::Error)]
pub enum Stopped {
    /// The results file could not be written.
    #[error(transparent)]
    File(#[from] FileError),
    /// A worker could not be started, or was interrupted.
    #[error(transparent)]
    Worker(#[from] WorkerError),
}

/// Runs a plan: has workers take its samples, and records them.
pub struct Sampler<'a> {
    /// The plan, with all that has been recorded for it.
    pub run: &'a mut Run,
    /// The results file, to which each record is appended.
    pub writer: &'a mut Writer,
    /// Makes and keeps the cells' certificate chains.
    pub chains: &'a mut Chains,
    /// Ends the run when it is set.
    pub interrupt: &'a Interrupt,
    /// Is called before each step, for the progress display.
    pub progress: &'a mut dyn FnMut(Progress),
}

/// The run's time, summed over resumptions.
#[derive(Clone, Copy)]
struct Clock {
    earlier: Duration,
    started: Instant,
}

impl Clock {
    fn elapsed(self) -> Duration {
        self.earlier + self.started.elapsed()
    }
}

/// The cells that one worker samples, and the time that it has for them.
struct Stage {
    cells: Vec<usize>,
    repeat: u32,
    clock: Clock,
    /// When its share of the budget is spent. What earlier stages left over is part of it.
    deadline: Duration,
    /// The share of the stages after it.
    later: Duration,
}

impl Sampler<'_> {
    /// Takes the samples that the run still lacks.
    pub fn complete(mut self) -> Result<(), Stopped> {
        let plan = &self.run.header.plan;
        let clock = Clock { earlier: Duration::from_millis(self.run.elapsed_ms), started: Instant::now() };
        let expected = expected(plan);
        let (emulated, local): (Vec<_>, Vec<_>) =
            (0..plan.cells.len()).partition(|&index| plan.cells[index].cell.network.path().is_some());
        let weight = |cells: &[usize]| cells.iter().map(|&index| expected.each[index].as_secs_f64()).sum::<f64>();
        let whole = (weight(&local) + weight(&emulated)) * f64::from(plan.repeat);
        let batches = self.run.cells.iter().filter_map(|cell| cell.batches.last());
        let first_repeat = batches.map(|batch| batch.repeat).max().unwrap_or(0);

        // The expected time is only an estimate, and must not cut short what the user's budget allows.
        let budget = plan.budget_s.map(Duration::from_secs_f64);
        let (mut deadline, mut later) = (Duration::ZERO, expected.total);
        for repeat in 0..plan.repeat {
            for cells in [&local, &emulated].into_iter().filter(|cells| !cells.is_empty()) {
                let share = weight(cells) / whole;
                deadline += budget.unwrap_or(expected.total).mul_f64(share);
                later = later.saturating_sub(expected.total.mul_f64(share));
                if let Measurement::Load(_) = self.run.header.plan.measurement {
                    self.load(cells, clock)?;
                } else if repeat >= first_repeat {
                    self.sample_stage(&Stage { cells: cells.clone(), repeat, clock, deadline, later })?;
                }
            }
        }
        if let Some(budget) = budget {
            for cells in [&local, &emulated] {
                self.spend_the_rest(cells, clock, budget)?;
            }
        }
        self.sample_primitives(clock)?;
        self.count_instructions(clock)?;
        self.record(Record::Complete { elapsed_ms: clock.elapsed().as_millis() as u64 })?;
        Ok(self.writer.sync()?)
    }

    /// One more stage for those of `cells` that their share of the budget left short, with their baselines.
    fn spend_the_rest(&mut self, cells: &[usize], clock: Clock, budget: Duration) -> Result<(), Stopped> {
        if !has_time_left(clock.elapsed(), budget) {
            return Ok(());
        }
        let plan = &self.run.header.plan;
        let group = |cell: usize| plan.cells[cell].baseline.unwrap_or(cell);
        let short: HashSet<_> = short_cells(self.run).map(group).collect();
        let cells = cells.iter().copied().filter(|&cell| short.contains(&group(cell))).collect();
        self.sample_stage(&Stage { cells, repeat: plan.repeat - 1, clock, deadline: budget, later: Duration::ZERO })
    }

    /// Adds a record to the file and to the run. The run keeps it even if the file cannot, so that it can be printed.
    fn record(&mut self, record: Record) -> Result<(), FileError> {
        let written = self.writer.append(std::slice::from_ref(&record));
        self.run.add(record).expect("it is about a cell of the plan");
        written
    }
}

/// Whether `--resume` has anything to add: the run was cut short, or it lacks samples and has time left for them.
pub fn can_go_on(run: &Run) -> bool {
    let plan = &run.header.plan;
    let has_time = |budget_s| has_time_left(Duration::from_millis(run.elapsed_ms), Duration::from_secs_f64(budget_s));
    let is_counted = |cell: usize| quota(plan.cells[cell].goal, 0, 1).is_some();
    !run.complete || (plan.budget_s.is_some_and(has_time) && short_cells(run).any(is_counted))
}

/// A stage ends when its next round would not fit, so a little of the budget is always left.
fn has_time_left(elapsed: Duration, budget: Duration) -> bool {
    elapsed < budget.mul_f64(0.9)
}

/// The cells that more time would bring nearer to their goal.
fn short_cells(run: &Run) -> impl Iterator<Item = usize> {
    let plan = &run.header.plan;
    let leads = if plan.measurement == Measurement::Time { leading(run) } else { Vec::new() };
    (0..leads.len()).filter(move |&cell| {
        // Repeats that aim at a precision sample for equal times.
        let may_get_more = plan.repeat == 1 || quota(plan.cells[cell].goal, 0, 1).is_some();
        may_get_more && run.cells[cell].end_status.is_none() && shortfall(run, cell, leads[cell]).is_some()
    })
}

/// The attempts or windows that a cell with a fixed count should have had by the end of a repeat.
fn quota(goal: Goal, repeat: u32, repeats: u32) -> Option<u64> {
    match goal {
        Goal::Samples(count) | Goal::Windows(count) => Some((count * u64::from(repeat + 1)).div_ceil(repeats.into())),
        Goal::PrecisionPercent(_) => None,
    }
}
