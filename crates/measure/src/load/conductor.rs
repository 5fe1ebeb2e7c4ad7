//! Takes cells through the stretches of a load test. What a cell still needs follows from its slices, so a run
//! can be resumed.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use pqshake_analysis::stats::MIN_ROUNDS;
use pqshake_analysis::summary::{Point, TimeSlices};
use pqshake_catalogue::Catalogue;
use pqshake_link::{End, Link};
use pqshake_results::{
    Cause, Cell, ConnectionCounts, EndStatus, LoadModel, LoadPhase, LoadSpec, Peer, RampState, Record, Server, Side,
    TimeSlice,
};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::burst::{Burst, Taken, Tell};
use super::cores::Cores;
use super::search;
use super::subject::{Site, Subject};
use crate::servers::{APACHE_PROCESSES, Started};
use crate::worker::{Hello, Job, Reply};

/// The length of each other stretch, as a share of the main one's.
const UNLOADED: f64 = 1.0 / 6.0;
const CAPACITY: f64 = 1.0 / 3.0;
const SEVENTY_PERCENT: f64 = 0.5;
const SEARCH_STEP: f64 = 1.0 / 3.0;
const USUAL_SEARCH_STEPS: f64 = 8.0;

/// The share of its capacity at which a server's queue stays short.
const SUSTAINABLE: f64 = 0.8;

/// A cell ends once bursts without a success have had this many failures in a row.
const MAX_FAILURES_IN_A_ROW: u64 = 3;

const MIN_RAMP_S: f64 = 0.03;
const MAX_SLICES: usize = 20;
/// Cells that take turns have them this long where they can, since the intervals come from their number.
const TURN_S: f64 = 0.5;
const MAX_TURNS: usize = 60;
/// A server that is not watched gets this many connections from each thread.
const CONNECTIONS_A_THREAD: usize = 32;
/// A watched one gets this many for each core beyond those on their way, so that it never waits for the client,
/// but work for no less and no more than these times.
const BACKLOG: f64 = 12.0;
const BACKLOG_MS: [f64; 2] = [6.0, 50.0];
const MAX_CONNECTIONS: f64 = 4000.0;

#[derive(Serialize, Deserialize)]
pub(crate) struct Assignment {
    /// Each with its baseline's index, and the slices that it already has.
    pub cells: Vec<(Job, Option<usize>, Vec<TimeSlice>)>,
    pub first_round: u32,
}

struct Loaded {
    job: Job,
    baseline: Option<usize>,
    slices: Vec<TimeSlice>,
    subject: Subject,
    /// What is known of its server, and what has been recorded of that. A target's is recorded once it has shown its chain.
    peer: Peer,
    recorded_peer: Option<Peer>,
    /// In its bursts since the last that had a success.
    failures_in_a_row: u64,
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
        Some(LoadModel::Rate(_)) if spec.sustainable => UNLOADED + CAPACITY,
        Some(LoadModel::Rate(_)) => UNLOADED,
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
            Ok((subject, peer)) => cells.push(Loaded {
                job,
                baseline,
                slices,
                subject,
                peer,
                recorded_peer: None,
                failures_in_a_row: 0,
                has_ended: false,
            }),
            Err(ending) => tell(Reply::Record(Record::Ended { cell: job.index, ending }))?,
        }
    }
    let random = ChaCha8Rng::seed_from_u64(hello.seed ^ u64::from(first_round));
    let mut conductor = Conductor { spec, algorithms, next_round: first_round, random, tell };
    for cell in cells.iter_mut().filter(|cell| !is_exact(spec, &cell.job.cell) && cell.bursts(LoadPhase::Unloaded) == 0)
    {
        // One time-out outlasts the whole burst.
        while !cell.has_ended && TimeSlices::of(&cell.slices, LoadPhase::Unloaded).tally().successes() == 0 {
            conductor.alone(cell, LoadPhase::Unloaded, LoadModel::Connections(1), UNLOADED)?;
        }
    }
    let pace = conductor.pace(&mut cells)?;
    conductor.main(&mut cells, pace)?;
    cells.iter_mut().try_for_each(|cell| conductor.below_capacity(cell))
}

