//! Prepares the cells of a worker, and makes their connections.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pqshake_catalogue::{Catalogue, Ech};
use pqshake_link::Link;
use pqshake_net::{MemoryLink, Recording};
use pqshake_results::{Cause, Cell, ChainSpec, EndStatus, Explanation, Handshake, Network, Peer, Sample, Trial};
use pqshake_tls::pki::Chain;
use pqshake_tls::{KeyLog, dissect};
use serde::{Deserialize, Serialize};

use super::endpoints::{Endpoints, Fixture};
use super::sample::sample;
use super::sockets::{Dial, Finished, Sockets};
use super::target::PreparedTarget;
use super::timeline;
use super::transcript::Transcript;
use super::trial::{self, WarmUp};
use crate::cost::ConnectionCost;
use crate::job::Job;
use crate::path::{Path, path_seeds};
use crate::tls_settings::refusal;

/// The default time limit is this, or a multiple of the expected time if that is more.
const MIN_TIMEOUT: Duration = Duration::from_secs(10);
const TIMEOUT_MULTIPLE: u32 = 20;

/// A connection up to this long is visibly slowed by the caches that another cell left behind, so each of its
/// batches begins with an untimed warm-up connection.
const WARM_UP_UP_TO: Duration = Duration::from_millis(5);

/// Overlapping connections need a ticket each, and each ticket a full handshake. With slow signatures
/// this limit leaves fewer, and sampling only takes longer.
const MAX_TIME_FOR_TICKETS: Duration = Duration::from_secs(1);

/// What preparing a cell has shown.
#[derive(Serialize, Deserialize)]
pub(crate) struct Prepared {
    /// The trial handshake. A cell whose path cannot be emulated still has one. A target has a `peer` instead.
    pub trial: Option<Box<Trial>>,
    pub peer: Option<Box<Peer>>,
    /// What one connection costs, or why the cell cannot be sampled.
    pub cost: Result<ConnectionCost, EndStatus>,
}

impl From<EndStatus> for Prepared {
    fn from(status: EndStatus) -> Self {
        Self { trial: None, peer: None, cost: Err(status) }
    }
}

/// Some consecutive attempts of one cell.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Batch {
    pub cell: usize,
    /// How many attempts the cell has had before these. With the seed, it fixes each one's losses and delays.
    pub earlier: u64,
    pub count: u64,
}

/// One connection in full detail.
#[derive(Serialize, Deserialize)]
pub struct Explained {
    /// Its messages and its packets.
    pub explanation: Explanation,
    /// Its packet capture. It is empty unless one was asked for and the path is emulated.
    #[serde(with = "hex")]
    pub pcapng: Vec<u8>,
}

/// The cells that a worker has prepared, and the means to connect them.
pub(crate) struct CellRunner {
    pub sockets: Sockets,
    memory: MemoryLink,
    /// The emulated link, or why there is none.
    link: Result<Arc<Link>, String>,
    seed: u64,
    algorithms: Arc<Catalogue>,
    /// Each job brings a copy of its chains, and one copy is kept.
    chains: HashMap<ChainSpec, Arc<Chain>>,
    /// Cells that differ only in their network and requests share a warm-up.
    warm_ups: HashMap<Cell, Result<WarmUp, EndStatus>>,
    cells: HashMap<usize, PreparedCell>,
    targets: HashMap<usize, PreparedTarget>,
}

struct PreparedCell {
    fixture: Fixture,
    endpoints: Endpoints,
    path: Option<Path>,
    cost: ConnectionCost,
    timeout: Duration,
}

impl CellRunner {
    /// Starts the server's thread. `link` is the emulated link, or why there is none.
    pub fn start(link: Result<Arc<Link>, String>, seed: u64, algorithms: Arc<Catalogue>) -> io::Result<Self> {
        let sockets = Sockets::start(link.clone().ok())?;
        let (memory, chains, warm_ups, cells, targets) = Default::default();
        Ok(Self { sockets, memory, link, seed, algorithms, chains, warm_ups, cells, targets })
    }

