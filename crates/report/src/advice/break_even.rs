//! Where reuse brings a configuration's overhead within a policy's limit.

use pqshake_analysis::summary::CellResult;
use pqshake_results::Handshake;
use pqshake_results::units::figure;
use schemars::JsonSchema;
use serde::Serialize;

use super::checks::Judge;
use super::commands::network_flags;
use super::measured::CLASSICAL_BASELINE;
use crate::conditions::{Conditions, path};
use crate::reuse::{Curve, Lever, Point};

const SWEEP: &str = "--requests 1,3,10,30 --handshake full,resumed";

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BreakEven {
    /// `None` if nothing was swept.
    pub lever: Option<Lever>,
    pub network: String,
    pub limit_percent: f64,
    /// The least value of the lever from which the overhead is within the limit, if it gets there.
    pub from: Option<f64>,
    pub predicted: bool,
    pub sentence: String,
}

impl Judge<'_> {
    /// `curves` are those of its own cells.
    pub fn break_evens(&self, curves: &[Curve], limit_percent: f64) -> Vec<BreakEven> {
        let is_costly = |point: &Point| point.ci.map_or(point.percent, |ci| ci[1]) > limit_percent;
        let counts = |cell: &CellResult| cell.cell.handshake == Handshake::Full && self.has_a_classical_baseline(cell);
        let curves: Vec<_> = curves.iter().filter(|curve| counts(curve.first)).collect();
        let limit = format!("{}%", (limit_percent * 1e6).round() / 1e6);
        let new = |cell: &CellResult, lever, from, sentence| {
            let (network, predicted) = (cell.axes.network.name.clone(), lever == Some(Lever::ResumedPercent));
            BreakEven { lever, network, limit_percent, from, predicted, sentence }
        };
        if curves.is_empty() {
            let alone = self.own.judged().into_iter().filter(|(_, cell)| counts(cell));
            let costly = alone.filter_map(|(_, cell)| Some((Point::of(cell, 0.0).filter(is_costly)?, cell)));
            let worst =
                costly.max_by_key(|(point, cell)| (cell.axes.network.emulated, point.percent.max(0.0).to_bits()));
            return Vec::from_iter(worst.and_then(|(point, cell)| {
                let command =
                    self.run(&format!("{} {CLASSICAL_BASELINE} {SWEEP}", network_flags(&cell.cell.network)))?;
                let added = format!("on {} it adds {}% to the last byte", path(&cell.cell), figure(point.percent));
                Some(new(cell, None, None, format!("{added}; `{command}` shows where that falls to {limit}")))
            }));
        }
        let describe = |curve: &&Curve| {
            let (lever, mut cell) = (curve.lever, curve.first.cell.clone());
            lever.take(&mut cell);
            let at = |point: &Point| format!("{} with {}", point.words(), lever.words(point.at));
            let (first, last, within) =
                (&curve.points[0], &curve.points[curve.points.len() - 1], curve.within(limit_percent));
            let course = match within {
                Some(point) if point.at == first.at => format!("it is within {limit} from the start, at {}", at(first)),
                Some(point) if first.percent <= limit_percent => {
                    format!("it starts at {}, but its interval is within {limit} only from {}", at(first), at(point))
                }
                Some(point) => format!("it falls from {} to within {limit}, at {}", at(first), at(point)),
                None if last.percent <= limit_percent => {
                    format!("it goes from {} to {}, whose interval still passes {limit}", at(first), at(last))
                }
                None => format!("it goes from {} to {}, and stays over {limit}", at(first), at(last)),
            };
            let label = if lever == Lever::ResumedPercent { "predicted for" } else { "on" };
            let sentence =
                format!("{label} {}, {course}", Conditions::of(&[&cell]).common.trim_start_matches("custom, "));
            new(curve.first, Some(lever), within.map(|point| point.at), sentence)
        };
        curves.iter().map(describe).collect()
    }
}
