//! The tables of how overheads fall with reuse.

use pqshake_analysis::reuse::{Curve, ReuseAxis};
use pqshake_analysis::section::Part;
use pqshake_analysis::stats::sorted;
use pqshake_analysis::summary::CellResult;
use pqshake_results::axes::Labels;

use crate::conditions::{label_columns, row_of_all, shared};
use crate::prose::joined;
use crate::table::{Column, Table};
use crate::values::overhead;

/// Values of an axis beyond this many go on in another table.
const MAX_COLUMNS: usize = 4;
const SHOWN_RESUMED_PERCENTAGES: [f64; 4] = [0.0, 50.0, 90.0, 100.0];

/// A table for each axis that was swept in this part of a run, which has these `results` in all.
pub(super) fn tables(part: &Part, results: &[CellResult]) -> Vec<Table> {
    let mut tables = Vec::new();
    for axis in ReuseAxis::all() {
        let curves = part.curves(results, axis);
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
        let title = format!("{what} added to the baseline's last byte (95% CI), by {axis}");
        for some in places.chunks(MAX_COLUMNS) {
            let at = |curve: &Curve, at: f64| curve.points.iter().find(|point| point.at == at).map(overhead);
            let figures =
                some.iter().map(|&place| Column::figures(&axis.value_label(place), &curves, |curve| at(curve, place)));
            let columns = label_columns(&labels.distinct, &cells).into_iter().chain(figures).collect();
            let table = Table::new(joined([&title, shared(&labels.common)], ": "), columns);
            tables.push(table.with_rows(curves.iter().map(|curve| row_of_all(&[curve.first]))));
        }
    }
    tables
}