    /// Sets a cell up, and makes its trial handshake.
    pub fn prepare(&mut self, job: Job) -> Prepared {
        let cell = &job.cell;
        if let Some(target) = cell.target() {
            return PreparedTarget::new(&job, target, &self.algorithms).map_or_else(
                Prepared::from,
                |(target, peer)| {
                    let cost = Ok(target.cost);
                    self.targets.insert(job.index, target);
                    Prepared { trial: None, peer: Some(Box::new(peer)), cost }
                },
            );
        }
        let mut keep = |(spec, chain): (&ChainSpec, _)| self.chains.entry(spec.clone()).or_insert(chain).clone();
        let fixture = Fixture {
            chain: keep((&cell.chain, job.chain.expect("only a target lacks one"))),
            client_chain: cell.client_chain.as_ref().zip(job.client_chain).map(keep),
            algorithms: self.algorithms.clone(),
            cell: job.cell,
            kex: job.kex,
            ech_key: job.ech_key,
            request: job.request.into(),
        };
        let warm_up = self.warm_ups.entry(fixture.cell.handshake_key());
        let warm_up = match warm_up.or_insert_with(|| WarmUp::new(&fixture, &mut self.memory)) {
            Ok(warm_up) => warm_up,
            Err(status) => return status.clone().into(),
        };

        let trial = trial::describe(&warm_up.transcript, &fixture, &warm_up.endpoints);
        let cost = ConnectionCost::of(&fixture.cell, warm_up.cpu, trial.bytes().total(), trial.predicted.round_trips);
        let timeout = job.timeout_s.map_or(
            MIN_TIMEOUT.max(Duration::from_secs((cost.handshake * TIMEOUT_MULTIPLE).as_secs())),
            Duration::from_secs_f64,
        );
        let endpoints = match warm_up.endpoints.for_cell(&fixture) {
            Ok(endpoints) => endpoints,
            Err(error) => return refusal(error).into(),
        };
        let cost = Path::of(&fixture.cell, &self.link).and_then(|path| {
            let (start, tickets) = (Instant::now(), if path.is_some() { cost.max_open() } else { 1 });
            for count in (1..=tickets).take_while(|_| start.elapsed() < MAX_TIME_FOR_TICKETS) {
                trial::collect_credentials(&endpoints, count, &mut self.memory)?;
            }
            self.cells.insert(job.index, PreparedCell { fixture, endpoints, path, cost, timeout });
            Ok(cost)
        });
        Prepared { trial: Some(Box::new(trial)), peer: None, cost }
    }

    /// What one connection of a prepared cell costs.
    pub fn cost(&self, cell: usize) -> ConnectionCost {
        self.targets.get(&cell).map_or_else(|| self.cells[&cell].cost, |target| target.cost)
    }

    /// The client and the server of a prepared cell that is not a target.
    pub fn endpoints(&self, cell: usize) -> &Endpoints {
        &self.cells[&cell].endpoints
    }

    /// Replaces a ticket that was lost with a failed connection. Should that fail, so will the next sample.
    fn replace_lost_ticket(&mut self, cell: usize) {
        let _ = self.cells[&cell].endpoints.collect_credentials(1, &mut self.memory);
    }

    /// Starts a cell's `attempt`th connection over sockets. `number` comes back when it has ended.
    pub fn dial(&mut self, cell: usize, attempt: u64, number: u64) {
        self.replace_lost_ticket(cell);
        let PreparedCell { endpoints, path, timeout, .. } = &self.cells[&cell];
        let path = path.as_ref().map(|path| (path, path_seeds(self.seed, cell, attempt)));
        let recording = if path.is_some() { Recording::Writes } else { Recording::CpuTime };
        self.sockets.dial(&Dial { number, endpoints, path, timeout: *timeout, recording });
    }

