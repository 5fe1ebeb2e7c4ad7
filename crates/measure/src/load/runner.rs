//! Takes cells through the phases of a load test. What a cell still needs follows from its time slices, so a run
//! can be resumed.

use std::io;
use std::time::Duration;

use pqshake_analysis::stats::MIN_ROUNDS;
use pqshake_analysis::summary::{Point, TimeSlices};
use pqshake_catalogue::Catalogue;
use pqshake_link::End;
use pqshake_results::{
    Cause, Cell, ConnectionCounts, EndStatus, LoadModel, LoadPhase, LoadSpec, Peer, RampState, Record, Server, Side,
    TimeSlice,
};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::burst::{Burst, BurstResult, LoadEvent, Report};
use super::search;
use super::server_under_test::{ServerUnderTest, Testbed};
use crate::job::Job;
use crate::servers::{APACHE_PROCESSES, ServerProcess};

/// The length of each other phase, as a share of the main one's.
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
/// Interleaved cells get bursts of about this length, since their confidence intervals come from the number of rounds.
const BURST_S: f64 = 0.5;
const MAX_ROUNDS: usize = 60;
/// A server that is not monitored gets this many connections from each thread.
const CONNECTIONS_PER_THREAD: usize = 32;
/// A monitored one gets this many queued connections for each core, so that it never waits for the client. The work in
/// that queue is kept between the two times of `BACKLOG_MS`.
const BACKLOG: f64 = 12.0;
const BACKLOG_MS: [f64; 2] = [6.0, 50.0];
const MAX_CONNECTIONS: f64 = 4000.0;

/// The cells that one worker is to load.
#[derive(Serialize, Deserialize)]
pub(crate) struct Assignment {
    /// Each cell with its baseline's index, and the slices that it already has.
    pub cells: Vec<(Job, Option<usize>, Vec<TimeSlice>)>,
    /// The number of the first round, which follows those that the run already has.
    pub first_round: u32,
}

struct LoadedCell {
    job: Job,
    baseline: Option<usize>,
    slices: Vec<TimeSlice>,
    server: ServerUnderTest,
    /// What is known of its server, and what has been recorded of that. A target's is recorded once it has shown its chain.
    peer: Peer,
    recorded_peer: Option<Peer>,
    /// The failures in its bursts since the last that had a success.
    failures_in_a_row: u64,
    has_ended: bool,
}

struct LoadRunner<'a> {
    spec: &'a LoadSpec,
    algorithms: &'a Catalogue,
    next_round: u32,
    random: ChaCha8Rng,
    report: Report<'a>,
}

/// Somebody else's server gets no more than the load that was asked for.
fn gets_only_the_asked_load(spec: &LoadSpec, cell: &Cell) -> bool {
    cell.target().is_some() && spec.model.is_some()
}

/// About how long all phases of one cell take.
pub(crate) fn expected(spec: &LoadSpec, cell: &Cell) -> Duration {
    let others = match spec.model {
        _ if gets_only_the_asked_load(spec, cell) => 0.0,
        Some(LoadModel::Rate(_)) if spec.sustainable => UNLOADED + CAPACITY,
        Some(LoadModel::Rate(_)) => UNLOADED,
        _ => UNLOADED + SEVENTY_PERCENT,
    };
    let search = spec.objective.map_or(0.0, |_| USUAL_SEARCH_STEPS * SEARCH_STEP);
    Duration::from_secs_f64(spec.duration_s * (1.0 + others + search))
}

