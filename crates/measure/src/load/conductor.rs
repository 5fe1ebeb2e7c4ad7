//! Takes cells through the stretches of a load test. What a cell still needs follows from its slices, so a run
//! can be resumed.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use pqshake_catalogue::Catalogue;
use pqshake_link::{End, Link};
use pqshake_results::stats::MIN_ROUNDS;
use pqshake_results::summary::Slices;
use pqshake_results::{Cause, Cell, Ending, LoadSpec, Pace, Peer, Portion, Record, Side, Slice, Stretch};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::burst::{Burst, Tell};
use super::cores::Cores;
use super::search;
use super::subject::{Site, Subject};
use crate::worker::{Hello, Job, Reply};

/// The length of each other stretch, as a share of the main one's.
const UNLOADED: f64 = 1.0 / 6.0;
const SEVENTY_PERCENT: f64 = 0.5;
const SEARCH_STEP: f64 = 1.0 / 3.0;
const USUAL_SEARCH_STEPS: f64 = 8.0;

const LEAST_RAMP_S: f64 = 0.03;
const MOST_SLICES: usize = 20;
/// A server that is not watched gets this many connections from each thread.
const CONNECTIONS_A_THREAD: usize = 32;
/// A watched one gets this many for each core beyond those on their way, so that it never waits for the client,
/// but work for no less and no more than these times.
const BACKLOG: f64 = 12.0;
const BACKLOG_MS: [f64; 2] = [6.0, 50.0];
const MOST_CONNECTIONS: f64 = 4000.0;

#[derive(Serialize, Deserialize)]
pub(crate) struct Assignment {
    /// Each with its baseline's index, and the slices that it already has.
    pub cells: Vec<(Job, Option<usize>, Vec<Slice>)>,
    pub first_round: u32,
}

struct Loaded {
    job: Job,
    baseline: Option<usize>,
    slices: Vec<Slice>,
    subject: Subject,
    /// Until it is recorded, which for a target is when it has shown its chain.
    peer: Option<Peer>,
    has_ended: bool,
}

struct Conductor<'a> {
    spec: &'a LoadSpec,
    algorithms: &'a Catalogue,
    next_round: u32,
    random: ChaCha8Rng,
    tell: Tell<'a>,
}

/// Somebody else's server gets no more than the load that was asked for.
fn is_exact(spec: &LoadSpec, cell: &Cell) -> bool {
    cell.target().is_some() && spec.pace.is_some()
}

pub(crate) fn expected(spec: &LoadSpec, cell: &Cell) -> Duration {
    let others = match spec.pace {
        _ if is_exact(spec, cell) => 0.0,
        Some(Pace::Rate(_)) => UNLOADED,
        _ => UNLOADED + SEVENTY_PERCENT,
    };
    let search = spec.objective.map_or(0.0, |_| USUAL_SEARCH_STEPS * SEARCH_STEP);
    Duration::from_secs_f64(spec.duration_s * (1.0 + others + search))
}

/// The process must have only one thread so far. `receive` may start others.
pub(crate) fn conduct(
    hello: &Hello,
    spec: &LoadSpec,
    algorithms: &Catalogue,
    receive: impl FnOnce() -> io::Result<Assignment>,
    tell: Tell,
) -> io::Result<()> {
    let cores = Cores::divide(spec, hello.starts_servers);
    let link = hello.link();
    link.iter().try_for_each(|link: &Arc<Link>| link.join(End::Client)).map_err(io::Error::other)?;
    let Assignment { cells: assigned, first_round } = receive()?;

    let (site, mut cells) = (Site { spec, cores, link, providers: &hello.providers, algorithms }, Vec::new());
    for (job, baseline, slices) in assigned {
        tell(Reply::Live(format!("preparing {} {}", job.cell.kex, job.cell.sig)))?;
        match site.prepare(&job) {
            Ok((subject, peer)) => {
                cells.push(Loaded { job, baseline, slices, subject, peer: Some(peer), has_ended: false })
            }
            Err(ending) => tell(Reply::Record(Record::Ended { cell: job.index, ending }))?,
        }
    }
    let random = ChaCha8Rng::seed_from_u64(hello.seed ^ u64::from(first_round));
    let mut conductor = Conductor { spec, algorithms, next_round: first_round, random, tell };
    for cell in cells.iter_mut().filter(|cell| !is_exact(spec, &cell.job.cell) && cell.bursts(Stretch::Unloaded) == 0) {
        conductor.alone(cell, Stretch::Unloaded, Pace::Connections(1), UNLOADED)?;
    }
    conductor.main(&mut cells)?;
    cells.iter_mut().try_for_each(|cell| conductor.below_capacity(cell))
}

