//! Intervals for pooled quantiles, by resampling whole rounds.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use statrs::distribution::{ContinuousCDF, Normal};

use super::interval::{Interval, MIN_ROUNDS, student};
use super::{Round, finite, quantile, sorted};

const RESAMPLES: usize = 1000;

/// All values in order, each with the index of its round.
pub(super) struct Pool {
    pub values: Vec<f64>,
    owners: Vec<usize>,
    sizes: Vec<u64>,
}

impl Pool {
    pub fn new(rounds: &[Round]) -> Self {
        let mut owned: Vec<(f64, usize)> = rounds
            .iter()
            .enumerate()
            .flat_map(|(index, round)| round.values.iter().map(move |&value| (value, index)))
            .collect();
        owned.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (values, owners) = owned.into_iter().unzip();
        Self { values, owners, sizes: rounds.iter().map(|round| round.values.len() as u64).collect() }
    }

    /// A percentile interval, expanded by Student's t because a plain one is too narrow for few
    /// rounds. The generator is fixed, so the same records always give the same interval.
    pub fn interval(&self, p: f64) -> Option<Interval> {
        let rounds = self.sizes.len();
        let estimate = finite(quantile(&self.values, p)?).filter(|_| rounds >= MIN_ROUNDS)?;

        // Each resample's quantile lies near the pooled one, so the search starts there.
        let pivot = (self.values.len() as f64 * p) as usize;
        let mut below_pivot = vec![0; rounds];
        for &owner in &self.owners[..pivot] {
            below_pivot[owner] += 1;
        }
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut weights = vec![0; rounds];
        let resampled = sorted((0..RESAMPLES).map(|_| {
            weights.fill(0);
            let (mut total, mut below) = (0, 0);
            for _ in 0..rounds {
                let drawn = random.random_range(0..rounds as u32) as usize;
                weights[drawn] += 1;
                total += self.sizes[drawn];
                below += below_pivot[drawn];
            }
            self.value_of_rank(((total as f64 * p).ceil() as u64).max(1), &weights, pivot, below)
        }));

        let stretch = (rounds as f64 / (rounds as f64 - 1.0)).sqrt();
        let tail = Normal::standard().cdf(-stretch * student(rounds)?);
        let low = finite(quantile(&resampled, tail)?)?;
        let high = finite(quantile(&resampled, 1.0 - tail)?)?;
        Some([low.min(estimate), high.max(estimate)])
    }

    /// The `rank`th smallest value when each counts as often as its round's weight. `below` is the
    /// weight of the values before `index`.
    fn value_of_rank(&self, rank: u64, weights: &[u64], mut index: usize, mut below: u64) -> f64 {
        while below >= rank {
            index -= 1;
            below -= weights[self.owners[index]];
        }
        while index + 1 < self.values.len() && below + weights[self.owners[index]] < rank {
            below += weights[self.owners[index]];
            index += 1;
        }
        self.values[index]
    }
}
