//! An axis that is linear or logarithmic, with its ticks.

use pqshake_results::units::size;

/// Values that differ by more than this factor are hard to read on a linear axis.
const WIDEST_LINEAR: f64 = 15.0;

/// How an axis is scaled.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scale {
    /// Linear, from zero.
    FromZero,
    /// From zero, or logarithmic if the values are far apart.
    Fitting,
    /// Logarithmic, for sizes in bytes, with a tick at each value and a place for zero.
    Sizes,
}

/// An axis with its range.
#[derive(Clone)]
pub(super) struct Axis {
    ends: [f64; 2],
    is_logarithmic: bool,
    sizes: Vec<f64>,
}

impl Axis {
    fn linear(ends: [f64; 2]) -> Self {
        Self { ends, is_logarithmic: false, sizes: Vec::new() }
    }

    /// An axis that holds all these values.
    pub fn over(scale: Scale, values: impl Iterator<Item = f64>) -> Self {
        let mut values = pqshake_analysis::stats::sorted(values.filter(|value| value.is_finite()));
        values.dedup();
        let min = values.iter().copied().find(|&value| value > 0.0).unwrap_or(1.0);
        let max = values.last().map_or(min, |max| max.max(min));
        match scale {
            Scale::Sizes => {
                let low = if values.first() == Some(&0.0) { min / 10.0 } else { min };
                Self { ends: [low / 1.3, max * 1.3], is_logarithmic: true, sizes: values }
            }
            Scale::Fitting if max > WIDEST_LINEAR * min => {
                Self { ends: [min / 1.3, max * 1.3], is_logarithmic: true, sizes: Vec::new() }
            }
            _ => {
                let (low, high) =
                    (values.first().map_or(0.0, |low| low.min(0.0)), values.last().map_or(0.0, |high| high.max(0.0)));
                Self::linear(if low < high { [low * 1.05, high * 1.05] } else { [0.0, 1.0] })
            }
        }
    }

    /// The axis's title, which says if the scale is logarithmic.
    pub fn title(&self, words: &str) -> String {
        format!("{words}{}", if self.is_logarithmic { ", log scale" } else { "" })
    }

    /// The text of a tick.
    pub fn label(&self, value: f64) -> String {
        match value {
            _ if !self.sizes.is_empty() => size(value as u64),
            _ if value.abs() >= 1000.0 => pqshake_results::units::figure(value),
            _ => ((value * 1e6).round() / 1e6 + 0.0).to_string(),
        }
    }

    /// The place of a value on an axis that runs between these two pixels.
    pub fn pixel(&self, value: f64, [first, last]: [f64; 2]) -> f64 {
        let place = |value: f64| if self.is_logarithmic { value.ln() } else { value };
        let value = if self.is_logarithmic && value <= 0.0 { self.ends[0] * 1.3 } else { value };
        let fraction = (place(value) - place(self.ends[0])) / (place(self.ends[1]) - place(self.ends[0]));
        first + (last - first) * fraction.clamp(0.0, 1.0)
    }

    /// At most about `max` round values.
    pub fn ticks(&self, max: usize) -> Vec<f64> {
        let [low, high] = self.ends;
        let round = |factors: &'static [f64]| {
            (-9..15).flat_map(move |power| factors.iter().map(move |factor| factor * 10f64.powi(power)))
        };
        if !self.is_logarithmic {
            let multiples = |step: f64| (low / step).ceil() as i64..=(high / step).floor() as i64;
            // A scale cannot be read from one tick, so then there are more than `max`.
            let steps = Vec::from_iter(round(&[1.0, 2.0, 5.0]).filter(|&step| multiples(step).nth(1).is_some()));
            let step = *steps.iter().find(|&step| (high - low) / step <= max as f64).or(steps.last()).unwrap_or(&high);
            return multiples(step).map(|index| index as f64 * step).collect();
        }
        let mut ticks = self.sizes.clone();
        if ticks.is_empty() {
            let within = |factors| Vec::from_iter(round(factors).filter(|tick| (low..high).contains(tick)));
            let choices = [&[1.0, 2.0, 5.0][..], &[1.0, 3.0]].map(within);
            ticks = choices.into_iter().find(|all| all.len() <= max).unwrap_or(within(&[1.0]));
        }
        // Each needs room for its label.
        let place = |tick: f64| self.pixel(tick, [0.0, max as f64]);
        ticks.dedup_by(|next, kept| place(*next) - place(*kept) < 0.7);
        ticks
    }
}

#[test]
fn ticks_are_round_and_lie_on_the_axis() {
    let ticks = |scale, values: &[f64]| Axis::over(scale, values.iter().copied()).ticks(5);
    assert_eq!(ticks(Scale::FromZero, &[3.0, 107.0]), [0.0, 50.0, 100.0]);
    assert_eq!(ticks(Scale::FromZero, &[-4.0, -1.0]), [-4.0, -3.0, -2.0, -1.0, 0.0]);
    assert_eq!(ticks(Scale::Fitting, &[1.0, 1000.0]), [1.0, 10.0, 100.0, 1000.0]);
    assert_eq!(ticks(Scale::FromZero, &[]).len(), 6);
    assert_eq!(Axis::over(Scale::FromZero, [-20.0, 45.0].into_iter()).ticks(3), [-20.0, 0.0, 20.0, 40.0]);
}