impl Conductor<'_> {
    /// Cells take turns, so that drift hits all alike. One that is alone gets its load in one piece.
    fn main(&mut self, cells: &mut [Loaded]) -> io::Result<()> {
        if let [cell] = cells {
            let is_due = cell.bursts(Stretch::Main) == 0;
            return if is_due { self.alone(cell, Stretch::Main, cell.main_pace(self.spec), 1.0) } else { Ok(()) };
        }
        for turn in 0..MIN_ROUNDS {
            let is_due = |cell: &Loaded| !cell.has_ended && cell.bursts(Stretch::Main) <= turn;
            let leads = |index| cells.iter().any(|cell| is_due(cell) && cell.baseline == Some(index));
            let mut order: Vec<_> =
                (0..cells.len()).filter(|&at| is_due(&cells[at]) || leads(cells[at].job.index)).collect();
            order.shuffle(&mut self.random);
            for at in order {
                let pace = cells[at].main_pace(self.spec);
                self.burst(&mut cells[at], Stretch::Main, pace, self.spec.duration_s / MIN_ROUNDS as f64, 1)?;
            }
            self.next_round += 1;
        }
        Ok(())
    }

    fn below_capacity(&mut self, cell: &mut Loaded) -> io::Result<()> {
        let main = Slices::of(&cell.slices, Stretch::Main);
        let Some(capacity) = main.rate().filter(|_| main.offered().is_none()) else { return Ok(()) };
        if !is_exact(self.spec, &cell.job.cell) && cell.bursts(Stretch::SeventyPercent) == 0 {
            self.alone(cell, Stretch::SeventyPercent, Pace::Rate(0.7 * capacity), SEVENTY_PERCENT)?;
        }
        while let Some(objective) = self.spec.objective.filter(|_| !cell.has_ended) {
            let point = |step| Slices::of(&cell.slices, Stretch::Search(step)).point(objective);
            let tried: Vec<_> =
                (0..).map_while(point).map(|point| (point.offered_per_s, point.meets_objective)).collect();
            let Some(rate) = search::next_rate(capacity, &tried) else { break };
            self.alone(cell, Stretch::Search(tried.len() as u32), Pace::Rate(rate), SEARCH_STEP)?;
        }
        Ok(())
    }

    /// A whole stretch in one burst.
    fn alone(&mut self, cell: &mut Loaded, stretch: Stretch, pace: Pace, share: f64) -> io::Result<()> {
        let length_s = share * self.spec.duration_s;
        let slices = ((2.0 * length_s) as usize).clamp(MIN_ROUNDS, MOST_SLICES) as u32;
        self.burst(cell, stretch, pace, length_s, slices)?;
        self.next_round += slices;
        Ok(())
    }

    fn burst(&mut self, cell: &mut Loaded, stretch: Stretch, pace: Pace, length_s: f64, slices: u32) -> io::Result<()> {
        if cell.has_ended {
            return Ok(());
        }
        let (ramp_s, length_s) = cell.timing(stretch, pace, length_s);
        let (ramp, length) = (Duration::from_secs_f64(ramp_s), Duration::from_secs_f64(length_s));
        let (rounds, seed) = (self.next_round..self.next_round + slices, self.random.next_u64());
        let taken = Burst { stretch, pace, ramp, length, rounds, seed }.run(&cell.subject, self.tell)?;

        let (index, tally) = (cell.job.index, Slices(taken.iter().collect()).tally());
        let with = |cause| tally.failures.iter().find(|failure| failure.cause == cause);
        let shown = match cell.job.cell.target() {
            Some(_) => cell.subject.destination.peer(&cell.job.cell.sig, self.algorithms),
            None => Some(Ok(Peer::default())),
        };
        let mut ending = cell.subject.started.as_mut().and_then(|started| started.ending());
        ending = ending.or(with(Cause::StackLimit).map(|failure| Ending::unsupported(&failure.detail)));
        match shown {
            Some(Err(wrong)) => ending = Some(wrong),
            Some(Ok(Peer { presented, .. })) if let Some(peer) = cell.peer.take() => {
                (self.tell)(Reply::Record(Record::Peer { cell: index, peer: Box::new(Peer { presented, ..peer }) }))?;
            }
            _ => {}
        }
        let went_silent = taken.iter().rev().filter(|slice| slice.portion != Portion::Drain).take(1).all(|last| {
            last.tally.successes() == 0 && last.tally.failed() > 0 && !matches!(stretch, Stretch::Search(_))
        });
        cell.has_ended = ending.is_some() || with(Cause::Mismatch).is_some() || tally.successes() == 0 || went_silent;
        cell.slices.extend(taken);
        ending.map_or(Ok(()), |ending| (self.tell)(Reply::Record(Record::Ended { cell: index, ending })))
    }
}

