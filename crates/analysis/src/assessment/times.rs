//! Sets the times of an option beside those of today's set-up, which met the same visitors.

use pqshake_results::{CellData, Sample};
use schemars::JsonSchema;
use serde::Serialize;

use crate::stats::{Interval, TAIL_SAMPLES, has_percentile, mean, quantile, quantile_shift, sorted};
use crate::summary::samples::timing;

/// A value with its 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Estimated {
    /// The value.
    pub value: f64,
    /// The interval; `None` with too few samples, and for a prediction.
    pub ci: Option<Interval>,
}

/// A figure at the median, p75 and p95 of the visitors. Each is `None` with too few samples, or if it lands on a failure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Percentiles<T> {
    /// The figure at the median.
    pub p50: Option<T>,
    /// The figure at the 75th percentile.
    pub p75: Option<T>,
    /// The figure at the 95th percentile.
    pub p95: Option<T>,
}

impl<T> Percentiles<T> {
    pub(super) fn each(figure: impl Fn(f64) -> Option<T>) -> Self {
        Self { p50: figure(0.5), p75: figure(0.75), p95: figure(0.95) }
    }
}

/// One of the times of a cell's attempts, in ms and in their order. One that never got there is infinite.
pub(super) fn of(data: &CellData, time: fn(&Sample) -> Option<u64>) -> Vec<f64> {
    timing(data, time).into_iter().flat_map(|round| round.values).collect()
}

/// The quantile `p` of some times.
pub(super) fn at(times: &[f64], p: f64) -> Option<f64> {
    let all = sorted(times.iter().copied());
    quantile(&all, p).filter(|value| value.is_finite() && (p == 0.5 || has_percentile(all.len(), p)))
}

/// An option's quantile `p` less today's.
pub(super) fn added(times: &[f64], today: &[f64], p: f64) -> Option<Estimated> {
    let (value, ci) = at(times, p).and(at(today, p)).and(quantile_shift(times, today, p))?;
    let has_an_interval = p < 0.95 || times.len().min(today.len()) >= TAIL_SAMPLES;
    Some(Estimated { value, ci: ci.filter(|_| has_an_interval) })
}

/// The percentage of visitors whose handshake took more round trips than with today's set-up. The nth samples of the two
/// are of the same visitor.
pub(super) fn extra_round_trip_percent(option: &CellData, today: &CellData) -> Option<f64> {
    let round_trips = |sample: &Sample| sample.handshake_ns.and(Some(sample.path.as_ref()?.round_trips));
    let pays = |(ours, today)| Some(if round_trips(ours)? > round_trips(today)? { 100.0 } else { 0.0 });
    mean(option.samples().zip(today.samples()).filter_map(pays))
}
