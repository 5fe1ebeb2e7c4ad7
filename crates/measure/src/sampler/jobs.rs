//! Samples the rounds of a stage on several cores at once (`--jobs`).
//!
//! A job is a thread with workers of its own, all pinned to the job's cores. It runs a whole round, so a cell is always
//! compared with a baseline that ran on the same cores, in the same round.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, Scope};

use pqshake_results::{Measurement, Plan, Record};

use super::recording::{InFlight, Taken};
use super::schedule::Schedule;
use super::{Sampler, Stage, Stopped, control, window};
use crate::cost::ConnectionCost;
use crate::handshakes::{Batch, Prepared};
use crate::job::Job as CellSetup;
use crate::system;
use crate::worker::{Interrupt, WorkerError, Workers, receive};

/// A job has no use for more cores than one for its client and one for its server.
const MAX_CORES_PER_JOB: usize = 2;

/// The cores of each job that samples these cells. There are none if the cells are sampled without jobs.
pub(crate) fn cores_of_jobs(plan: &Plan, cells: &[usize]) -> Vec<Vec<usize>> {
    // Handshakes on an emulated path overlap already, and a target gets one connection at a time.
    let is_local =
        |&cell: &usize| plan.cells[cell].cell.network.path().is_none() && plan.cells[cell].cell.target().is_none();
    if plan.jobs == 1 || plan.measurement != Measurement::Time || !cells.iter().all(is_local) {
        return Vec::new();
    }
    let mut cores = Vec::new();
    for core in system::cores_of(0) {
        // Two hardware threads of one core would slow each other down.
        if !cores.iter().any(|&other| system::are_siblings(core, other)) {
            cores.push(core);
        }
    }
    // A container may be allowed less CPU time than its cores have.
    cores.truncate(thread::available_parallelism().map_or(1, usize::from));
    divide(&cores, plan.jobs)
}

fn divide(cores: &[usize], max_jobs: usize) -> Vec<Vec<usize>> {
    match max_jobs.min(cores.len()) {
        0 | 1 => Vec::new(),
        jobs => cores.chunks(MAX_CORES_PER_JOB.min(cores.len() / jobs)).take(jobs).map(Vec::from).collect(),
    }
}

/// What a job does in one go: it prepares these cells, and then takes these batches in their order.
struct Task {
    setups: Vec<CellSetup>,
    batches: Vec<Batch>,
}

/// What a job has done of a task.
#[derive(Default)]
struct Done {
    job: usize,
    prepared: Vec<(usize, Prepared)>,
    taken: Vec<(Batch, Taken)>,
    /// The cell at which it had to stop, and why.
    error: Option<(usize, WorkerError)>,
}

/// The running jobs of a stage.
struct Jobs {
    tasks: Vec<Sender<Task>>,
    /// The cells that each job has been given to prepare.
    known: Vec<HashSet<usize>>,
    idle: Vec<usize>,
    done: Receiver<Done>,
    /// Ends the tasks that are under way.
    stop: Interrupt,
}

impl Jobs {
    fn start<'scope>(
        scope: &'scope Scope<'scope, '_>,
        plan: &'scope Plan,
        cells: &'scope [usize],
        cores: Vec<Vec<usize>>,
    ) -> Result<Self, WorkerError> {
        let ((report, done), stop) = (channel(), Interrupt::default());
        let mut jobs = Self { tasks: Vec::new(), known: Vec::new(), idle: Vec::new(), done, stop };
        for (job, cores) in cores.into_iter().enumerate() {
            let ((sender, tasks), report, stop) = (channel(), report.clone(), jobs.stop.clone());
            thread::Builder::new().name("job".into()).spawn_scoped(scope, move || {
                // The workers inherit this.
                let cores = if system::pin(&cores) { cores } else { Vec::new() };
                let mut workers = Workers::timing(cells, &stop);
                for task in tasks {
                    let mut done = Done { job, ..Done::default() };
                    done.error = carry_out(task, plan, &cores, &mut workers, &mut done).err();
                    let _ = report.send(done);
                }
            })?;
            jobs.tasks.push(sender);
            jobs.known.push(HashSet::new());
            jobs.idle.push(job);
        }
        Ok(jobs)
    }

    fn is_busy(&self) -> bool {
        self.idle.len() < self.tasks.len()
    }
}

impl Drop for Jobs {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}

fn carry_out(
    task: Task,
    plan: &Plan,
    cores: &[usize],
    workers: &mut Workers,
    done: &mut Done,
) -> Result<(), (usize, WorkerError)> {
    for setup in task.setups {
        let cell = setup.index;
        let prepared =
            workers.of(plan, cell).and_then(|worker| worker.try_out(setup)).map_err(|error| (cell, error))?;
        done.prepared.push((cell, prepared));
    }
    if done.prepared.iter().any(|(_, prepared)| prepared.cost.is_err()) {
        return Ok(());
    }
    for batch in task.batches {
        let take = |workers: &mut Workers| {
            let worker = workers.of(plan, batch.cell)?;
            match window::length(&plan.cells[batch.cell]) {
                Some(length) => window::fill(worker, batch, length),
                None => Ok((worker.sample(batch)?, None)),
            }
        };
        let (samples, window) = take(workers).map_err(|error| (batch.cell, error))?;
        done.taken.push((batch, Taken { samples, window, control_ns: Some(control::time_ns()), cores: cores.into() }));
    }
    Ok(())
}

