//! Groups results into the tables of a page.

use std::collections::HashMap;

use pqshake_analysis::summary::CellResult;
use pqshake_results::{Cell, Plan};

use crate::Column;
use crate::conditions::Conditions;

pub(super) struct Section<'a> {
    pub rows: Vec<&'a CellResult>,
    pub conditions: Conditions,
}

/// The cells that share a baseline make a section. Those that are compared with nothing share one,
/// so that a sweep of a single pair is one table.
pub(super) fn split<'a>(plan: &Plan, results: &'a [CellResult]) -> Vec<Section<'a>> {
    let mut compared = vec![0; results.len()];
    plan.cells.iter().filter_map(|planned| planned.baseline).for_each(|baseline| compared[baseline] += 1);

    let (mut groups, mut places) = (Vec::<Vec<_>>::new(), HashMap::new());
    for (planned, result) in plan.cells.iter().zip(results) {
        let baseline = planned.baseline.filter(|&baseline| compared[baseline] > 1);
        let place = *places.entry((baseline, &result.cell.step, result.axes.network.emulated)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(result);
    }
    groups.into_iter().map(|rows| Section { conditions: Conditions::of(&cells(&rows)), rows }).collect()
}

fn cells<'a>(rows: &[&'a CellResult]) -> Vec<&'a Cell> {
    rows.iter().map(|row| &row.cell).collect()
}

impl Section<'_> {
    pub fn heading(&self) -> String {
        let common = if self.conditions.common.is_empty() { "several networks" } else { &self.conditions.common };
        self.rows[0].cell.step.as_ref().map_or(common.into(), |step| format!("{step}: {common}"))
    }

    /// A table's first columns, followed by `figures`. Nothing if there are no figures.
    pub fn table(&self, figures: Vec<Column>) -> Vec<Column> {
        if figures.iter().flat_map(|column| &column.cells).all(String::is_empty) {
            return Vec::new();
        }
        self.conditions.labels(&cells(&self.rows)).into_iter().chain(figures).collect()
    }

    pub fn name(&self, row: usize) -> String {
        self.conditions.name(row, &self.rows[row].cell)
    }

    pub fn is_emulated(&self) -> bool {
        self.rows[0].axes.network.emulated
    }

    /// Whether its rows are compared with one of them.
    pub fn compares(&self) -> bool {
        self.rows.iter().any(|row| !row.is_baseline && row.vs_baseline.is_some())
    }

    pub fn leads_with_first_byte(&self) -> bool {
        lead_with_first_byte(&self.rows)
    }
}

/// Rows of one table lead with the same time.
pub(super) fn lead_with_first_byte(rows: &[&CellResult]) -> bool {
    rows.iter().any(|row| row.cell.is_judged_by_first_byte()) && rows.iter().all(|row| row.axes.requests > 0)
}