/// Runs a load test on the cells that `receive` returns. That is called once this thread is at the link's client end.
pub(crate) fn run(
    testbed: &Testbed,
    seed: u64,
    receive: impl FnOnce() -> io::Result<Assignment>,
    report: Report,
) -> io::Result<()> {
    if let Ok(link) = &testbed.link {
        link.join(End::Client).map_err(io::Error::other)?;
    }
    let Assignment { cells: assigned, first_round } = receive()?;

    let (spec, algorithms, mut cells) = (testbed.spec, testbed.algorithms, Vec::new());
    for (job, baseline, slices) in assigned {
        report(LoadEvent::Progress(format!("preparing {} {}", job.cell.kex, job.cell.sig)))?;
        match testbed.prepare(&job) {
            Ok((server, peer)) => cells.push(LoadedCell {
                job,
                baseline,
                slices,
                server,
                peer,
                recorded_peer: None,
                failures_in_a_row: 0,
                has_ended: false,
            }),
            Err(end_status) => report(LoadEvent::Record(Record::Ended { cell: job.index, end_status }))?,
        }
    }
    let random = ChaCha8Rng::seed_from_u64(seed ^ u64::from(first_round));
    let mut runner = LoadRunner { spec, algorithms, next_round: first_round, random, report };
    for cell in cells
        .iter_mut()
        .filter(|cell| !gets_only_the_asked_load(spec, &cell.job.cell) && cell.bursts(LoadPhase::Unloaded) == 0)
    {
        // One timeout outlasts the whole burst.
        while !cell.has_ended && TimeSlices::of(&cell.slices, LoadPhase::Unloaded).counts().successes() == 0 {
            runner.single_burst(cell, LoadPhase::Unloaded, LoadModel::Connections(1), UNLOADED)?;
        }
    }
    let model = runner.main_model(&mut cells)?;
    runner.main_phase(&mut cells, model)?;
    cells.iter_mut().try_for_each(|cell| runner.below_capacity(cell))
}

