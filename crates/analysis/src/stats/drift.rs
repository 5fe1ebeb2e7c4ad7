//! A figure of one run, and how far it would move in another run.
//!
//! An interval within a run says nothing of that: whole runs are slowed by other work, and by where the
//! scheduler puts their threads. So the run's own drift, from one part to the next, stands in for it.

use statrs::distribution::{ContinuousCDF, Normal};

use super::{Interval, MIN_ROUNDS, Round, deviation, finite, quantile, sorted};

/// A run's rounds are cut into this many consecutive parts, between which its drift is measured.
const PARTS: usize = MIN_ROUNDS;

/// The quantile that counts as the best time. Disturbance only ever adds time, so it moves least.
const BEST: f64 = 0.02;
/// The terms of the best time's drift: the weight of its deviation between parts, the weight of its distance from the
/// median, and a floor. They were fitted to identical runs on a shared machine.
const BEST_DRIFT: [f64; 3] = [0.4, 0.2, 0.015];

/// The chance of any false alarm among all the figures of a comparison.
pub(super) const FALSE_ALARM: f64 = 0.05;
const Z_95: f64 = 1.96;

/// The statistic by which two runs are compared, with its model of drift.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    /// The median. Its drift combines `weight` times its deviation between parts of the run with a `floor`.
    Median { weight: f64, floor: f64 },
    /// The 2nd percentile.
    Best,
}

/// A statistic of one run, with how far it would drift in another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DriftingValue {
    pub value: f64,
    /// The standard deviation of the value's logarithm between runs; `None` with too few rounds.
    pub drift: Option<f64>,
}

impl DriftingValue {
    /// Takes the statistic of these rounds; `None` unless it is positive and finite.
    pub fn of(rounds: &[Round], statistic: Statistic) -> Option<Self> {
        let pooled = |rounds: &[Round]| sorted(rounds.iter().flat_map(|round| round.values.iter().copied()));
        let (p, all) = (if statistic == Statistic::Best { BEST } else { 0.5 }, pooled(rounds));
        let value = finite(quantile(&all, p)?).filter(|&value| value > 0.0)?;
        let drift = || {
            let part = |index| &rounds[index * rounds.len() / PARTS..(index + 1) * rounds.len() / PARTS];
            let logs: Option<Vec<_>> = (0..PARTS).map(|index| Some(quantile(&pooled(part(index)), p)?.ln())).collect();
            let between = deviation(&logs?)?;
            finite(match statistic {
                Statistic::Median { weight, floor } => (weight * between).hypot(floor),
                Statistic::Best => {
                    let distance = (quantile(&all, 0.5)? / value).ln();
                    (BEST_DRIFT[0] * between).hypot(BEST_DRIFT[1] * distance).hypot(BEST_DRIFT[2])
                }
            })
        };
        Some(Self { value, drift: drift() })
    }

    /// The confidence interval of the ratio to `earlier`. It is 95% for one figure, and widens with the number of
    /// `figures` that are compared at once (a Bonferroni correction).
    pub fn ratio_interval(self, earlier: Self, figures: usize) -> Option<Interval> {
        let z = Normal::standard().inverse_cdf(1.0 - FALSE_ALARM / figures.max(1) as f64).max(Z_95);
        let half = z * self.drift?.hypot(earlier.drift?);
        Some([-half, half].map(|step| self.value / earlier.value * step.exp()))
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn an_interval_is_centred_on_the_true_factor_and_widens_with_more_figures(
        values in proptest::collection::vec(proptest::collection::vec(1.0..3.0f64, 1..9), 1..30),
        factor in 0.5..2.0f64,
    ) {
        let scaled = |by: f64| {
            let round = |(values, number): (&Vec<f64>, u32)| Round { number, repeat: 0, values: values.iter().map(|value| value * by).collect() };
            Vec::from_iter(values.iter().zip(0..).map(round))
        };
        for statistic in [Statistic::Best, Statistic::Median { weight: 1.0, floor: 0.01 }] {
            let [before, after] = [1.0, factor].map(|by| DriftingValue::of(&scaled(by), statistic).unwrap());
            let intervals = after.ratio_interval(before, 1).zip(after.ratio_interval(before, 100));
            proptest::prop_assert_eq!(intervals.is_some(), values.len() >= MIN_ROUNDS);
            if let Some(([low, high], [lower, _])) = intervals {
                proptest::prop_assert!(lower < low && low < factor && ((low * high).sqrt() / factor - 1.0).abs() < 1e-9);
            }
        }
    }
}
