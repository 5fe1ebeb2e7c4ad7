//! The difference between a quantile of two cells whose nth attempts met the same draws.
//!
//! One difference of two order statistics has all the noise of two single samples. The median of the differences at the
//! quantiles around it has far less, and is the same figure wherever the difference changes steadily with the quantile.

use super::bootstrap::{Pool, percentile_interval};
use super::{Estimate, Round, finite, median, quantile};

/// The quantiles lie within this of the one that is asked for, or within a tenth of its distance from 1.
const MAX_HALF_WIDTH: f64 = 0.03;
/// The number of quantiles on each side of it.
const STEPS: i32 = 8;
/// Draws cover a mix evenly only over many attempts, so the bootstrap resamples a few long blocks of them.
const BLOCKS: usize = 16;

/// A cell's quantile `p` less its baseline's, over the attempts that both have. `None` if it lands on a failure.
pub(crate) fn quantile_shift(cell: &[f64], baseline: &[f64], p: f64) -> Option<Estimate> {
    let attempts = cell.len().min(baseline.len());
    let [ours, base] = [cell, baseline].map(|values| {
        let blocks = values[..attempts].chunks(attempts.div_ceil(BLOCKS).max(1)).zip(0..);
        Pool::new(&Vec::from_iter(blocks.map(|(values, number)| Round { number, repeat: 0, values: values.into() })))
    });
    let half_width = MAX_HALF_WIDTH.min((1.0 - p) / 10.0);
    let around = || (-STEPS..=STEPS).map(|step| p + half_width * f64::from(step) / f64::from(STEPS));
    // Where both are failures, neither is slower.
    let difference = |ours: f64, base: f64| if ours == base { 0.0 } else { ours - base };

    let observed = around().map(|p| Some(difference(quantile(&ours.values, p)?, quantile(&base.values, p)?)));
    let value = finite(median(observed.collect::<Option<Vec<_>>>()?)?)?;
    let resampled: Option<Vec<_>> = around().map(|p| ours.resampled(p).zip(base.resampled(p))).collect();
    let ci = resampled.and_then(|all| {
        let of_resample = |index: usize| median(all.iter().map(|(ours, base)| difference(ours[index], base[index])));
        percentile_interval((0..all[0].0.len()).filter_map(of_resample).collect(), value, ours.blocks())
    });
    Some((value, ci))
}
