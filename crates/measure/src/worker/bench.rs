//! The cells that a worker has prepared, and the means to connect them.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pqshake_catalogue::Catalogue;
use pqshake_link::Link;
use pqshake_results::{Cause, ChainSpec, EndStatus, Explanation, Footprint, Handshake, Network, Sample, Sides};
use pqshake_tls::KeyLog;
use pqshake_tls::pki::Chain;

use super::protocol::{Batch, Explained, Job, Prepared};
use super::targets::Visited;
use crate::connection::memory::Memory;
use crate::connection::{Keep, Materials, Setup};
use crate::explain::timeline;
use crate::footprint;
use crate::pace::Load;
use crate::sockets::{Dial, Ended, Path, Sockets, path_seeds};
use crate::transcript::Transcript;
use crate::trial::{self, Rehearsal};

/// The default time limit is this, or a multiple of the expected time if that is more.
const MIN_TIMEOUT: Duration = Duration::from_secs(10);
const TIMEOUT_MULTIPLE: u32 = 20;

/// A connection up to this long is visibly slowed by the caches that another cell left behind, so its
/// batches begin with an untimed one.
const LEAD_IN_UP_TO: Duration = Duration::from_millis(5);

/// Overlapping connections need a ticket each, and each ticket a full handshake. With slow signatures
/// this limit leaves fewer, and sampling only takes longer.
const MAX_STOCKING: Duration = Duration::from_secs(1);

pub(super) struct Bench {
    pub sockets: Sockets,
    memory: Memory,
    /// The error says why there is none.
    link: Result<Arc<Link>, String>,
    seed: u64,
    algorithms: Arc<Catalogue>,
    /// Each job brings a copy, and one is kept.
    chains: HashMap<ChainSpec, Arc<Chain>>,
    /// By the TLS settings of their cells.
    rehearsals: HashMap<String, Result<Rehearsal, EndStatus>>,
    cells: HashMap<usize, Ready>,
    targets: HashMap<usize, Visited>,
}

struct Ready {
    materials: Materials,
    setup: Arc<Setup>,
    path: Option<Path>,
    load: Load,
    timeout: Duration,
}

impl Bench {
    pub fn start(link: Result<Arc<Link>, String>, seed: u64, algorithms: Arc<Catalogue>) -> io::Result<Self> {
        let sockets = Sockets::start(link.clone().ok())?;
        Ok(Self {
            sockets,
            memory: Memory::default(),
            link,
            seed,
            algorithms,
            chains: HashMap::new(),
            rehearsals: HashMap::new(),
            cells: HashMap::new(),
            targets: HashMap::new(),
        })
    }

    pub fn prepare(&mut self, job: Job) -> Prepared {
        let cell = &job.cell;
        if let Some(target) = cell.target() {
            return Visited::prepare(&job, target, &self.algorithms).map_or_else(Prepared::from, |(visited, peer)| {
                let load = Ok(visited.load);
                self.targets.insert(job.index, visited);
                Prepared { trial: None, peer: Some(Box::new(peer)), load }
            });
        }
        let settings = format!(
            "{:?}",
            (
                &cell.kex,
                &cell.stacks,
                &cell.implementation,
                &cell.chain,
                &cell.client_chain,
                (cell.handshake, cell.http, cell.validation),
                cell.offer,
                cell.cipher
            )
        );
        let mut keep = |(spec, chain): (&ChainSpec, _)| self.chains.entry(spec.clone()).or_insert(chain).clone();
        let materials = Materials {
            chain: keep((&cell.chain, job.chain.expect("only a target lacks one"))),
            client_chain: cell.client_chain.as_ref().zip(job.client_chain).map(keep),
            algorithms: self.algorithms.clone(),
            cell: job.cell,
            kex: job.kex,
        };
        let rehearsal =
            match self.rehearsals.entry(settings).or_insert_with(|| Rehearsal::new(&materials, &mut self.memory)) {
                Ok(rehearsal) => rehearsal,
                Err(ending) => return ending.clone().into(),
            };

        let trial = trial::describe(&rehearsal.transcript, &materials, &rehearsal.setup);
        let load = Load::of(&materials.cell, rehearsal.cpu, trial.bytes().total(), trial.predicted.round_trips);
        let timeout = job.timeout_s.map_or(
            MIN_TIMEOUT.max(Duration::from_secs((load.handshake * TIMEOUT_MULTIPLE).as_secs())),
            Duration::from_secs_f64,
        );
        let (setup, transport) = match rehearsal.setup.for_cell(&materials) {
            Ok(setup) => (Arc::new(setup), materials.cell.transport),
            Err(error) => return trial::refusal(error).into(),
        };
        let emulate = |spec| {
            Path::new(self.link.as_ref().map_err(EndStatus::unsupported)?, spec, transport)
                .map_err(EndStatus::unsupported)
        };
        let load = materials.cell.network.path().map(emulate).transpose().and_then(|path| {
            let (start, tickets) = (Instant::now(), if path.is_some() { load.most_open() } else { 1 });
            let mut counts = (1..=tickets).take_while(|_| start.elapsed() < MAX_STOCKING);
            counts.try_for_each(|count| trial::stock(&setup, count, &mut self.memory))?;
            self.cells.insert(job.index, Ready { materials, setup, path, load, timeout });
            Ok(load)
        });
        Prepared { trial: Some(Box::new(trial)), peer: None, load }
    }

