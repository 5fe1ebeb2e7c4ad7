//! How a pair's overhead falls as connections do more, or resume.
//!
//! The overhead is the time that it adds to its baseline's, from connect to the last byte of the last response.

use pqshake_analysis::stats::Interval;
use pqshake_analysis::summary::CellResult;
use pqshake_results::units::{plural, signed_percent, size};
use pqshake_results::{Cell, Handshake, Status};
use schemars::JsonSchema;
use serde::Serialize;

use crate::figures::grouped;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Lever {
    Requests,
    ResponseBytes,
    /// Predicted from a cell of full handshakes and one of resumed ones.
    ResumedPercent,
}

/// Cells that differ only along one lever.
#[derive(Clone)]
pub(crate) struct Curve<'a> {
    pub lever: Lever,
    pub first: &'a CellResult,
    /// At least two, in rising order of `at`.
    pub points: Vec<Point>,
}

#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub at: f64,
    pub percent: f64,
    pub ci: Option<Interval>,
}

impl Lever {
    pub(crate) const ALL: [Self; 3] = [Self::Requests, Self::ResponseBytes, Self::ResumedPercent];

    pub(crate) fn name(self) -> &'static str {
        ["requests per connection", "response size", "share of resumed connections"][self as usize]
    }

    pub(crate) fn words(self, at: f64) -> String {
        match self {
            Self::Requests => plural(at as u64, "request"),
            Self::ResponseBytes => size(at as u64),
            Self::ResumedPercent => format!("{at}% resumed"),
        }
    }

    /// Gives the cell the lever's usual value, and returns its own.
    pub(crate) fn take(self, cell: &mut Cell) -> Option<f64> {
        match (self, cell.handshake) {
            (Self::Requests, _) => Some(std::mem::replace(&mut cell.requests, 1).into()),
            (Self::ResponseBytes, _) => Some(std::mem::take(&mut cell.response_bytes) as f64),
            (Self::ResumedPercent, Handshake::Full | Handshake::Resumed) => {
                let share = cell.resumed_share();
                cell.handshake = Handshake::Full;
                Some(share)
            }
            (Self::ResumedPercent, _) => None,
        }
    }
}

impl Point {
    fn new(at: f64, ratio: f64, ci: Option<Interval>) -> Self {
        let added = |ratio| 100.0 * (ratio - 1.0);
        Self { at, percent: added(ratio), ci: ci.map(|ci| ci.map(added)) }
    }

    /// `None` for a baseline, and for a cell that has none or makes no request.
    pub fn of(result: &CellResult, at: f64) -> Option<Self> {
        let versus = result.vs_baseline.as_ref().filter(|_| result.status == Status::Ok && !result.is_baseline)?;
        Some(Self::new(at, versus.last_byte_ratio?, versus.last_byte_ci))
    }

    pub fn words(&self) -> String {
        signed_percent(self.percent)
    }
}

/// `results` are all those of one run.
pub(crate) fn curves<'a>(results: &'a [CellResult], lever: Lever) -> Vec<Curve<'a>> {
    let place = |result: &'a CellResult| {
        let mut cell = result.cell.clone();
        Some((Point::of(result, lever.take(&mut cell)?)?, result, format!("{cell:?}")))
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
        let points = match lever {
            Lever::ResumedPercent => {
                base_ms(0).zip(base_ms(1)).map(|ms| mixtures([places[0].0, places[1].0], ms.into()))
            }
            _ => Some(places.iter().map(|place| place.0).collect()),
        };
        curves.extend(points.map(|points| Curve { lever, first: places[0].1, points }));
    }
    curves
}

/// A point for each twentieth of resumed connections. Each kind weighs by its share of the baseline's time.
fn mixtures([full, resumed]: [Point; 2], base_ms: [f64; 2]) -> Vec<Point> {
    let point = |at: f64| {
        let weight = at * base_ms[1] / (at * base_ms[1] + (100.0 - at) * base_ms[0]);
        let mix = |full: f64, resumed: f64| full + weight * (resumed - full);
        let ci = full.ci.zip(resumed.ci).map(|(full, resumed)| [0, 1].map(|end| mix(full[end], resumed[end])));
        Point { at, percent: mix(full.percent, resumed.percent), ci }
    };
    (0..=100).step_by(5).map(|share| point(share.into())).collect()
}

impl Curve<'_> {
    /// The first point from which the whole interval stays within the limit.
    pub fn within(&self, limit_percent: f64) -> Option<&Point> {
        self.points.iter().rev().take_while(|point| point.ci.map_or(point.percent, |ci| ci[1]) <= limit_percent).last()
    }
}

#[test]
fn a_mixture_adds_what_its_connections_add_in_all() {
    // Full ones take 300 ms for 200, and resumed ones 110 for 100.
    let points = mixtures([Point::new(0.0, 1.5, None), Point::new(100.0, 1.1, None)], [200.0, 100.0]);
    let at = |share: usize| (points[share / 5].percent * 100.0).round() / 100.0;
    assert_eq!([0, 50, 75, 100].map(at), [50.0, 36.67, 26.0, 10.0]);
}
