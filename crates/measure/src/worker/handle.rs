//! Starts a worker, talks to it, and ends it.

use std::io::{self, BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal::{self, SIGHUP, SIGINT, SIGKILL, SIGTERM};
use pqshake_results::{Counter, Measurement, Plan, Sample};
use tempfile::TempDir;

use super::build::Build;
use super::protocol::{Counting, Order, Reply, Startup, send};
use crate::chains::Chains;
use crate::footprint;
use crate::handshakes::{Batch, Prepared};
use crate::instructions::under_callgrind;
use crate::job::Job;

/// How often a wait for the worker looks for an interrupt.
const INTERRUPT_CHECK_INTERVAL: Duration = Duration::from_millis(100);
/// How long a worker whose pipe has closed may take to end.
const GRACE: Duration = Duration::from_secs(5);

/// Set to end the run at once, as Ctrl-C does.
pub type Interrupt = Arc<AtomicBool>;

/// Why a worker gave no reply.
#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    /// The process could not be started.
    #[error("cannot start a worker process: {}", crate::environment::with_remedy(.0))]
    Start(#[from] io::Error),
    /// It crashed, in the way that the text says.
    #[error("the worker process ended unexpectedly ({0})")]
    Crashed(String),
    /// It got SIGKILL.
    #[error("the worker process was killed, as by a job's limit or a lack of memory")]
    Killed,
    /// Its counter of instructions failed, for this reason. That says nothing of the code that it counted.
    #[error("cannot count instructions: {0}")]
    Counter(String),
    /// The user or the system asked the run to end.
    #[error("interrupted")]
    Interrupted,
}

/// What a worker does.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Measure,
    Count,
}

/// A running worker process. Dropping this ends it.
pub(crate) struct Worker {
    process: Child,
    orders: ChildStdin,
    replies: Receiver<Reply>,
    interrupt: Interrupt,
    /// The folder of Callgrind's dumps, if it runs under that.
    dumps: Option<TempDir>,
}

impl Worker {
    /// Starts a worker on pqshake's own libraries for these cells of the plan. They must all be on emulated paths, or none.
    pub fn start(plan: &Plan, cells: &[usize], interrupt: &Interrupt) -> Result<Self, WorkerError> {
        Self::start_as(Role::Measure, &Build::default(), plan, cells, interrupt)
    }

    pub(super) fn start_as(
        role: Role,
        build: &Build,
        plan: &Plan,
        cells: &[usize],
        interrupt: &Interrupt,
    ) -> Result<Self, WorkerError> {
        let counts = role == Role::Count;
        let dumps = (counts && plan.counter == Some(Counter::Callgrind)).then(TempDir::new).transpose()?;
        let program = std::env::current_exe()?;
        let mut command =
            dumps.as_ref().map_or_else(|| Command::new(&program), |dumps| under_callgrind(&program, dumps.path()));
        let _library =
            if plan.measurement == Measurement::Memory { Some(footprint::preload(&mut command)?) } else { None };
        // In a group of its own, it does not get the terminal's Ctrl-C, which would look like a crash.
        let mut process =
            command.arg(super::COMMAND).stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).spawn()?;
        let (orders, output) = process.stdin.take().zip(process.stdout.take()).expect("both are pipes");
        let (sender, replies) = channel();
        let mut worker = Self { process, orders, replies, interrupt: interrupt.clone(), dumps };
        std::thread::Builder::new().name("replies".into()).spawn(move || {
            let mut replies = BufReader::new(output).lines().map_while(|line| serde_json::from_str(&line.ok()?).ok());
            replies.all(|reply| sender.send(reply).is_ok())
        })?;

        let max_mtu = cells.iter().filter_map(|&index| Some(plan.cells[index].cell.network.path()?.mtu_bytes)).max();
        let (providers, algorithms) = (plan.providers.clone(), plan.algorithms.clone());
        let (measurement, starts_servers) =
            (plan.measurement.clone(), plan.cells.iter().any(|planned| planned.cell.target().is_none()));
        let startup = Startup {
            measurement,
            starts_servers,
            max_mtu,
            overlap: plan.overlap,
            seed: plan.seed,
            providers,
            only_provider: build.provider.clone(),
            algorithms,
            libssl: build.libssl.as_ref().map(|libssl| libssl.build.folder.clone()),
            counting: counts.then(|| Counting { dumps: worker.dumps.as_ref().map(|dumps| dumps.path().into()) }),
        };
        send(&mut worker.orders, &startup).map_err(|_| worker.crashed())?;
        Ok(worker)
    }

    /// Makes the cell's chains, and has the worker try it.
    pub fn prepare(&mut self, plan: &Plan, index: usize, chains: &mut Chains) -> Result<Prepared, WorkerError> {
        Job::of(plan, index, chains).map_or_else(|status| Ok(status.into()), |job| self.try_out(job))
    }

    /// Has the worker take a batch, and waits for all of its samples. No other batch may be in flight.
    pub fn sample(&mut self, batch: Batch) -> Result<Vec<Sample>, WorkerError> {
        self.send(&Order::Sample(batch))?;
        let mut all = Vec::new();
        while let Reply::Done(samples) = self.receive()? {
            all.extend(samples);
        }
        Ok(all)
    }

    /// Has the worker set a cell up, and try it.
    pub fn try_out(&mut self, job: Job) -> Result<Prepared, WorkerError> {
        self.send(&Order::Prepare(Box::new(job)))?;
        match self.receive()? {
            Reply::Prepared(prepared) => Ok(prepared),
            _ => unreachable!("nothing else is in flight while a cell is prepared"),
        }
    }

    /// Sends an order, without waiting for its reply.
    pub fn send(&mut self, order: &Order) -> Result<(), WorkerError> {
        send(&mut self.orders, order).map_err(|_| self.crashed())
    }

    /// Waits for the next reply.
    pub fn receive(&mut self) -> Result<Reply, WorkerError> {
        receive(&self.replies, &self.interrupt)?.ok_or_else(|| self.crashed())
    }

    /// Slurm and systemd signal every process of a job, and may begin with the worker. That is no cell's failure.
    fn crashed(&mut self) -> WorkerError {
        let Some(status) = self.status() else { return WorkerError::Crashed("it broke off its replies".into()) };
        match status.signal().and_then(|number| Signal::try_from(number).ok()) {
            Some(SIGHUP | SIGINT | SIGTERM) => WorkerError::Interrupted,
            Some(SIGKILL) => WorkerError::Killed,
            _ => WorkerError::Crashed(status.to_string()),
        }
    }

    /// Waits a little for the worker to end; `None` if it does not.
    fn status(&mut self) -> Option<ExitStatus> {
        let began = Instant::now();
        while matches!(self.process.try_wait(), Ok(None)) && began.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.process.try_wait().ok()?
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Waits for the next message, unless the run is interrupted; `None` if its sender is gone.
pub(crate) fn receive<T>(messages: &Receiver<T>, interrupt: &Interrupt) -> Result<Option<T>, WorkerError> {
    while !interrupt.load(Ordering::Relaxed) {
        match messages.recv_timeout(INTERRUPT_CHECK_INTERVAL) {
            Err(RecvTimeoutError::Timeout) => {}
            received => return Ok(received.ok()),
        }
    }
    Err(WorkerError::Interrupted)
}