    /// Makes a batch's connections one after another. It stops at a timeout, so that those cannot add up unseen.
    pub fn sample_sequentially(&mut self, batch: Batch) -> io::Result<Vec<Sample>> {
        // A target gets no warm-up. It may treat every nth connection alike, as a load balancer does, and warm-ups would
        // hide those or meet only them.
        if self.cells.get(&batch.cell).is_some_and(|cell| cell.cost.connection <= WARM_UP_UP_TO) {
            self.sample_once(batch.cell)?;
        }
        let mut samples = Vec::with_capacity(batch.count as usize);
        for _ in 0..batch.count {
            let sample = self.sample_once(batch.cell)?;
            let has_timed_out = sample.failure.as_ref().is_some_and(|failure| failure.cause == Cause::Timeout);
            samples.push(sample);
            if has_timed_out {
                break;
            }
        }
        Ok(samples)
    }

    fn sample_once(&mut self, cell: usize) -> io::Result<Sample> {
        if let Some(target) = self.targets.get(&cell) {
            return Ok(target.sample());
        }
        if self.cells[&cell].fixture.cell.network != Network::Memory {
            self.dial(cell, 0, 0);
            return Ok(self.next_to_finish()?.sample());
        }
        self.replace_lost_ticket(cell);
        let prepared = &self.cells[&cell];
        let mut attempt = prepared.endpoints.connect(&mut self.memory, Recording::CpuTime);
        attempt.enforce_timeout(prepared.timeout);
        Ok(sample(&attempt, None))
    }

    fn next_to_finish(&mut self) -> io::Result<Finished> {
        loop {
            if let Some(finished) = self.sockets.turn(None)?.pop() {
                return Ok(finished);
            }
        }
    }

    /// Makes one connection on the cell's emulated path, and keeps all that can be known about it.
    pub fn explain(&mut self, cell: usize, capture: bool) -> Result<Box<Explained>, EndStatus> {
        let PreparedCell { fixture, path, timeout, .. } = &self.cells[&cell];
        let (fixture, key_log) = (fixture.clone(), KeyLog::default());
        let endpoints = &trial::ready_endpoints(&fixture, Some(&key_log), &mut self.memory)?;
        key_log.take();
        // On TCP, early data stands between the messages, and only a handshake without it can be dissected.
        let is_interleaved = fixture.cell.handshake == Handshake::Early && fixture.cell.quic().is_none();
        let in_memory = if is_interleaved { &endpoints.handshake_only(false) } else { endpoints };
        let in_memory = in_memory.connect(&mut self.memory, Recording::Bytes);
        let in_memory = Transcript::of(&in_memory, &fixture, key_log.take().as_str());

        let path = path.as_ref().map(|path| (path, path_seeds(self.seed, cell, 0)));
        self.sockets.dial(&Dial { number: 0, endpoints, path, timeout: *timeout, recording: Recording::Bytes });
        let finished = self.next_to_finish().map_err(EndStatus::failed)?;
        let key_log = key_log.take();
        // A connection that did not complete cannot be dissected, but would have sent the same.
        let can_be_dissected = finished.attempt.outcomes.server.handshake_at.is_some() && !is_interleaved;
        let transcript =
            if can_be_dissected { Transcript::of(&finished.attempt, &fixture, &key_log) } else { in_memory };
        let trial = trial::describe(&transcript.map_err(EndStatus::failed)?, &fixture, endpoints);

        let key_log = match fixture.cell.ech {
            Some(Ech::On) => dissect::with_outer_random(&key_log, &finished.attempt.outcomes.client.meter.recorded),
            _ => key_log,
        };
        let pcapng = finished.trace.as_ref().filter(|_| capture).map(|trace| pqshake_link::pcapng(trace, &key_log));
        let pcapng = pcapng.transpose().map_err(EndStatus::failed)?.unwrap_or_default();
        let flights = timeline::flights(&finished, &trial, fixture.cell.transport);
        let explanation =
            Explanation { cell: fixture.cell, trial, sample: Some(finished.sample()), flights, no_timeline: None };
        Ok(Box::new(Explained { explanation, pcapng }))
    }
}
