//! The lowest and the highest of some measurements.

use crate::stats::Interval;

/// A value, with the name of what it was measured of.
#[derive(Clone, Debug, PartialEq)]
pub struct Measured {
    /// The name of the configuration or the algorithm.
    pub name: String,
    /// The value, in the unit of its finding.
    pub value: f64,
    /// The value's 95% confidence interval.
    pub ci: Option<Interval>,
}

/// The extremes of some measurements.
#[derive(Clone, Debug, PartialEq)]
pub struct Range {
    /// The lowest measurement.
    pub lowest: Measured,
    /// `None` if there was only one measurement.
    pub highest: Option<Measured>,
}

impl Range {
    /// Finds the extremes; `None` without measurements.
    pub(super) fn of(all: impl Iterator<Item = Measured>) -> Option<Self> {
        let mut all: Vec<_> = all.collect();
        all.sort_by(|a, b| a.value.total_cmp(&b.value));
        let mut all = all.into_iter();
        Some(Self { lowest: all.next()?, highest: all.next_back() })
    }
}