impl Conductor<'_> {
    /// That of the main stretch, if all cells share one.
    fn pace(&mut self, cells: &mut [Loaded]) -> io::Result<Option<LoadModel>> {
        let Some(LoadModel::Rate(asked)) = self.spec.pace.filter(|_| self.spec.sustainable) else {
            return Ok(self.spec.pace);
        };
        if let Some(begun) = cells.iter().find_map(|cell| TimeSlices::of(&cell.slices, LoadPhase::Main).pace()) {
            return Ok(Some(begun));
        }
        for cell in cells.iter_mut().filter(|cell| cell.bursts(LoadPhase::Capacity) == 0) {
            self.alone(cell, LoadPhase::Capacity, cell.filling_pace(), CAPACITY)?;
        }
        let capacities = cells.iter().filter_map(|cell| TimeSlices::of(&cell.slices, LoadPhase::Capacity).rate());
        Ok(Some(LoadModel::Rate(capacities.map(|rate| (SUSTAINABLE * rate).ceil()).fold(asked, f64::min))))
    }

    /// Cells take turns, so that drift hits all alike. One that is alone gets its load in one piece.
    fn main(&mut self, cells: &mut [Loaded], pace: Option<LoadModel>) -> io::Result<()> {
        let pace = |cell: &Loaded| pace.unwrap_or_else(|| cell.filling_pace());
        if let [cell] = cells {
            let is_due = cell.bursts(LoadPhase::Main) == 0;
            return if is_due { self.alone(cell, LoadPhase::Main, pace(cell), 1.0) } else { Ok(()) };
        }
        let turn_s = cells.iter().map(|cell| cell.timing(LoadPhase::Main, pace(cell), TURN_S).1).fold(TURN_S, f64::max);
        let turns = ((self.spec.duration_s / turn_s) as usize).clamp(MIN_ROUNDS, MAX_TURNS);
        for turn in 0..turns {
            let is_due = |cell: &Loaded| !cell.has_ended && cell.bursts(LoadPhase::Main) <= turn;
            let leads = |index| cells.iter().any(|cell| is_due(cell) && cell.baseline == Some(index));
            let mut order: Vec<_> =
                (0..cells.len()).filter(|&at| is_due(&cells[at]) || leads(cells[at].job.index)).collect();
            order.shuffle(&mut self.random);
            for at in order {
                let pace = pace(&cells[at]);
                self.burst(&mut cells[at], LoadPhase::Main, pace, self.spec.duration_s / turns as f64, 1)?;
            }
            self.next_round += 1;
        }
        Ok(())
    }

    fn below_capacity(&mut self, cell: &mut Loaded) -> io::Result<()> {
        let main = TimeSlices::of(&cell.slices, LoadPhase::Main);
        let Some(capacity) = main.rate().filter(|_| main.offered().is_none()) else { return Ok(()) };
        if !is_exact(self.spec, &cell.job.cell) && cell.bursts(LoadPhase::SeventyPercent) == 0 {
            self.alone(cell, LoadPhase::SeventyPercent, LoadModel::Rate(0.7 * capacity), SEVENTY_PERCENT)?;
        }
        while let Some(objective) = self.spec.objective.filter(|_| !cell.has_ended) {
            let points = Point::all(&cell.slices, objective);
            let tried: Vec<_> = points.iter().map(|point| (point.offered_per_s, point.meets_objective)).collect();
            let Some(rate) = search::next_rate(capacity, &tried) else { break };
            self.alone(cell, LoadPhase::Search(tried.len() as u32), LoadModel::Rate(rate), SEARCH_STEP)?;
        }
        Ok(())
    }

    /// A whole stretch in one burst.
    fn alone(&mut self, cell: &mut Loaded, stretch: LoadPhase, pace: LoadModel, share: f64) -> io::Result<()> {
        let length_s = share * self.spec.duration_s;
        let slices = ((2.0 * length_s) as usize).clamp(MIN_ROUNDS, MAX_SLICES) as u32;
        self.burst(cell, stretch, pace, length_s, slices)?;
        self.next_round += slices;
        Ok(())
    }

    fn burst(
        &mut self,
        cell: &mut Loaded,
        stretch: LoadPhase,
        pace: LoadModel,
        length_s: f64,
        slices: u32,
    ) -> io::Result<()> {
        if cell.has_ended {
            return Ok(());
        }
        let (ramp_s, length_s) = cell.timing(stretch, pace, length_s);
        // A whole number of starts must make up the rate.
        let length_s =
            if let LoadModel::Rate(rate) = pace { (rate * length_s).round().max(1.0) / rate } else { length_s };
        let (ramp, length) = (Duration::from_secs_f64(ramp_s), Duration::from_secs_f64(length_s));
        let (rounds, seed) = (self.next_round..self.next_round + slices, self.random.next_u64());
        let Taken { slices: taken, went_silent } =
            Burst { stretch, pace, ramp, length, rounds, seed }.run(&cell.subject, self.tell)?;

        let (index, tally) = (cell.job.index, TimeSlices(taken.iter().collect()).tally());
        cell.slices.extend(taken);
        let (so_far, too_large) = (
            TimeSlices(cell.slices.iter().collect()).tally(),
            tally.failures.iter().find(|failure| failure.cause == Cause::StackLimit),
        );
        let shown = match cell.job.cell.target() {
            Some(_) => cell.subject.destination.peer(&cell.job.cell, self.algorithms),
            None => Some(Ok(Peer::default())),
        };
        let mut ending = cell.subject.started.as_mut().and_then(|started| started.ending());
        ending = ending
            .or(too_large.filter(|_| so_far.successes() == 0).map(|failure| EndStatus::unsupported(&failure.detail)));
        ending = ending.or(silence(stretch, &tally).filter(|_| went_silent && so_far.successes() > 0));
        if let Some(warning) = cell.subject.started.as_ref().and_then(Started::limit_reached)
            && !cell.peer.warnings.contains(&warning)
        {
            cell.peer.warnings.push(warning);
        }
        match shown {
            Some(Err(wrong)) => ending = Some(wrong),
            Some(Ok(Peer { presented, client_certificate_unused, .. })) => {
                let peer = Peer { presented, client_certificate_unused, ..cell.peer.clone() };
                if cell.recorded_peer.replace(peer.clone()).as_ref() != Some(&peer) {
                    (self.tell)(Reply::Record(Record::Peer { cell: index, peer: Box::new(peer) }))?;
                }
            }
            None => {}
        }
        cell.failures_in_a_row = if tally.successes() > 0 { 0 } else { cell.failures_in_a_row + tally.failed().max(1) };
        cell.has_ended =
            ending.is_some() || so_far.mismatch().is_some() || cell.failures_in_a_row >= MAX_FAILURES_IN_A_ROW;
        ending.map_or(Ok(()), |ending| (self.tell)(Reply::Record(Record::Ended { cell: index, ending })))
    }
}

