//! The arithmetic from slices to single figures. The load test steers by it too.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Serialize;

use super::errors;
use crate::stats::{Distribution, Interval, Proportion, Round, describe, mean_interval};
use pqshake_results::{
    ConnectionCounts, Histogram, LoadModel, LoadPhase, Objective, RampState, Side, TimeSlice, Usage,
};

/// With more attempts than this, every nth in the order of time taken stands for its neighbours.
const MAX_VALUES: u64 = 200_000;

/// A server keeps up while it completes this share of what it is offered, less what chance explains.
const KEEPING_UP: f64 = 0.97;

/// The slices of one stretch of one cell, in the order taken.
pub struct TimeSlices<'a>(pub Vec<&'a TimeSlice>);

/// One step of the search.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Point {
    pub offered_per_s: f64,
    pub handshakes_per_s: Option<f64>,
    pub handshake_ms: Option<Distribution>,
    pub failures: u64,
    pub server_busy_percent: Option<f64>,
    pub meets_objective: bool,
    /// Why it does not.
    pub reason: Option<&'static str>,
}

impl Point {
    /// The finished steps, in the order taken. One that was interrupted counts from where it was begun again.
    pub fn all(slices: &[TimeSlice], objective: Objective) -> Vec<Self> {
        let light = errors::at_light_load(slices);
        let point = |step| {
            let mut own = TimeSlices::of(slices, LoadPhase::Search(step)).0;
            own.drain(..own.iter().rposition(|slice| slice.portion == RampState::Ramp)?);
            own.last().filter(|last| last.portion == RampState::Drain)?;
            TimeSlices(own).point(objective, light)
        };
        (0..).map_while(point).collect()
    }
}

impl<'a> TimeSlices<'a> {
    pub fn of(all: &'a [TimeSlice], stretch: LoadPhase) -> Self {
        Self(all.iter().filter(|slice| slice.stretch == stretch).collect())
    }

    pub fn pace(&self) -> Option<LoadModel> {
        Some(self.0.first()?.pace)
    }

    pub fn offered(&self) -> Option<f64> {
        if let LoadModel::Rate(rate) = self.pace()? { Some(rate) } else { None }
    }

