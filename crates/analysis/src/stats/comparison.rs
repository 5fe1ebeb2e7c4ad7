//! Compares a cell with its baseline: round by round, or by a quantile of all their samples.

use std::collections::HashMap;

use super::bootstrap::{Pool, percentile_interval};
use super::interval::{self, Interval};
use super::{Estimate, Round, finite, median, quantile, sorted};

/// The ratio and the difference between a cell's values and its baseline's, with 95% confidence intervals.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// The cell's value over the baseline's.
    pub ratio: f64,
    /// The confidence interval of the ratio.
    pub ratio_ci: Option<Interval>,
    /// The cell's value less the baseline's.
    pub difference: f64,
    /// The confidence interval of the difference.
    pub difference_ci: Option<Interval>,
}

/// Widens an interval around an estimate by the estimates of single workers.
type Widen = fn(Interval, f64, &[f64]) -> Option<Interval>;

impl Comparison {
    /// `estimate` gives the value of a contrast between a cell's figure and its baseline's, with its interval.
    fn by(estimate: impl Fn(fn(f64, f64) -> f64, Widen) -> Option<Estimate>) -> Option<Self> {
        let (ratio, ratio_ci) = estimate(|ours, base| ours / base, interval::widen_positive)?;
        let (difference, difference_ci) = estimate(|ours, base| ours - base, interval::widen)?;
        Some(Self { ratio, ratio_ci, difference, difference_ci })
    }
}

/// Each round that the two have in common, with the cell's median and the baseline's.
fn paired_medians<'a>(cell: &'a [Round], baseline: &[Round]) -> impl Iterator<Item = (&'a Round, f64, f64)> + use<'a> {
    let centre = |round: &Round| median(round.values.iter().copied());
    let base: HashMap<u32, f64> = baseline.iter().filter_map(|round| Some((round.number, centre(round)?))).collect();
    cell.iter().filter_map(move |round| Some((round, centre(round)?, *base.get(&round.number)?)))
}

/// The ratio of the medians in each round where both have one.
pub fn ratios(cell: &[Round], baseline: &[Round]) -> Vec<Round> {
    let ratio =
        |(round, ours, base): (&Round, _, _)| Some(Round { values: vec![finite(ours)? / finite(base)?], ..*round });
    paired_medians(cell, baseline).filter_map(ratio).collect()
}

/// Takes both medians in each round that the two share, and then the median of the rounds' ratios
/// and differences. Drift that hits both alike cancels. `None` if no round gives a ratio.
pub fn compare(cell: &[Round], baseline: &[Round]) -> Option<Comparison> {
    // A round that failed on both sides favours neither.
    let pairs: Vec<(u32, f64, f64)> = paired_medians(cell, baseline)
        .map(|(round, ours, base)| (round.repeat, ours, base))
        .filter(|(_, ours, base)| ours.is_finite() || base.is_finite())
        .collect();

    Comparison::by(|contrast, widen| {
        let contrasts = |pairs: &[(u32, f64, f64)]| sorted(pairs.iter().map(|&(_, ours, base)| contrast(ours, base)));
        let all = contrasts(&pairs);
        let value = finite(quantile(&all, 0.5)?)?;
        let by_worker: Vec<f64> =
            pairs.chunk_by(|a, b| a.0 == b.0).filter_map(|pairs| quantile(&contrasts(pairs), 0.5)).collect();
        Some((value, interval::of_median(&all).and_then(|within| widen(within, value, &by_worker))))
    })
}

/// Compares the quantile `p` of all samples, so that the ratio is the quotient of the two figures that a table shows.
///
/// This suits times that a path decides. They do not drift, and under loss they fall into groups a round trip or
/// a time-out apart, where the median of a short round says little about that of the whole.
pub fn compare_quantiles(cell: &[Round], baseline: &[Round], p: f64) -> Option<Comparison> {
    let pools = [cell, baseline].map(Pool::new);
    let [ours, base] = pools.each_ref().map(|pool| quantile(&pool.values, p).and_then(finite));
    let (ours, base) = ours.zip(base)?;
    let mut resampled = pools[0].resampled(p).zip(pools[1].resampled(p));
    // Cells that took part in the same rounds are resampled together, and others independently.
    if let Some((_, base)) = &mut resampled
        && !cell.iter().map(|round| round.number).eq(baseline.iter().map(|round| round.number))
    {
        base.rotate_left(1);
    }
    let of_worker = |rounds: &[Round], repeat| {
        let values = rounds.iter().filter(|round| round.repeat == repeat).flat_map(|round| &round.values);
        quantile(&sorted(values.copied()), p)
    };
    let repeats = cell.chunk_by(|a, b| a.repeat == b.repeat).map(|rounds| rounds[0].repeat);
    let workers: Vec<_> =
        repeats.filter_map(|repeat| of_worker(cell, repeat).zip(of_worker(baseline, repeat))).collect();

    Comparison::by(|contrast, widen| {
        let value = finite(contrast(ours, base))?;
        let within = resampled.as_ref().and_then(|(ours, base)| {
            let contrasts = ours.iter().zip(base).map(|(&ours, &base)| contrast(ours, base));
            // A resample whose quantile is a failure on both sides favours neither.
            let contrasts = contrasts.filter(|contrast| !contrast.is_nan()).collect();
            percentile_interval(contrasts, value, pools[0].blocks().min(pools[1].blocks()))
        });
        let by_worker: Vec<_> = workers.iter().map(|&(ours, base)| contrast(ours, base)).collect();
        Some((value, within.and_then(|within| widen(within, value, &by_worker))))
    })
}