impl LoadRunner<'_> {
    /// The load model of the main phase, if all cells share one.
    fn main_model(&mut self, cells: &mut [LoadedCell]) -> io::Result<Option<LoadModel>> {
        let Some(LoadModel::Rate(asked)) = self.spec.model.filter(|_| self.spec.sustainable) else {
            return Ok(self.spec.model);
        };
        if let Some(begun) = cells.iter().find_map(|cell| TimeSlices::of(&cell.slices, LoadPhase::Main).model()) {
            return Ok(Some(begun));
        }
        for cell in cells.iter_mut().filter(|cell| cell.bursts(LoadPhase::Capacity) == 0) {
            self.single_burst(cell, LoadPhase::Capacity, cell.saturating_model(), CAPACITY)?;
        }
        let capacities = cells.iter().filter_map(|cell| TimeSlices::of(&cell.slices, LoadPhase::Capacity).rate());
        Ok(Some(LoadModel::Rate(capacities.map(|rate| (SUSTAINABLE * rate).ceil()).fold(asked, f64::min))))
    }

    /// Interleaves the cells, so that drift hits all alike. A single cell gets its load in one burst.
    fn main_phase(&mut self, cells: &mut [LoadedCell], model: Option<LoadModel>) -> io::Result<()> {
        let model = |cell: &LoadedCell| model.unwrap_or_else(|| cell.saturating_model());
        if let [cell] = cells {
            let is_due = cell.bursts(LoadPhase::Main) == 0;
            return if is_due { self.single_burst(cell, LoadPhase::Main, model(cell), 1.0) } else { Ok(()) };
        }
        let burst_s =
            cells.iter().map(|cell| cell.timing(LoadPhase::Main, model(cell), BURST_S).1).fold(BURST_S, f64::max);
        let rounds = ((self.spec.duration_s / burst_s) as usize).clamp(MIN_ROUNDS, MAX_ROUNDS);
        for round in 0..rounds {
            let is_due = |cell: &LoadedCell| !cell.has_ended && cell.bursts(LoadPhase::Main) <= round;
            let is_needed_as_baseline = |index| cells.iter().any(|cell| is_due(cell) && cell.baseline == Some(index));
            let mut order: Vec<_> = (0..cells.len())
                .filter(|&at| is_due(&cells[at]) || is_needed_as_baseline(cells[at].job.index))
                .collect();
            order.shuffle(&mut self.random);
            for at in order {
                let model = model(&cells[at]);
                self.burst(&mut cells[at], LoadPhase::Main, model, self.spec.duration_s / rounds as f64, 1)?;
            }
            self.next_round += 1;
        }
        Ok(())
    }

    /// Loads a cell at 70% of its capacity, and searches for the highest rate that meets the objective.
    fn below_capacity(&mut self, cell: &mut LoadedCell) -> io::Result<()> {
        let main = TimeSlices::of(&cell.slices, LoadPhase::Main);
        let Some(capacity) = main.rate().filter(|_| main.offered().is_none()) else { return Ok(()) };
        if !gets_only_the_asked_load(self.spec, &cell.job.cell) && cell.bursts(LoadPhase::SeventyPercent) == 0 {
            self.single_burst(cell, LoadPhase::SeventyPercent, LoadModel::Rate(0.7 * capacity), SEVENTY_PERCENT)?;
        }
        while let Some(objective) = self.spec.objective.filter(|_| !cell.has_ended) {
            let points = Point::all(&cell.slices, objective);
            let tried: Vec<_> = points.iter().map(|point| (point.offered_per_s, point.meets_objective)).collect();
            let Some(rate) = search::next_rate(capacity, &tried) else { break };
            self.single_burst(cell, LoadPhase::Search(tried.len() as u32), LoadModel::Rate(rate), SEARCH_STEP)?;
        }
        Ok(())
    }

    /// Runs a whole phase as one burst, whose length is `share` of the main phase's.
    fn single_burst(
        &mut self,
        cell: &mut LoadedCell,
        phase: LoadPhase,
        model: LoadModel,
        share: f64,
    ) -> io::Result<()> {
        let length_s = share * self.spec.duration_s;
        let slices = ((2.0 * length_s) as usize).clamp(MIN_ROUNDS, MAX_SLICES) as u32;
        self.burst(cell, phase, model, length_s, slices)?;
        self.next_round += slices;
        Ok(())
    }

    fn burst(
        &mut self,
        cell: &mut LoadedCell,
        phase: LoadPhase,
        model: LoadModel,
        length_s: f64,
        slices: u32,
    ) -> io::Result<()> {
        if cell.has_ended {
            return Ok(());
        }
        let (ramp_s, length_s) = cell.timing(phase, model, length_s);
        // A whole number of starts must make up the rate.
        let length_s =
            if let LoadModel::Rate(rate) = model { (rate * length_s).round().max(1.0) / rate } else { length_s };
        let (ramp, length) = (Duration::from_secs_f64(ramp_s), Duration::from_secs_f64(length_s));
        let (rounds, seed) = (self.next_round..self.next_round + slices, self.random.next_u64());
        let BurstResult { slices: taken, ended_in_failures } =
            Burst { phase, model, ramp, length, rounds, seed }.run(&cell.server, self.report)?;

        let (index, counts) = (cell.job.index, TimeSlices(taken.iter().collect()).counts());
        cell.slices.extend(taken);
        let (so_far, too_large) = (
            TimeSlices(cell.slices.iter().collect()).counts(),
            counts.failures.iter().find(|failure| failure.cause == Cause::StackLimit),
        );
        let mut end_status = cell.server.started.as_mut().and_then(|started| started.exit_status());
        end_status = end_status
            .or(too_large.filter(|_| so_far.successes() == 0).map(|failure| EndStatus::unsupported(&failure.detail)));
        end_status =
            end_status.or(stopped_answering(phase, &counts).filter(|_| ended_in_failures && so_far.successes() > 0));
        if let Some(warning) = cell.server.started.as_ref().and_then(ServerProcess::limit_reached)
            && !cell.peer.warnings.contains(&warning)
        {
            cell.peer.warnings.push(warning);
        }
        match cell.server.remote.peer(&cell.peer, &cell.job.cell, self.algorithms) {
            Some(Err(wrong)) => end_status = Some(wrong),
            Some(Ok(peer)) if cell.recorded_peer.as_ref() != Some(&peer) => {
                cell.recorded_peer = Some(peer.clone());
                (self.report)(LoadEvent::Record(Record::Peer { cell: index, peer: Box::new(peer) }))?;
            }
            Some(Ok(_)) | None => {}
        }
        cell.failures_in_a_row =
            if counts.successes() > 0 { 0 } else { cell.failures_in_a_row + counts.failed().max(1) };
        cell.has_ended =
            end_status.is_some() || so_far.mismatch().is_some() || cell.failures_in_a_row >= MAX_FAILURES_IN_A_ROW;
        end_status
            .map_or(Ok(()), |end_status| (self.report)(LoadEvent::Record(Record::Ended { cell: index, end_status })))
    }
}