impl Sampler<'_> {
    /// Prepares and samples `cells`, with a job on each set of cores. Returns whether it got to the end of the stage,
    /// which it does not if a cell that one job could prepare fails in another.
    pub(super) fn sample_with_jobs(
        &mut self,
        stage: &Stage,
        cells: &[usize],
        cores: Vec<Vec<usize>>,
        crashed: &mut InFlight,
    ) -> Result<bool, Stopped> {
        let plan = &self.run.header.plan.clone();
        thread::scope(|scope| {
            let (jobs, mut costs) = (&mut Jobs::start(scope, plan, cells, cores)?, BTreeMap::new());
            let mut waiting = cells.iter().copied().peekable();
            while waiting.peek().is_some() || jobs.is_busy() {
                if let Some(cell) = waiting.next_if(|_| !jobs.idle.is_empty()) {
                    self.show_preparing(stage, cell);
                    self.assign(jobs, [cell], Vec::new())?;
                } else {
                    for (cell, prepared) in self.wait_for(jobs, crashed)?.prepared {
                        costs.extend(self.record_prepared(cell, prepared)?.map(|cost| (cell, cost)));
                    }
                }
            }
            // A schedule decides to stop without the rounds that are still under way, so a new one checks with them.
            loop {
                let rounds = self.run.rounds;
                if !self.sample_rounds(stage, jobs, &costs, crashed)? {
                    return Ok(false);
                }
                if self.run.rounds == rounds {
                    return Ok(true);
                }
            }
        })
    }

    /// Gives out the rounds of a new schedule, and returns whether every job could prepare their cells.
    fn sample_rounds(
        &mut self,
        stage: &Stage,
        jobs: &mut Jobs,
        costs: &BTreeMap<usize, ConnectionCost>,
        crashed: &mut InFlight,
    ) -> Result<bool, Stopped> {
        let mut schedule = Schedule::new(self.run, stage, costs, jobs.tasks.len());
        loop {
            if !jobs.idle.is_empty()
                && let Some((_, batches)) = schedule.next_round(self.run, stage.clock.elapsed())
            {
                self.show_sampling(stage, schedule.left(stage.clock.elapsed()) + stage.later, batches[0].cell);
                if !self.assign(jobs, Vec::from_iter(batches.iter().map(|batch| batch.cell)), batches)? {
                    return Ok(false);
                }
                continue;
            }
            if !jobs.is_busy() {
                return Ok(true);
            }
            let Done { prepared, taken, .. } = self.wait_for(jobs, crashed)?;
            for (cell, prepared) in prepared {
                if self.record_prepared(cell, prepared)?.is_none() {
                    return Ok(false);
                }
            }
            // Rounds are numbered as they end, so that each cell's are stored in order.
            let round = self.run.rounds;
            for (batch, taken) in taken {
                schedule.done(batch.cell, batch.count, &taken.samples);
                self.record_batch(stage, batch.cell, round, taken)?;
            }
        }
    }

    /// Has an idle job take the batches, once it has prepared those of `cells` that are new to it. Returns whether
    /// those could be set up.
    fn assign(
        &mut self,
        jobs: &mut Jobs,
        cells: impl IntoIterator<Item = usize>,
        batches: Vec<Batch>,
    ) -> Result<bool, Stopped> {
        let (job, mut setups) = (*jobs.idle.last().expect("a job is idle"), Vec::new());
        for cell in cells.into_iter().filter(|&cell| jobs.known[job].insert(cell)) {
            match CellSetup::of(&self.run.header.plan, cell, self.chains) {
                Ok(setup) => setups.push(setup),
                Err(end_status) => return Ok(self.record(Record::Ended { cell, end_status }).map(|()| false)?),
            }
        }
        jobs.idle.pop();
        jobs.tasks[job].send(Task { setups, batches }).expect("a job runs until its sender is dropped");
        Ok(true)
    }

    /// Waits for any job to finish its task. If a worker crashes, `crashed` gets the cell that it was at.
    fn wait_for(&mut self, jobs: &mut Jobs, crashed: &mut InFlight) -> Result<Done, WorkerError> {
        let mut done = receive(&jobs.done, self.interrupt)?.expect("a job does not panic");
        jobs.idle.push(done.job);
        let Some((cell, error)) = done.error.take() else { return Ok(done) };
        crashed.push_back((cell, 0));
        Err(error)
    }
}

#[test]
fn jobs_get_two_cores_each_where_there_are_enough_and_never_share_one() {
    assert_eq!(divide(&[0, 1, 4, 5, 6], 2), [[0, 1], [4, 5]]);
    assert_eq!(divide(&[0, 1, 4, 5, 6], 3), [[0], [1], [4]]);
    assert_eq!(divide(&[2, 3], 8), [[2], [3]]);
    assert!(divide(&[2], 8).is_empty());
}
