//! Whether two classes of calls take different times, after Reparaz, Balasch and Verbauwhede's dudect.

use super::{deviation, mean, median, quantile, sorted};

/// Interruptions make a long tail that hides small differences, so the test is also made below these quantiles.
const CROPS: [f64; 5] = [1.0, 0.99, 0.9, 0.75, 0.5];
/// With fewer calls in a class, Welch's t is far from normal.
const MIN_IN_A_CLASS: usize = 30;

/// The outcome of Welch's t-test between calls with a fixed input and calls with other inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    /// Welch's t, positive if the fixed input is slower.
    pub t: f64,
    /// The standard error of the difference between the means, in the unit of the times.
    pub standard_error: f64,
}

/// The crop at which the classes differ most clearly. Each call is its time and whether its input was
/// the fixed one. Times count from their round's median, which takes drift out.
pub fn largest_difference(rounds: &[Vec<(f64, bool)>]) -> Option<Difference> {
    let mut calls = Vec::new();
    for round in rounds {
        let centre = median(round.iter().map(|(time, _)| *time)).unwrap_or_default();
        calls.extend(round.iter().map(|&(time, fixed)| (time - centre, fixed)));
    }
    let times = sorted(calls.iter().map(|(time, _)| *time));
    let below = |crop| {
        let limit = quantile(&times, crop)?;
        let class = |wanted| {
            let kept = calls.iter().filter(|&&(time, fixed)| fixed == wanted && time <= limit);
            let kept: Vec<_> = kept.map(|(time, _)| *time).collect();
            let spread = deviation(&kept).filter(|_| kept.len() >= MIN_IN_A_CLASS)?;
            Some((mean(kept.iter().copied())?, spread.powi(2) / kept.len() as f64))
        };
        let (fixed, random) = (class(true)?, class(false)?);
        let standard_error = (fixed.1 + random.1).sqrt();
        (standard_error > 0.0).then(|| Difference { t: (fixed.0 - random.0) / standard_error, standard_error })
    };
    CROPS.into_iter().filter_map(below).max_by(|a, b| a.t.abs().total_cmp(&b.t.abs()))
}
