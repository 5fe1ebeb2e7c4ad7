//! An audience: the mix of paths over which a site's visitors connect.

use serde::{Deserialize, Serialize};

/// Paths, each with the share of the connections that take it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Audience {
    /// The value of `--audience`: the name of a built-in audience, or the path of a file.
    pub source: String,
    /// In the order of their round-trip times. There is at least one, and their shares add up to 1.
    pub paths: Vec<AudiencePath>,
}

/// No number in an audience is NaN, since neither a file nor JSON can give one.
impl Eq for Audience {}

/// One path of an audience. Down is from the server to the client.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AudiencePath {
    pub share: f64,
    pub rtt_ms: f64,
    pub loss_down_percent: f64,
    pub loss_up_percent: f64,
    /// `None` is unlimited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub down_bit_per_s: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub up_bit_per_s: Option<u64>,
}

impl Audience {
    /// The most paths that are kept. Every cell of a plan stores them.
    pub const MAX_PATHS: usize = 1000;

    /// The audience of these paths, whose shares may be any weights; `None` if no weight is above 0.
    ///
    /// Equal paths are merged. If more than [`Self::MAX_PATHS`] remain, those at evenly spaced quantiles of the
    /// round-trip time stand for them all.
    pub fn new(source: String, mut paths: Vec<AudiencePath>) -> Option<Self> {
        paths.retain(|path| path.share > 0.0);
        // None of these numbers is negative, so their bits are in the order of their values.
        let properties = |path: &AudiencePath| {
            let numbers = [path.rtt_ms, path.loss_down_percent, path.loss_up_percent].map(f64::to_bits);
            (numbers, path.down_bit_per_s, path.up_bit_per_s)
        };
        let merge = |paths: &mut Vec<AudiencePath>| {
            paths.dedup_by(|next, kept| {
                let is_equal = properties(next) == properties(kept);
                kept.share += if is_equal { next.share } else { 0.0 };
                is_equal
            });
        };
        paths.sort_unstable_by_key(properties);
        merge(&mut paths);
        if paths.len() > Self::MAX_PATHS {
            paths = evenly_spaced(&paths);
            merge(&mut paths);
        }
        let total: f64 = paths.iter().map(|path| path.share).sum();
        for path in &mut paths {
            path.share /= total;
        }
        (!paths.is_empty()).then_some(Self { source, paths })
    }

    /// The path at this quantile of the round-trip time, from 0 to 1.
    pub fn at(&self, quantile: f64) -> &AudiencePath {
        let mut below = 0.0;
        let reaches_it = |path: &&AudiencePath| {
            below += path.share;
            below > quantile
        };
        self.paths.iter().find(reaches_it).unwrap_or(&self.paths[self.paths.len() - 1])
    }
}

/// The path at the middle of each of [`Audience::MAX_PATHS`] equal parts of the weight.
fn evenly_spaced(sorted: &[AudiencePath]) -> Vec<AudiencePath> {
    let part = sorted.iter().map(|path| path.share).sum::<f64>() / Audience::MAX_PATHS as f64;
    let (mut kept, mut below) = (Vec::new(), 0.0);
    for path in sorted {
        below += path.share;
        while kept.len() < Audience::MAX_PATHS && (kept.len() as f64 + 0.5) * part < below {
            kept.push(AudiencePath { share: 1.0, ..*path });
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn audience(rows: impl IntoIterator<Item = (f64, f64)>) -> Option<Audience> {
        let path = |(rtt_ms, share)| AudiencePath { rtt_ms, share, ..AudiencePath::default() };
        Audience::new(String::new(), rows.into_iter().map(path).collect())
    }

    #[test]
    fn equal_paths_are_merged_and_weights_become_shares() {
        let mix = audience([(200.0, 1.0), (20.0, 2.0), (5.0, 0.0), (20.0, 1.0)]).unwrap();
        assert_eq!(
            Vec::from_iter(mix.paths.iter().map(|path| (path.rtt_ms, path.share))),
            [(20.0, 0.75), (200.0, 0.25)]
        );
        assert_eq!([0.0, 0.74, 0.76, 1.0].map(|quantile| mix.at(quantile).rtt_ms), [20.0, 20.0, 200.0, 200.0]);
        assert_eq!(audience([(5.0, 0.0)]), None);
    }

    proptest! {
        #![proptest_config(Config { cases: 20, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_reduced_audience_keeps_the_share_below_any_time(
            rows in prop::collection::vec((0.0..500.0, 0.1..50.0), 1001..4000),
            limit_ms in 0.0..500.0,
        ) {
            let paths = audience(rows.clone()).unwrap().paths;
            let weight = |limit_ms| rows.iter().filter(|row| row.0 < limit_ms).map(|row| row.1).sum::<f64>();
            let kept: f64 = paths.iter().filter(|path| path.rtt_ms < limit_ms).map(|path| path.share).sum();
            prop_assert!(paths.len() <= Audience::MAX_PATHS);
            prop_assert!((kept - weight(limit_ms) / weight(501.0)).abs() <= 0.000_501);
        }
    }
}