/// What to make of a burst that ended in failures, on a server that has answered before.
fn silence(stretch: LoadPhase, tally: &ConnectionCounts) -> Option<EndStatus> {
    let worst = tally.failures.first().filter(|worst| ![Cause::ClientLimit, Cause::Mismatch].contains(&worst.cause))?;
    let is_excused = match stretch {
        // The main stretch will show more.
        LoadPhase::Unloaded => true,
        LoadPhase::Search(_) => worst.cause == Cause::Timeout && tally.successes() > 0,
        _ => false,
    };
    let failures = worst.sentence(tally.successes() + tally.failed());
    (!is_excused).then(|| EndStatus::failed(format!("the server stopped answering; {failures}")))
}

impl Loaded {
    fn bursts(&self, stretch: LoadPhase) -> usize {
        TimeSlices::of(&self.slices, stretch).0.iter().filter(|slice| slice.portion == RampState::Drain).count()
    }

    /// The length of a connection with no others about, and the server's CPU time for it.
    fn unloaded_ms(&self) -> (Option<f64>, Option<f64>) {
        let unloaded = TimeSlices::of(&self.slices, LoadPhase::Unloaded);
        let tally = unloaded.tally();
        let length = tally.last_byte_ns.percentile(0.5).or(tally.handshake_ns.percentile(0.5).map(|ms| 1.5 * ms));
        (length, unloaded.cpu_us(Side::Server).map(|us| us / 1e3).filter(|&ms| ms > 0.0))
    }

    fn filling_pace(&self) -> LoadModel {
        let enough = match self.unloaded_ms() {
            (Some(length), Some(cpu)) => {
                let a_core = (2.0 * length + (BACKLOG * cpu).clamp(BACKLOG_MS[0], BACKLOG_MS[1])) / cpu;
                let most = match self.job.cell.server {
                    Some(Server::Apache(_)) => APACHE_PROCESSES as f64,
                    _ => MAX_CONNECTIONS,
                };
                (a_core * self.subject.cores.server as f64).ceil().min(most) as u32
            }
            _ => (CONNECTIONS_A_THREAD * self.subject.threads) as u32,
        };
        LoadModel::Connections(enough)
    }

    /// The ramp, and the length with that. A slow cell gets longer than was asked, to have a steady part at all.
    fn timing(&self, stretch: LoadPhase, pace: LoadModel, length_s: f64) -> (f64, f64) {
        match self.unloaded_ms() {
            (Some(connection), cpu) => {
                let open = if let LoadModel::Connections(count) = pace { f64::from(count) } else { 1.0 };
                let queue = cpu.map_or(0.0, |cpu| open * cpu / self.subject.cores.server as f64);
                let ramp_s = MIN_RAMP_S.max(queue.max(2.0 * connection) / 1e3);
                (ramp_s, length_s.max(4.0 * ramp_s).max(8.0 * queue / 1e3))
            }
            (None, _) => {
                let rtt_s = self.job.cell.network.path().map_or(0.0, |path| path.rtt_ms / 1e3);
                let least_s = if stretch == LoadPhase::Unloaded { 20.0 * rtt_s } else { 0.0 };
                ((length_s / 10.0).min(1.0), length_s.max(least_s))
            }
        }
    }
}
