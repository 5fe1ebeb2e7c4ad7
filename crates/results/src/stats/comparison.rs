//! A cell against its baseline, round by round.

use std::collections::HashMap;

use super::interval::{self, Interval};
use super::{Round, finite, median, quantile, sorted};

#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub ratio: f64,
    pub ratio_ci: Option<Interval>,
    pub difference: f64,
    pub difference_ci: Option<Interval>,
}

/// Each round that the two share, with the median of either.
fn side_by_side<'a>(cell: &'a [Round], baseline: &[Round]) -> impl Iterator<Item = (&'a Round, f64, f64)> + use<'a> {
    let centre = |round: &Round| median(round.values.iter().copied());
    let base: HashMap<u32, f64> = baseline.iter().filter_map(|round| Some((round.number, centre(round)?))).collect();
    cell.iter().filter_map(move |round| Some((round, centre(round)?, *base.get(&round.number)?)))
}

/// The ratio of the medians in each round where both have one.
pub fn ratios(cell: &[Round], baseline: &[Round]) -> Vec<Round> {
    let ratio =
        |(round, own, base): (&Round, _, _)| Some(Round { values: vec![finite(own)? / finite(base)?], ..*round });
    side_by_side(cell, baseline).filter_map(ratio).collect()
}

/// Takes both medians in each round that the two share, and then the median of the rounds' ratios
/// and differences. Drift that hits both alike cancels. `None` if no round gives a ratio.
pub fn compare(cell: &[Round], baseline: &[Round]) -> Option<Comparison> {
    // A round that failed on both sides favours neither.
    let pairs: Vec<(u32, f64, f64)> = side_by_side(cell, baseline)
        .map(|(round, own, base)| (round.repeat, own, base))
        .filter(|(_, own, base)| own.is_finite() || base.is_finite())
        .collect();

    type Widen = fn(Interval, f64, &[f64]) -> Option<Interval>;
    let estimate = |contrast: fn(f64, f64) -> f64, widen: Widen| {
        let contrasts = |pairs: &[(u32, f64, f64)]| sorted(pairs.iter().map(|&(_, own, base)| contrast(own, base)));
        let all = contrasts(&pairs);
        let value = finite(quantile(&all, 0.5)?)?;
        let by_worker: Vec<f64> =
            pairs.chunk_by(|a, b| a.0 == b.0).filter_map(|pairs| quantile(&contrasts(pairs), 0.5)).collect();
        Some((value, interval::of_median(&all).and_then(|within| widen(within, value, &by_worker))))
    };
    let (ratio, ratio_ci) = estimate(|own, base| own / base, interval::widen_positive)?;
    let (difference, difference_ci) = estimate(|own, base| own - base, interval::widen)?;
    Some(Comparison { ratio, ratio_ci, difference, difference_ci })
}
