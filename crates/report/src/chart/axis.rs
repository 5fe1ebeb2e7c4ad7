//! An axis that is linear or logarithmic, with its ticks.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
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
    /// A linear axis between these ends.
    pub fn linear(ends: [f64; 2]) -> Self {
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
            _ => Self::linear([values.first().map_or(0.0, |first| first.min(0.0) * 1.05), max * 1.05]),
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
            1000.0.. => pqshake_results::units::count(value.round() as u64),
            _ => ((value * 1e6).round() / 1e6).to_string(),
        }
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (first, last): (i32, i32)) -> i32 {
        let place = |value: f64| if self.is_logarithmic { value.ln() } else { value };
        let value = if self.is_logarithmic && *value <= 0.0 { self.ends[0] * 1.3 } else { *value };
        let fraction = (place(value) - place(self.ends[0])) / (place(self.ends[1]) - place(self.ends[0]));
        first + (f64::from(last - first) * fraction.clamp(0.0, 1.0)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let max = hint.max_num_points();
        if max == 0 || !self.is_logarithmic {
            return RangedCoordf64::from(self.range()).key_points(hint);
        }
        if !self.sizes.is_empty() {
            // Each needs room for its label.
            let (mut ticks, room) = (self.sizes.clone(), 1000 / max as i32);
            ticks.dedup_by(|next, kept| self.map(next, (0, 1000)) - self.map(kept, (0, 1000)) < room);
            return ticks;
        }
        let ticks = |factors: &[f64]| -> Vec<f64> {
            let all = (-6..12).flat_map(|power| factors.iter().map(move |factor| factor * 10f64.powi(power)));
            all.filter(|tick| self.range().contains(tick)).collect()
        };
        [&[1.0, 2.0, 5.0][..], &[1.0, 3.0]].map(ticks).into_iter().find(|all| all.len() <= max).unwrap_or(ticks(&[1.0]))
    }

    fn range(&self) -> Range<f64> {
        self.ends[0]..self.ends[1]
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        self.label(*value)
    }
}