/// The status of a cell whose burst ended in failures after its server had answered; `None` if it may go on.
fn stopped_answering(phase: LoadPhase, counts: &ConnectionCounts) -> Option<EndStatus> {
    let worst =
        counts.failures.first().filter(|worst| ![Cause::ClientLimit, Cause::Mismatch].contains(&worst.cause))?;
    let is_excused = match phase {
        // The main phase will show more.
        LoadPhase::Unloaded => true,
        LoadPhase::Search(_) => worst.cause == Cause::Timeout && counts.successes() > 0,
        _ => false,
    };
    let failures = worst.sentence(counts.successes() + counts.failed());
    (!is_excused).then(|| EndStatus::failed(format!("the server stopped answering; {failures}")))
}

impl LoadedCell {
    /// How many bursts of a phase it has had.
    fn bursts(&self, phase: LoadPhase) -> usize {
        TimeSlices::of(&self.slices, phase).0.iter().filter(|slice| slice.ramp_state == RampState::Drain).count()
    }

    /// The length of a connection with no others about, and the server's CPU time for it.
    fn unloaded_ms(&self) -> (Option<f64>, Option<f64>) {
        let unloaded = TimeSlices::of(&self.slices, LoadPhase::Unloaded);
        let counts = unloaded.counts();
        let length = counts.last_byte_ns.percentile(0.5).or(counts.handshake_ns.percentile(0.5).map(|ms| 1.5 * ms));
        (length, unloaded.cpu_us(Side::Server).map(|us| us / 1e3).filter(|&ms| ms > 0.0))
    }

    /// A closed loop with enough connections to saturate the server.
    fn saturating_model(&self) -> LoadModel {
        let enough = match self.unloaded_ms() {
            (Some(length), Some(cpu)) => {
                let per_core = (2.0 * length + (BACKLOG * cpu).clamp(BACKLOG_MS[0], BACKLOG_MS[1])) / cpu;
                let limit = match self.job.cell.server {
                    Some(Server::Apache(_)) => APACHE_PROCESSES as f64,
                    _ => MAX_CONNECTIONS,
                };
                (per_core * self.server.cores.server as f64).ceil().min(limit) as u32
            }
            _ => (CONNECTIONS_PER_THREAD * self.server.threads) as u32,
        };
        LoadModel::Connections(enough)
    }

    /// A burst's ramp and whole length, in seconds. A slow cell gets longer than was asked, to have a steady part at all.
    fn timing(&self, phase: LoadPhase, model: LoadModel, length_s: f64) -> (f64, f64) {
        match self.unloaded_ms() {
            (Some(connection), cpu) => {
                let open = if let LoadModel::Connections(count) = model { f64::from(count) } else { 1.0 };
                let queue = cpu.map_or(0.0, |cpu| open * cpu / self.server.cores.server as f64);
                let ramp_s = MIN_RAMP_S.max(queue.max(2.0 * connection) / 1e3);
                (ramp_s, length_s.max(4.0 * ramp_s).max(8.0 * queue / 1e3))
            }
            (None, _) => {
                let rtt_s = self.job.cell.network.path().map_or(0.0, |path| path.rtt_ms / 1e3);
                let min_s = if phase == LoadPhase::Unloaded { 20.0 * rtt_s } else { 0.0 };
                ((length_s / 10.0).min(1.0), length_s.max(min_s))
            }
        }
    }
}