    pub fn steady(&self) -> impl DoubleEndedIterator<Item = &'a TimeSlice> {
        self.0.iter().copied().filter(|slice| slice.portion == RampState::Steady)
    }

    /// With the commonest failure first.
    pub fn tally(&self) -> ConnectionCounts {
        let mut sum = ConnectionCounts::default();
        self.0.iter().for_each(|slice| sum.merge(&slice.tally));
        sum.failures.sort_by_key(|failure| Reverse(failure.count));
        sum
    }

    fn steady_s(&self) -> f64 {
        self.steady().map(|slice| slice.wall_ns as f64 / 1e9).sum()
    }

    /// Successes over wall time.
    pub fn rate(&self) -> Option<f64> {
        let successes: u64 = self.steady().map(|slice| slice.tally.successes()).sum();
        (successes > 0).then(|| successes as f64 / self.steady_s())
    }

    pub fn rate_interval(&self) -> Option<Interval> {
        let rates: Vec<_> = self.rates().iter().map(|round| round.values[0]).collect();
        mean_interval(self.rate()?, &rates).map(|[low, high]| [low.max(0.0), high])
    }

    pub fn rates(&self) -> Vec<Round> {
        self.by_round(|slice| Some(slice.tally.successes() as f64 * 1e9 / slice.wall_ns as f64))
    }

    pub fn by_round(&self, value: impl Fn(&TimeSlice) -> Option<f64>) -> Vec<Round> {
        let round = |slice: &TimeSlice| Some(Round { number: slice.round, repeat: 0, values: vec![value(slice)?] });
        self.steady().filter_map(round).collect()
    }

    /// For each success, from an idle side to an idle side, so that no connection is counted in part.
    pub fn cpu_us(&self, side: Side) -> Option<f64> {
        let ns: u64 = self.0.iter().map(|slice| Some(usage(slice, side)?.cpu_ns)).sum::<Option<_>>()?;
        let successes: u64 = self.0.iter().map(|slice| slice.tally.successes()).sum();
        (successes > 0).then(|| ns as f64 / 1e3 / successes as f64)
    }

    pub fn cores(&self, side: Side) -> Option<usize> {
        Some(usage(self.0.first()?, side)?.cores)
    }

    pub fn busy_percent(&self, side: Side) -> Option<f64> {
        let ns: u64 = self.steady().map(|slice| Some(usage(slice, side)?.cpu_ns)).sum::<Option<_>>()?;
        let core_s = self.steady_s() * self.cores(side)? as f64;
        (core_s > 0.0).then(|| ns as f64 / 1e7 / core_s)
    }

    /// Failures rank as slowest. A ramp to a number of connections is left out, being less loaded.
    pub fn times(&self, of: fn(&ConnectionCounts) -> &Histogram) -> Option<Distribution> {
        let counted = |slice: &&&TimeSlice| slice.portion != RampState::Ramp || self.offered().is_some();
        let slices = || self.0.iter().filter(counted);
        let attempts: u64 = slices().map(|slice| of(&slice.tally).count() + slice.tally.failed()).sum();
        let (step, mut seen) = (attempts.div_ceil(MAX_VALUES).max(1), 0);
        let mut rounds: Vec<Round> = Vec::new();
        for slice in slices() {
            if rounds.last().is_none_or(|round| round.number != slice.round) {
                rounds.push(Round { number: slice.round, repeat: 0, values: Vec::new() });
            }
            let values = &mut rounds.last_mut()?.values;
            for (ms, count) in of(&slice.tally).counts().chain([(f64::INFINITY, slice.tally.failed())]) {
                values.extend(std::iter::repeat_n(ms, ((seen + count) / step - seen / step) as usize));
                seen += count;
            }
        }
        rounds.retain(|round| !round.values.is_empty());
        let thinned = describe(&rounds)?;
        let all = || slices().flat_map(|slice| of(&slice.tally).counts()).map(|(ms, _)| ms);
        Some(Distribution {
            min: all().fold(thinned.min, f64::min),
            max: all().fold(thinned.max, f64::max),
            outliers: thinned.outliers.map(|count| count * step as usize),
            ..thinned
        })
    }

    pub fn handshake_ms(&self) -> Option<Distribution> {
        self.times(|tally| &tally.handshake_ns)
    }

    /// Whether the server completes what it is offered at a fixed rate, apart from the share that it fails at any load.
    pub(super) fn keeps_up(&self, failing_share: f64) -> Option<bool> {
        let offered = self.offered()? * self.steady_s() * (1.0 - failing_share);
        let done = self.rate().unwrap_or(0.0) * self.steady_s();
        Some(done >= KEEPING_UP * offered - 2.0 * offered.min(100.0).sqrt())
    }

    /// `light` are the cell's errors at light load.
    fn point(&self, objective: Objective, light: Proportion) -> Option<Point> {
        let (offered_per_s, handshake_ms, failures) = (self.offered()?, self.handshake_ms(), self.tally().failed());
        let reached = handshake_ms.as_ref().and_then(|ms| {
            let percentile = match objective.percentile {
                50 => ms.median,
                95 => ms.p95,
                _ => ms.p99,
            };
            // With too few attempts for the percentile, all of them must be in time.
            percentile.or((failures == 0).then_some(ms.max))
        });
        // If the server fails too often even at light load, a short step without a failure may be luck.
        let allowed = 1.0 - f64::from(objective.percentile) / 100.0;
        let is_reliable = light.share() <= allowed || errors::of(self).is_below(light);
        let reason = match reached {
            None => Some("too many failures"),
            Some(ms) if ms > objective.ms => Some("too slow"),
            _ if !self.keeps_up(light.share())? => Some("the server fell behind"),
            _ if !is_reliable => Some("it fails too often at light load"),
            _ => None,
        };
        Some(Point {
            offered_per_s,
            handshakes_per_s: self.rate(),
            failures,
            server_busy_percent: self.busy_percent(Side::Server),
            meets_objective: reason.is_none(),
            reason,
            handshake_ms,
        })
    }
}

fn usage(slice: &TimeSlice, side: Side) -> Option<Usage> {
    if side == Side::Client { Some(slice.client) } else { slice.server }
}