    pub fn load(&self, cell: usize) -> Load {
        self.targets.get(&cell).map_or_else(|| self.cells[&cell].load, |target| target.load)
    }

    pub fn lacks_a_ticket(&self, cell: usize) -> bool {
        self.cells[&cell].setup.has_fewer_tickets_than(1)
    }

    /// Replaces a ticket that was lost with a failed connection. Should that fail, so will the next sample.
    fn restock(&mut self, cell: usize) {
        let _ = self.memory.prime(&self.cells[&cell].setup, 1);
    }

    /// Starts a cell's `attempt`th connection over sockets.
    pub fn dial(&mut self, cell: usize, attempt: u64, id: u64) {
        self.restock(cell);
        let prepared = &self.cells[&cell];
        let path = prepared.path.as_ref().map(|path| (path, path_seeds(self.seed, cell, attempt)));
        let keep = if path.is_some() { Keep::Writes } else { Keep::Counts };
        self.sockets.dial(&Dial { id, setup: &prepared.setup, path, timeout: prepared.timeout, keep });
    }

    /// Stops at a time-out, so that those cannot add up unseen. A lead-in counts neither as a success nor as a failure.
    pub fn one_by_one(&mut self, batch: Batch) -> io::Result<Vec<Sample>> {
        // A target may treat every nth connection alike, as a load balancer does, and lead-ins would hide those or
        // meet only them.
        let is_short = self.cells.get(&batch.cell).is_some_and(|own| own.load.connection <= LEAD_IN_UP_TO);
        let lead_ins = u64::from(is_short);
        let mut samples = Vec::with_capacity(batch.count as usize);
        for turn in 0..lead_ins + batch.count {
            let sample = if let Some(target) = self.targets.get(&batch.cell) {
                target.sample()
            } else if self.cells[&batch.cell].materials.cell.network == Network::Memory {
                self.restock(batch.cell);
                let prepared = &self.cells[&batch.cell];
                let mut attempt = self.memory.connect(&prepared.setup, Keep::Counts);
                attempt.enforce(prepared.timeout);
                attempt.sample()
            } else {
                self.dial(batch.cell, 0, 0);
                self.next_to_end()?.sample()
            };
            if turn < lead_ins {
                continue;
            }
            let has_timed_out = sample.failure.as_ref().is_some_and(|failure| failure.cause == Cause::Timeout);
            samples.push(sample);
            if has_timed_out {
                break;
            }
        }
        Ok(samples)
    }

    pub fn weigh(&mut self, cell: usize) -> Result<Sides<Footprint>, EndStatus> {
        footprint::weigh(&self.cells[&cell].setup, &mut self.memory)
    }

    fn next_to_end(&mut self) -> io::Result<Ended> {
        loop {
            if let Some(ended) = self.sockets.turn(None)?.pop() {
                return Ok(ended);
            }
        }
    }

    /// Makes one connection on the cell's emulated path, and keeps all that can be known about it.
    pub fn explain(&mut self, cell: usize, capture: bool) -> Result<Box<Explained>, EndStatus> {
        let Ready { materials, path, timeout, .. } = &self.cells[&cell];
        let (materials, key_log) = (materials.clone(), KeyLog::default());
        let setup = trial::primed(&materials, Some(&key_log), &mut self.memory)?;
        key_log.take();
        // On TCP, early data stands between the messages, and only a handshake without it can be dissected.
        let is_mixed = materials.cell.handshake == Handshake::Early && !setup.is_quic();
        let warm_up = self
            .memory
            .connect(&if is_mixed { Arc::new(setup.without_requests()) } else { setup.clone() }, Keep::Bytes);
        let rehearsed = Transcript::of(&warm_up, &materials, key_log.take().as_str());

        let path = path.as_ref().map(|path| (path, path_seeds(self.seed, cell, 0)));
        self.sockets.dial(&Dial { id: 0, setup: &setup, path, timeout: *timeout, keep: Keep::Bytes });
        let ended = self.next_to_end().map_err(EndStatus::failed)?;
        let key_log = key_log.take();
        // A connection that did not complete cannot be dissected, but would have sent the same.
        let complete = ended.attempt.outcomes.server.handshake_at.is_some();
        let transcript =
            if complete && !is_mixed { Transcript::of(&ended.attempt, &materials, &key_log) } else { rehearsed };
        let trial = trial::describe(&transcript.map_err(EndStatus::failed)?, &materials, &setup);

        let pcapng = ended.trace.as_ref().filter(|_| capture).map(|trace| pqshake_link::pcapng(trace, &key_log));
        let pcapng = pcapng.transpose().map_err(EndStatus::failed)?.unwrap_or_default();
        let flights = timeline::flights(&ended, &trial, materials.cell.transport);
        let explanation =
            Explanation { cell: materials.cell, trial, sample: Some(ended.sample()), flights, no_timeline: None };
        Ok(Box::new(Explained { explanation, pcapng }))
    }
}