impl Loaded {
    fn bursts(&self, stretch: Stretch) -> usize {
        Slices::of(&self.slices, stretch).0.iter().filter(|slice| slice.portion == Portion::Drain).count()
    }

    /// The length of a connection with no others about, and the server's CPU time for it.
    fn unloaded_ms(&self) -> (Option<f64>, Option<f64>) {
        let unloaded = Slices::of(&self.slices, Stretch::Unloaded);
        let tally = unloaded.tally();
        let length = tally.last_byte_ns.percentile(0.5).or(tally.handshake_ns.percentile(0.5).map(|ms| 1.5 * ms));
        (length, unloaded.cpu_us(Side::Server).map(|us| us / 1e3).filter(|&ms| ms > 0.0))
    }

    fn main_pace(&self, spec: &LoadSpec) -> Pace {
        let enough = match self.unloaded_ms() {
            (Some(length), Some(cpu)) => {
                let a_core = (2.0 * length + (BACKLOG * cpu).clamp(BACKLOG_MS[0], BACKLOG_MS[1])) / cpu;
                (a_core * self.subject.cores.server as f64).ceil().min(MOST_CONNECTIONS) as u32
            }
            _ => (CONNECTIONS_A_THREAD * self.subject.threads) as u32,
        };
        spec.pace.unwrap_or(Pace::Connections(enough))
    }

    /// The ramp, and the length with that. A slow cell gets longer than was asked, to have a steady part at all.
    fn timing(&self, stretch: Stretch, pace: Pace, length_s: f64) -> (f64, f64) {
        match self.unloaded_ms() {
            (Some(connection), cpu) => {
                let open = if let Pace::Connections(count) = pace { f64::from(count) } else { 1.0 };
                let queue = cpu.map_or(0.0, |cpu| open * cpu / self.subject.cores.server as f64);
                let ramp_s = LEAST_RAMP_S.max(queue.max(2.0 * connection) / 1e3);
                (ramp_s, length_s.max(4.0 * ramp_s))
            }
            (None, _) => {
                let rtt_s = self.job.cell.network.path().map_or(0.0, |path| path.rtt_ms / 1e3);
                let least_s = if stretch == Stretch::Unloaded { 20.0 * rtt_s } else { 0.0 };
                ((length_s / 10.0).min(1.0), length_s.max(least_s))
            }
        }
    }
}
