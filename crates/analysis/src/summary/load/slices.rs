//! The arithmetic from the time slices of a load test to single figures. The load test steers by it too.

use std::cmp::Reverse;

use pqshake_results::{Cause, ConnectionCounts, Histogram, LoadModel, LoadPhase, RampState, Side, TimeSlice, Usage};

use crate::stats::{Distribution, Interval, Proportion, Round, describe, mean_interval};

/// With more attempts than this, every nth in the order of time taken stands for its neighbours.
const MAX_VALUES: u64 = 200_000;

/// A server keeps up while it completes this fraction of what it is offered, less what chance explains.
const KEEPING_UP: f64 = 0.97;

/// A step of the search is a light load if it offers at most this fraction of the main rate.
const LIGHT_LOAD: f64 = 0.51;

/// The time slices of one phase of one cell's load test, in the order taken.
pub struct TimeSlices<'a>(pub Vec<&'a TimeSlice>);

impl<'a> TimeSlices<'a> {
    /// Picks the slices of one phase from those of a cell.
    pub fn of(all: &'a [TimeSlice], phase: LoadPhase) -> Self {
        Self(all.iter().filter(|slice| slice.phase == phase).collect())
    }

    /// How the load was generated: by a number of open connections, or at a rate.
    pub fn model(&self) -> Option<LoadModel> {
        Some(self.0.first()?.model)
    }

    /// The connections offered per second; `None` for a closed-loop load.
    pub fn offered(&self) -> Option<f64> {
        if let LoadModel::Rate(rate) = self.model()? { Some(rate) } else { None }
    }

