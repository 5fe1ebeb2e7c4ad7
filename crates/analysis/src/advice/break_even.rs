//! Where reuse brings a configuration's overhead within a policy's limit.

use pqshake_results::Handshake;
use pqshake_results::axes::{Labels, path_label};
use pqshake_results::units::{figure, signed_percent};
use schemars::JsonSchema;
use serde::Serialize;

use super::commands::network_flags;
use super::judge::{CLASSICAL_BASELINE, Judge};
use crate::reuse::{Curve, Overhead, ReuseAxis};
use crate::summary::CellResult;

/// The flags that measure how an overhead falls with reuse.
const SWEEP: &str = "--requests 1,3,10,30 --handshake full,resumed";

/// How much reuse of connections brings a configuration's overhead within a limit, on one network.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BreakEven {
    /// The axis along which the overhead was measured; `None` if nothing was swept.
    #[serde(rename = "lever")]
    pub axis: Option<ReuseAxis>,
    /// The network's name.
    pub network: String,
    /// The overhead that counts as negligible.
    pub limit_percent: f64,
    /// The lowest value of the axis from which the overhead is within the limit, if it gets there.
    pub from: Option<f64>,
    /// Whether the overheads are interpolated between full and resumed handshakes.
    pub predicted: bool,
    /// The same in words.
    pub sentence: String,
}

impl Judge<'_> {
    /// One break-even for each of the configuration's `curves`. Without any, it says how to measure one, if the
    /// overhead is over the limit.
    pub fn break_evens(&self, curves: &[Curve], limit_percent: f64) -> Vec<BreakEven> {
        let is_costly = |point: &Overhead| point.upper_percent() > limit_percent;
        let counts = |cell: &CellResult| cell.cell.handshake == Handshake::Full && self.has_a_classical_baseline(cell);
        let curves: Vec<_> = curves.iter().filter(|curve| counts(curve.first)).collect();
        let limit = format!("{}%", (limit_percent * 1e6).round() / 1e6);
        let new = |cell: &CellResult, axis, from, sentence| {
            let (network, predicted) = (cell.axes.network.name.clone(), axis == Some(ReuseAxis::ResumedPercent));
            BreakEven { axis, network, limit_percent, from, predicted, sentence }
        };
        if curves.is_empty() {
            let alone = self.config.judged().into_iter().filter(|(_, cell)| counts(cell));
            let costly = alone.filter_map(|(_, cell)| Some((Overhead::of(cell, 0.0).filter(is_costly)?, cell)));
            let worst = costly.max_by_key(|(point, cell)| (cell.is_emulated(), point.percent.max(0.0).to_bits()));
            return Vec::from_iter(worst.and_then(|(point, cell)| {
                let command =
                    self.run(&format!("{} {CLASSICAL_BASELINE} {SWEEP}", network_flags(&cell.cell.network)))?;
                let added = format!(
                    "on {} it adds {}% to the time to the last byte",
                    path_label(&cell.cell),
                    figure(point.percent)
                );
                Some(new(cell, None, None, format!("{added}; `{command}` shows where that falls to {limit}")))
            }));
        }
        let describe = |curve: &&Curve| {
            let (axis, cell) = (curve.axis, curve.cell());
            let at =
                |point: &Overhead| format!("{} with {}", signed_percent(point.percent), axis.value_label(point.at));
            let (first, last, within) =
                (&curve.points[0], &curve.points[curve.points.len() - 1], curve.within(limit_percent));
            let course = match within {
                Some(point) if point.at == first.at => format!("it is within {limit} from the start, at {}", at(first)),
                Some(point) if first.percent <= limit_percent => {
                    format!("it starts at {}, but its 95% CI is within {limit} only from {}", at(first), at(point))
                }
                Some(point) => format!("it falls from {} to within {limit}, at {}", at(first), at(point)),
                None if last.percent <= limit_percent => {
                    format!("it goes from {} to {}, whose 95% CI still passes {limit}", at(first), at(last))
                }
                None => format!("it goes from {} to {}, and stays over {limit}", at(first), at(last)),
            };
            let label = if axis == ReuseAxis::ResumedPercent { "predicted for" } else { "on" };
            let sentence = format!("{label} {}, {course}", Labels::of(&[&cell]).common.trim_start_matches("custom, "));
            new(curve.first, Some(axis), within.map(|point| point.at), sentence)
        };
        curves.iter().map(describe).collect()
    }
}
