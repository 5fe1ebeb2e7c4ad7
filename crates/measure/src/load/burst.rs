//! A burst: uninterrupted load on one server, from idle to idle, recorded as time slices.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use pqshake_analysis::summary::TimeSlices;
use pqshake_net::lock;
use pqshake_results::units::{count, figure};
use pqshake_results::{ConnectionCounts, LoadModel, LoadPhase, RampState, Record, TimeSlice, Usage};
use serde::{Deserialize, Serialize};

use super::arrivals::Arrivals;
use super::generator::{Counters, Generator, Shared};
use super::server_under_test::ServerUnderTest;

/// How often progress is reported.
const TICK: Duration = Duration::from_millis(500);
/// A burst is cancelled after this many failures in a row, once they have lasted this long.
const CANCEL_AFTER_FAILURES: u64 = 20;
const CANCEL_AFTER_TIME: Duration = Duration::from_secs(2);
/// Fewer failures than this at the end of a burst may be a lossy path's.
const MIN_FINAL_FAILURES: u64 = 3;

/// The settings of one burst.
pub(super) struct Burst {
    pub phase: LoadPhase,
    pub model: LoadModel,
    /// The time at the start that does not count as steady.
    pub ramp: Duration,
    /// The length of the burst, with the ramp.
    pub length: Duration,
    /// The rounds of its steady slices.
    pub rounds: std::ops::Range<u32>,
    pub seed: u64,
}

/// What a load test reports as it goes.
#[derive(Serialize, Deserialize)]
pub(crate) enum LoadEvent {
    /// A record for the results file.
    Record(Record),
    /// A line for the progress display.
    Progress(String),
}

/// Receives the events of a load test.
pub(super) type Report<'a> = &'a mut dyn FnMut(LoadEvent) -> io::Result<()>;

/// Gathers what the threads count.
struct Collector<'a> {
    burst: &'a Burst,
    server: &'a ServerUnderTest,
    counters: &'a [Mutex<Counters>],
    /// The counts of the current time slice.
    sum: Counters,
    began: Instant,
    server_cpu: Option<Duration>,
    /// When the counters were last gathered.
    gathered_at: Instant,
    failures: u64,
    last_success: Instant,
    failures_since: u64,
}

/// What a burst has recorded.
pub(super) struct BurstResult {
    pub slices: Vec<TimeSlice>,
    /// Whether it ended in nothing but failures.
    pub ended_in_failures: bool,
}

impl Burst {
    /// Runs the burst, and reports each time slice as it ends.
    pub fn run(&self, server: &ServerUnderTest, report: Report) -> io::Result<BurstResult> {
        let threads = match self.model {
            LoadModel::Connections(count) => server.threads.min(count as usize),
            LoadModel::Rate(_) => server.threads,
        };
        let counters: Vec<Mutex<Counters>> = (0..threads).map(|_| Mutex::default()).collect();
        let (server_cpu, start) = (server.cpu_when_idle(), Instant::now());
        let (remote, emulation) = (&server.remote, server.emulation.as_ref());
        let shared = &Shared {
            server: remote,
            emulation,
            start,
            length: self.length,
            seed: self.seed,
            is_cancelled: false.into(),
        };
        let mut collector = Collector {
            burst: self,
            server,
            counters: &counters,
            sum: Counters::default(),
            began: start,
            server_cpu,
            gathered_at: start,
            failures: 0,
            last_success: start,
            failures_since: 0,
        };
        let mut slices = Vec::new();
        thread::scope(|scope| {
            let spawn = |(thread, thread_counters)| {
                let place = [thread as u64, threads as u64];
                let arrivals = Arrivals::new(self.model, place, self.ramp / 2, self.length, self.seed);
                thread::Builder::new()
                    .name("load".into())
                    .spawn_scoped(scope, move || Generator::run(shared, thread_counters, arrivals))
            };
            let generators: Vec<_> = counters.iter().enumerate().map(spawn).collect::<Result<_, _>>()?;
            let each = (self.length - self.ramp) / self.rounds.len() as u32;
            let steady =
                self.rounds.clone().zip(1..).map(|(round, done)| (RampState::Steady, round, self.ramp + each * done));
            for (ramp_state, round, end) in
                std::iter::once((RampState::Ramp, self.rounds.start, self.ramp)).chain(steady)
            {
                let goes_on = collector.wait(start + end, report)?;
                slices.push(collector.end_slice(
                    ramp_state,
                    round,
                    server.processes.and_then(|processes| processes.cpu()),
                    report,
                )?);
                if !goes_on {
                    shared.is_cancelled.store(true, Ordering::Relaxed);
                    break;
                }
            }
            generators.into_iter().try_for_each(|generator| generator.join().expect("a generator does not panic"))
        })?;
        collector.gather();
        let round = slices.last().map_or(self.rounds.start, |last| last.round);
        slices.push(collector.end_slice(RampState::Drain, round, server.cpu_when_idle(), report)?);
        let last = TimeSlices(slices.iter().rev().take(2).collect()).counts();
        let min_failures = if let LoadModel::Connections(count) = self.model {
            MIN_FINAL_FAILURES.min(count.into())
        } else {
            MIN_FINAL_FAILURES
        };
        let was_cancelled = shared.is_cancelled.load(Ordering::Relaxed);
        Ok(BurstResult {
            ended_in_failures: was_cancelled || (last.successes() == 0 && last.failed() >= min_failures),
            slices,
        })
    }
}

