//! Confidence intervals for pooled quantiles, by a bootstrap that resamples whole rounds.

use std::sync::OnceLock;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use statrs::distribution::{ContinuousCDF, Normal};

use super::interval::{Interval, MIN_ROUNDS, student};
use super::{Round, finite, quantile, sorted};

const RESAMPLES: usize = 1000;
/// With more rounds than this, neighbouring rounds form a block and are resampled together.
const MAX_BLOCKS: usize = 64;

/// How often each block is drawn in one resample.
type Resample = [u8; MAX_BLOCKS];

/// The values of all rounds in sorted order, each with the index of its block of rounds.
pub(super) struct Pool {
    pub values: Vec<f64>,
    block_of: Vec<usize>,
    sizes: Vec<u32>,
}

impl Pool {
    /// Pools the values of these rounds.
    pub fn new(rounds: &[Round]) -> Self {
        let blocks = rounds.len().min(MAX_BLOCKS);
        let mut tagged: Vec<(f64, usize)> = rounds
            .iter()
            .enumerate()
            .flat_map(|(index, round)| round.values.iter().map(move |&value| (value, index * blocks / rounds.len())))
            .collect();
        tagged.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (values, block_of): (_, Vec<_>) = tagged.into_iter().unzip();
        Self { values, sizes: counts(&block_of, blocks), block_of }
    }

    /// The 95% confidence interval of the quantile `p`; `None` with too few rounds, or if it reaches a failure.
    pub fn interval(&self, p: f64) -> Option<Interval> {
        let estimate = finite(quantile(&self.values, p)?)?;
        percentile_interval(self.resampled(p)?, estimate, self.blocks())
    }

    /// The number of blocks that a resample draws from.
    pub fn blocks(&self) -> usize {
        self.sizes.len()
    }

    /// The quantile `p` of each resample; `None` with too few rounds. Pools with as many blocks draw the same ones.
    pub fn resampled(&self, p: f64) -> Option<Vec<f64>> {
        if self.blocks() < MIN_ROUNDS {
            return None;
        }
        // Each resample's quantile lies near the pooled one, so the search starts there.
        let pivot = (self.values.len() as f64 * p) as usize;
        let below_pivot = counts(&self.block_of[..pivot], self.blocks());
        let resampled = resamples(self.blocks()).iter().map(|weights| {
            let weighted = |counts: &[u32]| counts.iter().zip(weights).map(|(&count, &by)| count * u32::from(by)).sum();
            let total: u32 = weighted(&self.sizes);
            self.value_of_rank(((f64::from(total) * p).ceil() as u32).max(1), weights, pivot, weighted(&below_pivot))
        });
        Some(resampled.collect())
    }

    /// The `rank`th smallest value when each counts as often as its block's weight. `below` is the
    /// weight of the values before `index`.
    fn value_of_rank(&self, rank: u32, weights: &Resample, mut index: usize, mut below: u32) -> f64 {
        let weight = |index: usize| u32::from(weights[self.block_of[index]]);
        while below >= rank {
            index -= 1;
            below -= weight(index);
        }
        while index + 1 < self.values.len() && below + weight(index) < rank {
            below += weight(index);
            index += 1;
        }
        self.values[index]
    }
}

/// A percentile interval, expanded by Student's t because a plain one is too narrow for few blocks.
pub(super) fn percentile_interval(resampled: Vec<f64>, estimate: f64, blocks: usize) -> Option<Interval> {
    let resampled = sorted(resampled);
    let expansion = (blocks as f64 / (blocks as f64 - 1.0)).sqrt();
    let tail = Normal::standard().cdf(-expansion * student(blocks)?);
    let low = finite(quantile(&resampled, tail)?)?;
    let high = finite(quantile(&resampled, 1.0 - tail)?)?;
    Some([low.min(estimate), high.max(estimate)])
}

fn counts(block_of: &[usize], blocks: usize) -> Vec<u32> {
    let mut counts = vec![0; blocks];
    for &block in block_of {
        counts[block] += 1;
    }
    counts
}

/// The resamples for so many blocks. Their seed is fixed, so the same records always give the same interval.
fn resamples(blocks: usize) -> &'static [Resample] {
    static ALL: [OnceLock<Vec<Resample>>; MAX_BLOCKS] = [const { OnceLock::new() }; MAX_BLOCKS];
    ALL[blocks - 1].get_or_init(|| {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let resample = |_| {
            let mut weights = [0; MAX_BLOCKS];
            for _ in 0..blocks {
                weights[random.random_range(0..blocks as u32) as usize] += 1;
            }
            weights
        };
        (0..RESAMPLES).map(resample).collect()
    })
}
