//! The tables of how overheads fall with reuse.

use pqshake_analysis::reuse::{Curve, ReuseAxis, curves};
use pqshake_analysis::stats::sorted;
use pqshake_analysis::summary::CellResult;
use pqshake_results::axes::Labels;

use crate::conditions::label_columns;
use crate::page::{Column, Page};
use crate::values::overhead;

/// Values of an axis beyond this many go on in another table.
const MAX_COLUMNS: usize = 5;
const SHOWN_RESUMED_PERCENTAGES: [f64; 5] = [0.0, 50.0, 75.0, 90.0, 100.0];

/// Adds a table for each axis that was swept.
pub(crate) fn draw(page: &mut Page, results: &[CellResult]) {
    for axis in ReuseAxis::all() {
        let curves = curves(results, axis);
        if curves.is_empty() {
            continue;
        }
        let cells = Vec::from_iter(curves.iter().map(Curve::cell));
        let cells = Vec::from_iter(&cells);
        let labels = Labels::of(&cells);
        let mut places = sorted(curves.iter().flat_map(|curve| &curve.points).map(|point| point.at));
        places.dedup();
        places.retain(|at| axis != ReuseAxis::ResumedPercent || SHOWN_RESUMED_PERCENTAGES.contains(at));

        let what = if axis == ReuseAxis::ResumedPercent { "Predicted time" } else { "Time" };
        let common = if labels.common.is_empty() { String::new() } else { format!(": {}", labels.common) };
        page.heading(format!("{what} added to the baseline's last byte, by {axis}{common}"));
        for some in places.chunks(MAX_COLUMNS) {
            let at = |curve: &Curve, at: f64| curve.points.iter().find(|point| point.at == at).map(overhead);
            let figures = some.iter().map(|&place| {
                Column::figures(&axis.value_label(place).replace(' ', "\n"), &curves, |curve| at(curve, place))
            });
            page.table(label_columns(&labels, &cells).into_iter().chain(figures).collect());
        }
    }
}