impl Collector<'_> {
    /// Reports progress until `until`, and returns whether the burst should go on.
    fn wait(&mut self, until: Instant, report: Report) -> io::Result<bool> {
        loop {
            let left = until.saturating_duration_since(Instant::now());
            let is_last = left < 2 * TICK;
            thread::sleep(if is_last { left } else { TICK });
            let (since, latest) = (self.gathered_at, self.gather());
            if self.gathered_at - since >= TICK / 4 {
                report(LoadEvent::Progress(self.progress_line(&latest, self.gathered_at - since)))?;
            }
            let must_cancel =
                self.failures_since >= CANCEL_AFTER_FAILURES && self.last_success.elapsed() >= CANCEL_AFTER_TIME;
            if is_last || must_cancel {
                return Ok(!must_cancel);
            }
        }
    }

    fn gather(&mut self) -> ConnectionCounts {
        let mut latest = ConnectionCounts::default();
        for thread_counters in self.counters {
            let thread_counters = std::mem::take(&mut *lock(thread_counters));
            latest.merge(&thread_counters.connections);
            self.sum.cpu += thread_counters.cpu;
        }
        self.gathered_at = Instant::now();
        self.sum.connections.merge(&latest);
        self.failures += latest.failed();
        self.failures_since += latest.failed();
        if latest.successes() > 0 {
            (self.last_success, self.failures_since) = (self.gathered_at, 0);
        }
        latest
    }

    fn progress_line(&self, latest: &ConnectionCounts, time: Duration) -> String {
        let ms = |p| latest.handshake_ns.percentile(p).map_or("-".into(), figure);
        let (rate, failed) = (figure(latest.successes() as f64 / time.as_secs_f64()), count(self.failures));
        format!("{rate}/s, median {} ms, p99 {} ms, {failed} failed: {}", ms(0.5), ms(0.99), self.server.name)
    }

    /// Ends the slice where the counters were last gathered, and has it recorded.
    fn end_slice(
        &mut self,
        ramp_state: RampState,
        round: u32,
        server_cpu: Option<Duration>,
        report: Report,
    ) -> io::Result<TimeSlice> {
        let (Counters { connections, cpu }, server) = (std::mem::take(&mut self.sum), self.server);
        let ns = |time: Duration| time.as_nanos() as u64;
        let is_fullest = self.burst.phase == LoadPhase::Main
            && ramp_state == RampState::Steady
            && round + 1 == self.burst.rounds.end;
        let usage = std::mem::replace(&mut self.server_cpu, server_cpu).zip(server_cpu).map(|(before, now)| Usage {
            cpu_ns: ns(now.saturating_sub(before)),
            cores: server.cores.server,
            memory_bytes: server.processes.filter(|_| is_fullest).and_then(|processes| processes.memory_bytes()),
        });
        let slice = TimeSlice {
            cell: server.index,
            round,
            // The sampler knows the run's time.
            elapsed_ms: 0,
            phase: self.burst.phase,
            ramp_state,
            model: self.burst.model,
            wall_ns: ns(self.gathered_at - std::mem::replace(&mut self.began, self.gathered_at)),
            counts: connections,
            client: Usage { cpu_ns: ns(cpu), cores: self.counters.len().min(server.cores.client), memory_bytes: None },
            server: usage,
        };
        report(LoadEvent::Record(Record::TimeSlice(Box::new(slice.clone())))).map(|()| slice)
    }
}
