//! One spell of load on one server, from idle to idle, cut into slices.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use pqshake_analysis::summary::TimeSlices;
use pqshake_results::units::{count, figure};
use pqshake_results::{ConnectionCounts, LoadModel, LoadPhase, RampState, TimeSlice, Usage};

use super::arrivals::Arrivals;
use super::generator::{Account, Generator, Shift};
use super::subject::Subject;
use crate::sockets::lock;
use crate::worker::Reply;

/// How often the live view is told.
const TICK: Duration = Duration::from_millis(500);
/// A burst is called off after this many failures in a row, once they have lasted this long.
const HOPELESS_FAILURES: u64 = 20;
const HOPELESS_TIME: Duration = Duration::from_secs(2);
/// Fewer failures than this at the end of a burst may be a lossy path's.
const SILENCE: u64 = 3;

pub(super) struct Burst {
    pub stretch: LoadPhase,
    pub pace: LoadModel,
    pub ramp: Duration,
    /// With the ramp.
    pub length: Duration,
    /// The rounds of its steady slices.
    pub rounds: std::ops::Range<u32>,
    pub seed: u64,
}

pub(super) type Tell<'a> = &'a mut dyn FnMut(Reply) -> io::Result<()>;

/// Gathers what the threads count.
struct Ledger<'a> {
    burst: &'a Burst,
    subject: &'a Subject,
    accounts: &'a [Mutex<Account>],
    /// Of the slice under way.
    sum: Account,
    began: Instant,
    server_cpu: Option<Duration>,
    /// When they were last gathered.
    ticked: Instant,
    failures: u64,
    last_success: Instant,
    failures_since: u64,
}

pub(super) struct Taken {
    pub slices: Vec<TimeSlice>,
    /// Whether it ended in nothing but failures.
    pub went_silent: bool,
}

impl Burst {
    /// Each slice is also told as it ends.
    pub fn run(&self, subject: &Subject, tell: Tell) -> io::Result<Taken> {
        let threads = match self.pace {
            LoadModel::Connections(count) => subject.threads.min(count as usize),
            LoadModel::Rate(_) => subject.threads,
        };
        let accounts: Vec<Mutex<Account>> = (0..threads).map(|_| Mutex::default()).collect();
        let (server_cpu, start) = (subject.cpu_when_idle(), Instant::now());
        let (destination, emulation) = (&subject.destination, subject.emulation.as_ref());
        let shift =
            &Shift { destination, emulation, start, length: self.length, seed: self.seed, is_called_off: false.into() };
        let mut ledger = Ledger {
            burst: self,
            subject,
            accounts: &accounts,
            sum: Account::default(),
            began: start,
            server_cpu,
            ticked: start,
            failures: 0,
            last_success: start,
            failures_since: 0,
        };
        let mut slices = Vec::new();
        thread::scope(|scope| {
            let spawn = |(thread, account)| {
                let place = [thread as u64, threads as u64];
                let arrivals = Arrivals::new(self.pace, place, self.ramp / 2, self.length, self.seed);
                thread::Builder::new()
                    .name("load".into())
                    .spawn_scoped(scope, move || Generator::run(shift, account, arrivals))
            };
            let generators: Vec<_> = accounts.iter().enumerate().map(spawn).collect::<Result<_, _>>()?;
            let each = (self.length - self.ramp) / self.rounds.len() as u32;
            let steady =
                self.rounds.clone().zip(1..).map(|(round, done)| (RampState::Steady, round, self.ramp + each * done));
            for (portion, round, end) in std::iter::once((RampState::Ramp, self.rounds.start, self.ramp)).chain(steady)
            {
                let goes_on = ledger.wait(start + end, tell)?;
                slices.push(ledger.cut(portion, round, subject.watch.and_then(|watch| watch.cpu()), tell)?);
                if !goes_on {
                    shift.is_called_off.store(true, Ordering::Relaxed);
                    break;
                }
            }
            generators.into_iter().try_for_each(|generator| generator.join().expect("a generator does not panic"))
        })?;
        ledger.gather();
        let round = slices.last().map_or(self.rounds.start, |last| last.round);
        slices.push(ledger.cut(RampState::Drain, round, subject.cpu_when_idle(), tell)?);
        let ending = TimeSlices(slices.iter().rev().take(2).collect()).tally();
        let least = if let LoadModel::Connections(count) = self.pace { SILENCE.min(count.into()) } else { SILENCE };
        let was_called_off = shift.is_called_off.load(Ordering::Relaxed);
        Ok(Taken { went_silent: was_called_off || (ending.successes() == 0 && ending.failed() >= least), slices })
    }
}

