//! An axis that is linear or logarithmic, with its ticks.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use pqshake_results::units::size;

/// Values that differ by more than this factor are hard to read on a linear axis.
const WIDEST_LINEAR: f64 = 15.0;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scale {
    FromZero,
    /// From zero, or logarithmic if the values are far apart.
    Fitting,
    /// Of bytes: logarithmic, with a tick at each value, and a place for zero.
    Sizes,
}

#[derive(Clone)]
pub(super) struct Axis {
    ends: [f64; 2],
    is_logarithmic: bool,
    sizes: Vec<f64>,
}

impl Axis {
    pub fn linear(ends: [f64; 2]) -> Self {
        Self { ends, is_logarithmic: false, sizes: Vec::new() }
    }

    pub fn over(scale: Scale, values: impl Iterator<Item = f64>) -> Self {
        let mut values = pqshake_analysis::stats::sorted(values.filter(|value| value.is_finite()));
        values.dedup();
        let least = values.iter().copied().find(|&value| value > 0.0).unwrap_or(1.0);
        let most = values.last().map_or(least, |most| most.max(least));
        match scale {
            Scale::Sizes => {
                let low = if values.first() == Some(&0.0) { least / 10.0 } else { least };
                Self { ends: [low / 1.3, most * 1.3], is_logarithmic: true, sizes: values }
            }
            Scale::Fitting if most > WIDEST_LINEAR * least => {
                Self { ends: [least / 1.3, most * 1.3], is_logarithmic: true, sizes: Vec::new() }
            }
            _ => Self::linear([values.first().map_or(0.0, |first| first.min(0.0) * 1.05), most * 1.05]),
        }
    }

    pub fn title(&self, words: &str) -> String {
        format!("{words}{}", if self.is_logarithmic { ", log scale" } else { "" })
    }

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
        let share = (place(value) - place(self.ends[0])) / (place(self.ends[1]) - place(self.ends[0]));
        first + (f64::from(last - first) * share.clamp(0.0, 1.0)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let most = hint.max_num_points();
        if most == 0 || !self.is_logarithmic {
            return RangedCoordf64::from(self.range()).key_points(hint);
        }
        if !self.sizes.is_empty() {
            // Each needs room for its label.
            let (mut ticks, room) = (self.sizes.clone(), 1000 / most as i32);
            ticks.dedup_by(|next, kept| self.map(next, (0, 1000)) - self.map(kept, (0, 1000)) < room);
            return ticks;
        }
        let ticks = |factors: &[f64]| -> Vec<f64> {
            let all = (-6..12).flat_map(|power| factors.iter().map(move |factor| factor * 10f64.powi(power)));
            all.filter(|tick| self.range().contains(tick)).collect()
        };
        [&[1.0, 2.0, 5.0][..], &[1.0, 3.0]]
            .map(ticks)
            .into_iter()
            .find(|all| all.len() <= most)
            .unwrap_or(ticks(&[1.0]))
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
