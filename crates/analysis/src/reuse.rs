//! How a pair's overhead falls as connections do more, or resume.
//!
//! The overhead is the time that it adds to its baseline's, from connect to the last byte of the last response.

use pqshake_results::units::{plural, size};
use pqshake_results::{Cell, Handshake};
use schemars::JsonSchema;
use serde::Serialize;

use crate::group::grouped;
use crate::stats::{Interval, added_percent};
use crate::summary::CellResult;

/// An axis along which a connection's handshake counts for less of its time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema, strum::Display, strum::EnumIter)]
#[serde(rename_all = "snake_case")]
pub enum ReuseAxis {
    /// The number of requests on a connection.
    #[strum(to_string = "requests per connection")]
    Requests,
    /// The size of each response.
    #[strum(to_string = "response size")]
    ResponseBytes,
    /// The percentage of resumed connections, predicted from a cell of full handshakes and one of resumed ones.
    #[strum(to_string = "share of resumed connections")]
    ResumedPercent,
}

/// The overheads of cells that differ only along one axis.
#[derive(Clone)]
pub struct Curve<'a> {
    /// The axis along which they differ.
    pub axis: ReuseAxis,
    /// The result with the lowest value of the axis.
    pub first: &'a CellResult,
    /// The overheads, in rising order of the axis. There are at least two.
    pub points: Vec<Overhead>,
}

/// The time that a cell adds to its baseline's, at one value of an axis.
#[derive(Clone, Copy, Debug)]
pub struct Overhead {
    /// The value of the axis.
    pub at: f64,
    /// The added time, as a percentage of the baseline's.
    pub percent: f64,
    /// The 95% confidence interval of that percentage.
    pub ci: Option<Interval>,
}

impl ReuseAxis {
    /// Every axis.
    pub fn all() -> impl Iterator<Item = Self> {
        <Self as strum::IntoEnumIterator>::iter()
    }

    /// A value of this axis with its unit, such as "3 requests".
    pub fn value_label(self, at: f64) -> String {
        match self {
            Self::Requests => plural(at as u64, "request"),
            Self::ResponseBytes => size(at as u64),
            Self::ResumedPercent => format!("{at}% resumed"),
        }
    }

    /// Resets this axis of the cell to its default, and returns the value that it had.
    pub fn reset(self, cell: &mut Cell) -> Option<f64> {
        match (self, cell.handshake) {
            (Self::Requests, _) => Some(std::mem::replace(&mut cell.requests, 1).into()),
            (Self::ResponseBytes, _) => Some(std::mem::take(&mut cell.response_bytes) as f64),
            (Self::ResumedPercent, Handshake::Full | Handshake::Resumed) if !cell.mixes_handshakes() => {
                let share = cell.resumed_share();
                cell.handshake = Handshake::Full;
                Some(share)
            }
            (Self::ResumedPercent, _) => None,
        }
    }
}

impl Overhead {
    fn new(at: f64, ratio: f64, ci: Option<Interval>) -> Self {
        Self { at, percent: added_percent(ratio), ci: ci.map(|ci| ci.map(added_percent)) }
    }

    /// The overhead of a result; `None` for a baseline, and for a cell that has none or makes no request.
    pub fn of(result: &CellResult, at: f64) -> Option<Self> {
        let versus = result.compared()?;
        Some(Self::new(at, versus.last_byte_ratio?, versus.last_byte_ci))
    }

    /// The high end of the confidence interval, or the overhead itself if it has none.
    pub(crate) fn upper_percent(&self) -> f64 {
        self.ci.map_or(self.percent, |[_, high]| high)
    }
}

/// Every curve along one axis. `results` are all those of one run.
pub fn curves<'a>(results: &'a [CellResult], axis: ReuseAxis) -> Vec<Curve<'a>> {
    let place = |result: &'a CellResult| {
        let mut cell = result.cell.clone();
        Some((Overhead::of(result, axis.reset(&mut cell)?)?, result, cell))
    };
    let places: Vec<_> = results.iter().filter_map(place).collect();
    let mut curves = Vec::new();
    for mut places in grouped(&places, |place| place.2.clone()) {
        places.sort_by(|a, b| a.0.at.total_cmp(&b.0.at));
        places.dedup_by_key(|place| place.0.at);
        if places.len() < 2 {
            continue;
        }
        let base_ms = |at: usize| results[places[at].1.vs_baseline.as_ref()?.cell].last_byte_ms.as_ref()?.median;
        let points = match axis {
            ReuseAxis::ResumedPercent => {
                base_ms(0).zip(base_ms(1)).map(|ms| mixtures([places[0].0, places[1].0], ms.into()))
            }
            _ => Some(places.iter().map(|place| place.0).collect()),
        };
        curves.extend(points.map(|points| Curve { axis, first: places[0].1, points }));
    }
    curves
}

/// A point for each twentieth of resumed connections. Each kind weighs by its share of the baseline's time.
fn mixtures([full, resumed]: [Overhead; 2], base_ms: [f64; 2]) -> Vec<Overhead> {
    let point = |at: f64| {
        let weight = at * base_ms[1] / (at * base_ms[1] + (100.0 - at) * base_ms[0]);
        let mix = |full: f64, resumed: f64| full + weight * (resumed - full);
        let ci = full.ci.zip(resumed.ci).map(|(full, resumed)| [0, 1].map(|end| mix(full[end], resumed[end])));
        Overhead { at, percent: mix(full.percent, resumed.percent), ci }
    };
    (0..=100).step_by(5).map(|share| point(share.into())).collect()
}

impl Curve<'_> {
    /// The cell that its points have in common, with the axis at its default.
    pub fn cell(&self) -> Cell {
        let mut cell = self.first.cell.clone();
        self.axis.reset(&mut cell);
        cell
    }

    /// The first point from which the whole confidence interval stays within the limit.
    pub fn within(&self, limit_percent: f64) -> Option<&Overhead> {
        self.points.iter().rev().take_while(|point| point.upper_percent() <= limit_percent).last()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mixture_adds_what_its_connections_add_in_all() {
        // Full ones take 300 ms for 200, and resumed ones 110 for 100.
        let points = mixtures([Overhead::new(0.0, 1.5, None), Overhead::new(100.0, 1.1, None)], [200.0, 100.0]);
        let at = |share: usize| (points[share / 5].percent * 100.0).round() / 100.0;
        assert_eq!([0, 50, 75, 100].map(at), [50.0, 36.67, 26.0, 10.0]);
    }
}
