//! The distribution of one quantity in one cell.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::Serialize;

use super::bootstrap::Pool;
use super::interval::{Interval, TAIL_SAMPLES, widen_positive};
use super::{Round, deviation, finite, mean, quantile, sorted};

/// A percentile is given once this many samples lie beyond it. From there, the true one is below the
/// largest sample 95% of the time.
const SAMPLES_BEYOND: f64 = 3.0;

/// Summary statistics of some samples. Percentiles rank failures as slowest; the mean, the standard deviation and the
/// extremes are of successes.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Distribution {
    /// The median; `None` if it lands on a failure.
    pub median: Option<f64>,
    /// The 95% confidence interval of the median.
    pub ci: Option<Interval>,
    /// The arithmetic mean.
    pub mean: Option<f64>,
    /// The lower quartile. Each percentile is `None` with too few samples, or if it lands on a failure.
    pub p25: Option<f64>,
    /// The upper quartile.
    pub p75: Option<f64>,
    /// The 95th percentile.
    pub p95: Option<f64>,
    /// The 95% confidence interval of p95.
    pub p95_ci: Option<Interval>,
    /// The 99th percentile.
    pub p99: Option<f64>,
    /// The smallest value.
    pub min: f64,
    /// The largest value.
    pub max: f64,
    /// The sample standard deviation.
    pub stddev: Option<f64>,
    /// Successes more than 1.5 interquartile ranges outside the quartiles. They stay in every figure.
    pub outliers: Option<usize>,
}

/// Summarises the values of all rounds; `None` if no attempt succeeded.
pub fn describe(rounds: &[Round]) -> Option<Distribution> {
    let pool = Pool::new(rounds);
    let all = &pool.values;
    let successes = &all[..all.partition_point(|value| value.is_finite())];
    let (&min, &max) = successes.first().zip(successes.last())?;

    let percentile = |p: f64| finite(quantile(all, p)?).filter(|_| has_percentile(all.len(), p));
    let workers: Vec<Vec<f64>> = rounds
        .chunk_by(|a, b| a.repeat == b.repeat)
        .map(|rounds| sorted(rounds.iter().flat_map(|round| round.values.iter().copied())))
        .collect();
    let interval = |p| {
        let by_worker: Vec<f64> = workers.iter().filter_map(|values| quantile(values, p)).collect();
        widen_positive(pool.interval(p)?, quantile(all, p)?, &by_worker)
    };
    let (p25, p75) = (percentile(0.25), percentile(0.75));
    Some(Distribution {
        median: quantile(all, 0.5).and_then(finite),
        ci: interval(0.5),
        mean: mean(successes.iter().copied()),
        p25,
        p75,
        p95: percentile(0.95),
        p95_ci: if all.len() >= TAIL_SAMPLES { interval(0.95) } else { None },
        p99: percentile(0.99),
        min,
        max,
        stddev: deviation(successes),
        outliers: p25
            .zip(p75)
            .map(|(low, high)| successes.iter().filter(|value| !tukey_fences(low, high).contains(value)).count()),
    })
}

/// Whether so many samples are enough to give the quantile `p`.
pub(crate) fn has_percentile(samples: usize, p: f64) -> bool {
    samples as f64 * p.min(1.0 - p) + 1e-9 >= SAMPLES_BEYOND
}

/// The range outside which a value is an outlier.
fn tukey_fences(p25: f64, p75: f64) -> RangeInclusive<f64> {
    p25 - 1.5 * (p75 - p25)..=p75 + 1.5 * (p75 - p25)
}

/// The mean and the standard deviation without outliers.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Trimmed {
    /// The arithmetic mean.
    pub mean: f64,
    /// The sample standard deviation.
    pub stddev: Option<f64>,
}

/// The figures of the values that `all`, their distribution, does not count as outliers.
pub fn trimmed(rounds: &[Round], all: &Distribution) -> Option<Trimmed> {
    let fences = tukey_fences(all.p25?, all.p75?);
    let kept: Vec<_> =
        rounds.iter().flat_map(|round| &round.values).copied().filter(|value| fences.contains(value)).collect();
    Some(Trimmed { mean: mean(kept.iter().copied())?, stddev: deviation(&kept) })
}
