//! Splits the results of a run into sections: the cells that are compared with each other, and share a table.

use pqshake_results::axes::Labels;
use pqshake_results::{Cell, Plan};

use crate::group::grouped;
use crate::summary::{CellResult, Milestone};

/// Results that belong together.
pub struct Section<'a> {
    /// There is at least one. Either all are on emulated paths, or none is.
    pub rows: Vec<&'a CellResult>,
    /// What the rows have in common, and what tells each from the others.
    pub labels: Labels,
}

impl<'a> Section<'a> {
    /// The cells that share a baseline make a section. Those that are compared with nothing share one, so that a
    /// sweep of a single pair is one table.
    pub fn split(plan: &Plan, results: &'a [CellResult]) -> Vec<Self> {
        let mut compared = vec![0; results.len()];
        for baseline in plan.cells.iter().filter_map(|planned| planned.baseline) {
            compared[baseline] += 1;
        }
        let key = |&(index, result): &(usize, &'a CellResult)| {
            let baseline = plan.cells[index].baseline.filter(|&baseline| compared[baseline] > 1);
            (baseline, &result.cell.step, result.is_emulated())
        };
        let section = |group: Vec<(usize, &'a CellResult)>| {
            let rows: Vec<_> = group.into_iter().map(|(_, result)| result).collect();
            Self { labels: Labels::of(&Vec::from_iter(rows.iter().map(|row| &row.cell))), rows }
        };
        grouped(&Vec::from_iter(results.iter().enumerate()), key).into_iter().map(section).collect()
    }

    /// The cell of each row.
    pub fn cells(&self) -> Vec<&'a Cell> {
        self.rows.iter().map(|row| &row.cell).collect()
    }

    /// The section's name: its study step, and what its rows have in common.
    pub fn heading(&self) -> String {
        let common = if self.labels.common.is_empty() { "several networks" } else { &self.labels.common };
        self.rows[0].cell.step.as_ref().map_or(common.into(), |step| format!("{step}: {common}"))
    }

    /// The name in a sentence of the row with this index.
    pub fn name(&self, row: usize) -> String {
        self.labels.name(row, &self.rows[row].cell)
    }

    /// Whether the rows ran on emulated paths.
    pub fn is_emulated(&self) -> bool {
        self.rows[0].is_emulated()
    }

    /// Whether the rows are compared with one of them.
    pub fn compares(&self) -> bool {
        self.rows.iter().any(|row| !row.is_baseline && row.vs_baseline.is_some())
    }

    /// The milestone up to which the section's times are given.
    pub fn milestone(&self) -> Milestone {
        Milestone::shared_by(&self.rows)
    }
}