    /// The slices between the ramp and the drain.
    pub fn steady(&self) -> impl DoubleEndedIterator<Item = &'a TimeSlice> {
        self.0.iter().copied().filter(|slice| slice.ramp_state == RampState::Steady)
    }

    /// The sum of the slices' counts, with the commonest failure first.
    pub fn counts(&self) -> ConnectionCounts {
        let mut sum = ConnectionCounts::default();
        for slice in &self.0 {
            sum.merge(&slice.counts);
        }
        sum.failures.sort_by_key(|failure| Reverse(failure.count));
        sum
    }

    fn steady_s(&self) -> f64 {
        self.steady().map(|slice| slice.wall_ns as f64 / 1e9).sum()
    }

    /// The successful handshakes per second of wall time, in the steady slices.
    pub fn rate(&self) -> Option<f64> {
        let successes: u64 = self.steady().map(|slice| slice.counts.successes()).sum();
        (successes > 0).then(|| successes as f64 / self.steady_s())
    }

    /// The 95% confidence interval of that rate.
    pub fn rate_interval(&self) -> Option<Interval> {
        let rates: Vec<_> = self.rates().iter().map(|round| round.values[0]).collect();
        mean_interval(self.rate()?, &rates).map(|[low, high]| [low.max(0.0), high])
    }

    /// The rate of each steady slice, as a round.
    pub fn rates(&self) -> Vec<Round> {
        self.by_round(|slice| Some(slice.counts.successes() as f64 * 1e9 / slice.wall_ns as f64))
    }

    /// One value of each steady slice, as a round.
    pub fn by_round(&self, value: impl Fn(&TimeSlice) -> Option<f64>) -> Vec<Round> {
        let round = |slice: &TimeSlice| Some(Round { number: slice.round, repeat: 0, values: vec![value(slice)?] });
        self.steady().filter_map(round).collect()
    }

    /// A side's CPU time for each success. It counts from idle to idle, so that no connection is counted in part.
    pub fn cpu_us(&self, side: Side) -> Option<f64> {
        let ns: u64 = self.0.iter().map(|slice| Some(usage(slice, side)?.cpu_ns)).sum::<Option<_>>()?;
        let successes: u64 = self.0.iter().map(|slice| slice.counts.successes()).sum();
        (successes > 0).then(|| ns as f64 / 1e3 / successes as f64)
    }

    /// The 95% confidence interval of that CPU time, from the differences between the steady slices.
    pub fn cpu_interval_us(&self, side: Side) -> Option<Interval> {
        let by_slice: Vec<_> = self.cpu_by_round_us(side).iter().map(|round| round.values[0]).collect();
        mean_interval(self.cpu_us(side)?, &by_slice).map(|[low, high]| [low.max(0.0), high])
    }

    /// A side's CPU time for each success in each steady slice, as a round.
    pub fn cpu_by_round_us(&self, side: Side) -> Vec<Round> {
        self.by_round(|slice| Some(usage(slice, side)?.cpu_ns as f64 / 1e3 / slice.counts.successes() as f64))
    }

    /// The number of cores that a side could use.
    pub fn cores(&self, side: Side) -> Option<usize> {
        Some(usage(self.0.first()?, side)?.cores)
    }

    /// How much of those cores the side used in the steady slices.
    pub fn busy_percent(&self, side: Side) -> Option<f64> {
        let ns: u64 = self.steady().map(|slice| Some(usage(slice, side)?.cpu_ns)).sum::<Option<_>>()?;
        let core_s = self.steady_s() * self.cores(side)? as f64;
        (core_s > 0.0).then(|| ns as f64 / 1e7 / core_s)
    }

    /// The distribution of one time in ms, with failures as slowest. A ramp to a number of connections is left out,
    /// being less loaded.
    pub fn times(&self, of: fn(&ConnectionCounts) -> &Histogram) -> Option<Distribution> {
        let counted = |slice: &&&TimeSlice| slice.ramp_state != RampState::Ramp || self.offered().is_some();
        let slices = || self.0.iter().filter(counted);
        let attempts: u64 = slices().map(|slice| of(&slice.counts).count() + slice.counts.failed()).sum();
        let (step, mut seen) = (attempts.div_ceil(MAX_VALUES).max(1), 0);
        let mut rounds: Vec<Round> = Vec::new();
        for slice in slices() {
            if rounds.last().is_none_or(|round| round.number != slice.round) {
                rounds.push(Round { number: slice.round, repeat: 0, values: Vec::new() });
            }
            let values = &mut rounds.last_mut()?.values;
            for (ms, count) in of(&slice.counts).counts().chain([(f64::INFINITY, slice.counts.failed())]) {
                values.extend(std::iter::repeat_n(ms, ((seen + count) / step - seen / step) as usize));
                seen += count;
            }
        }
        rounds.retain(|round| !round.values.is_empty());
        let thinned = describe(&rounds)?;
        let all = || slices().flat_map(|slice| of(&slice.counts).counts()).map(|(ms, _)| ms);
        Some(Distribution {
            min: all().fold(thinned.min, f64::min),
            max: all().fold(thinned.max, f64::max),
            outliers: thinned.outliers.map(|count| count * step as usize),
            ..thinned
        })
    }

    /// The distribution of the handshake time.
    pub fn handshake_ms(&self) -> Option<Distribution> {
        self.times(|counts| &counts.handshake_ns)
    }

    /// Whether the server completes what it is offered at a fixed rate, apart from the fraction that it fails at any
    /// load.
    pub(super) fn keeps_up(&self, failing_fraction: f64) -> Option<bool> {
        let offered = self.offered()? * self.steady_s() * (1.0 - failing_fraction);
        let done = self.rate().unwrap_or(0.0) * self.steady_s();
        Some(done >= KEEPING_UP * offered - 2.0 * offered.min(100.0).sqrt())
    }

    /// The attempts that failed through no fault of the client's.
    pub(super) fn errors(&self) -> Proportion {
        self.failures_except(&[Cause::ClientLimit])
    }

    /// The attempts that failed at once, and so waited in no queue.
    pub(super) fn immediate_errors(&self) -> Proportion {
        self.failures_except(&[Cause::ClientLimit, Cause::Timeout])
    }

    fn failures_except(&self, causes: &[Cause]) -> Proportion {
        let counts = self.counts();
        let counted = counts.failures.iter().filter(|failure| !causes.contains(&failure.cause));
        Proportion { count: counted.map(|failure| failure.count).sum(), total: counts.successes() + counts.failed() }
    }
}

fn usage(slice: &TimeSlice, side: Side) -> Option<Usage> {
    if side == Side::Client { Some(slice.client) } else { slice.server }
}

/// The errors with one connection at a time, and in the light steps of the search. `all` are the slices of one cell.
pub(super) fn errors_at_light_load(all: &[TimeSlice]) -> Proportion {
    let limit = LIGHT_LOAD * TimeSlices::of(all, LoadPhase::Main).rate().unwrap_or(0.0);
    let is_light = |slice: &&TimeSlice| match (slice.phase, slice.model) {
        (LoadPhase::Search(_), LoadModel::Rate(rate)) => rate <= limit,
        (phase, _) => phase == LoadPhase::Unloaded,
    };
    TimeSlices(all.iter().filter(is_light).collect()).errors()
}