impl Ledger<'_> {
    /// Whether there is reason to go on.
    fn wait(&mut self, until: Instant, tell: Tell) -> io::Result<bool> {
        loop {
            let left = until.saturating_duration_since(Instant::now());
            let is_last = left < 2 * TICK;
            thread::sleep(if is_last { left } else { TICK });
            let (since, latest) = (self.ticked, self.gather());
            if self.ticked - since >= TICK / 4 {
                tell(Reply::Live(self.live(&latest, self.ticked - since)))?;
            }
            let is_hopeless = self.failures_since >= HOPELESS_FAILURES && self.last_success.elapsed() >= HOPELESS_TIME;
            if is_last || is_hopeless {
                return Ok(!is_hopeless);
            }
        }
    }

    fn gather(&mut self) -> ConnectionCounts {
        let mut latest = ConnectionCounts::default();
        for account in self.accounts {
            let account = std::mem::take(&mut *lock(account));
            latest.merge(&account.tally);
            self.sum.cpu += account.cpu;
        }
        self.ticked = Instant::now();
        self.sum.tally.merge(&latest);
        self.failures += latest.failed();
        self.failures_since += latest.failed();
        if latest.successes() > 0 {
            (self.last_success, self.failures_since) = (self.ticked, 0);
        }
        latest
    }

    fn live(&self, latest: &ConnectionCounts, time: Duration) -> String {
        let ms = |p| latest.handshake_ns.percentile(p).map_or("-".into(), figure);
        let (rate, failed) = (figure(latest.successes() as f64 / time.as_secs_f64()), count(self.failures));
        format!("{rate}/s, median {} ms, p99 {} ms, {failed} failed: {}", ms(0.5), ms(0.99), self.subject.name)
    }

    /// Ends the slice where the accounts were last gathered, and has it recorded.
    fn cut(
        &mut self,
        portion: RampState,
        round: u32,
        server_cpu: Option<Duration>,
        tell: Tell,
    ) -> io::Result<TimeSlice> {
        let (Account { tally, cpu }, subject) = (std::mem::take(&mut self.sum), self.subject);
        let ns = |time: Duration| time.as_nanos() as u64;
        let is_fullest =
            self.burst.stretch == LoadPhase::Main && portion == RampState::Steady && round + 1 == self.burst.rounds.end;
        let server = std::mem::replace(&mut self.server_cpu, server_cpu).zip(server_cpu).map(|(before, now)| Usage {
            cpu_ns: ns(now.saturating_sub(before)),
            cores: subject.cores.server,
            memory_bytes: subject.watch.filter(|_| is_fullest).and_then(|watch| watch.memory_bytes()),
        });
        let slice = TimeSlice {
            cell: subject.index,
            round,
            // The sampler knows the run's time.
            elapsed_ms: 0,
            stretch: self.burst.stretch,
            portion,
            pace: self.burst.pace,
            wall_ns: ns(self.ticked - std::mem::replace(&mut self.began, self.ticked)),
            tally,
            client: Usage { cpu_ns: ns(cpu), cores: self.accounts.len().min(subject.cores.client), memory_bytes: None },
            server,
        };
        tell(Reply::Record(pqshake_results::Record::TimeSlice(Box::new(slice.clone())))).map(|()| slice)
    }
}
