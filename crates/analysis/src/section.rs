//! Splits the results of a run into sections: the cells that are compared with each other. The sections of one
//! step or security level make a part.

use std::collections::HashSet;

use pqshake_catalogue::Catalogue;
use pqshake_results::axes::Labels;
use pqshake_results::{Cell, Plan};

use crate::group::{distinct, grouped};
use crate::latency::Latency;
use crate::reuse::{Curve, ReuseAxis, curves};
use crate::summary::CellResult;

/// Results that belong together.
#[derive(Clone)]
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
        let mut compared = vec![0; plan.cells.len()];
        for baseline in plan.cells.iter().filter_map(|planned| planned.baseline) {
            compared[baseline] += 1;
        }
        let key = |&(index, result): &(usize, &'a CellResult)| {
            let baseline = plan.cells[index].baseline.filter(|&baseline| compared[baseline] > 1);
            (baseline, &result.cell.step, result.is_emulated())
        };
        let section = |group: Vec<(usize, &'a CellResult)>| Self::of(group.into_iter().map(|(_, row)| row).collect());
        grouped(&Vec::from_iter(results.iter().enumerate()), key).into_iter().map(section).collect()
    }

    /// The cell of each row.
    pub fn cells(&self) -> Vec<&'a Cell> {
        self.rows.iter().map(|row| &row.cell).collect()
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

    /// The figure of latency by which the rows are compared.
    pub fn latency(&self) -> Latency {
        Latency::shared_by(&self.rows)
    }

    /// The index of the row that the others are compared with.
    pub fn baseline(&self) -> Option<usize> {
        self.rows.iter().position(|row| row.is_baseline).filter(|_| self.compares())
    }

    fn of(rows: Vec<&'a CellResult>) -> Self {
        Self { labels: Labels::of(&Vec::from_iter(rows.iter().map(|row| &row.cell))), rows }
    }

    /// The wanted rows, with the baseline that they are compared with; `None` if none is wanted.
    fn only(&self, is_wanted: impl Fn(&CellResult) -> bool) -> Option<Self> {
        let baseline = self.baseline();
        let rows = self.rows.iter().enumerate().filter(|&(index, row)| Some(index) == baseline || is_wanted(row));
        self.rows.iter().any(|row| is_wanted(row)).then(|| Self::of(rows.map(|(_, &row)| row).collect()))
    }
}

/// The NIST security levels of a cell's key exchange and signature, if both are known.
fn levels(cell: &Cell, algorithms: &Catalogue) -> Option<[u8; 2]> {
    let of = |name| Some(algorithms.algorithm_named(name)?.about().level).filter(|&level| level > 0);
    Some([of(&cell.kex)?, of(&cell.sig)?])
}

/// The NIST security level of a cell's weaker algorithm.
pub fn level(cell: &Cell, algorithms: &Catalogue) -> Option<u8> {
    levels(cell, algorithms)?.into_iter().min()
}

/// The level at which `--level` would pair a cell's algorithms, where 2 counts as 1; `None` if it would not pair them.
fn paired_level(cell: &Cell, algorithms: &Catalogue) -> Option<u8> {
    let [kex, sig] = levels(cell, algorithms)?.map(|level| if level == 2 { 1 } else { level });
    (kex == sig).then_some(kex)
}

/// The sections of one step of a study, or of one security level in it.
#[derive(Clone)]
pub struct Part<'a> {
    /// The name of the step.
    pub step: Option<&'a str>,
    /// The level, if the step pairs its algorithms by level and has several pairs at each of several levels.
    pub level: Option<u8>,
    /// There is at least one. Each has its baseline, even if that is of another level.
    pub sections: Vec<Section<'a>>,
    own: Vec<&'a CellResult>,
}

impl<'a> Part<'a> {
    /// Splits the results of a run by step and level.
    pub fn split(plan: &Plan, results: &'a [CellResult]) -> Vec<Self> {
        let (level_of, mut parts) = (|row: &CellResult| paired_level(&row.cell, &plan.algorithms), Vec::new());
        for sections in grouped(&Section::split(plan, results), |section| &section.rows[0].cell.step) {
            let rows = Vec::from_iter(sections.iter().flat_map(|section| section.rows.iter().copied()));
            let (step, mut levels) = (rows[0].cell.step.as_deref(), grouped(&rows, |row| level_of(row)));
            let is_a_level = |same: &Vec<&CellResult>| {
                level_of(same[0]).is_some() && distinct(same.iter().map(|row| (&row.cell.kex, &row.cell.sig))).len() > 1
            };
            if levels.len() == 1 || !levels.iter().all(is_a_level) {
                parts.push(Self { step, level: None, sections, own: rows });
                continue;
            }
            levels.sort_by_key(|own| level_of(own[0]));
            for own in levels {
                let level = level_of(own[0]);
                let sections =
                    sections.iter().filter_map(|section| section.only(|row| level_of(row) == level)).collect();
                parts.push(Self { step, level, sections, own });
            }
        }
        parts
    }

    /// Its overheads along an axis. `results` are all those of its run.
    pub fn curves(&self, results: &'a [CellResult], axis: ReuseAxis) -> Vec<Curve<'a>> {
        let own: HashSet<_> = self.rows().map(std::ptr::from_ref).collect();
        curves(results, axis).into_iter().filter(|curve| own.contains(&std::ptr::from_ref(curve.first))).collect()
    }

    /// Its results. Each result of a run is in one part.
    pub fn rows(&self) -> impl Iterator<Item = &'a CellResult> {
        self.own.iter().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{cell, classical, hybrid, source, steady};

    /// The level of each part, the number of its own results, and that of the rows in its table.
    fn parts(cells: &[Cell]) -> Vec<(Option<u8>, usize, usize)> {
        let source = source(steady(&Vec::from_iter(cells.iter().map(|cell| (cell.clone(), 1.0)))));
        let parts = Part::split(source.plan(), source.summary.cells());
        parts.iter().map(|part| (part.level, part.rows().count(), part.sections[0].rows.len())).collect()
    }

    #[test]
    fn a_run_is_split_by_level_only_if_it_pairs_by_level_and_each_level_keeps_the_baseline() {
        let mut cells = vec![classical(), cell("ML-KEM-768", "ML-DSA-65"), cell("ML-KEM-512", "ML-DSA-44")];
        assert_eq!(parts(&cells), [(None, 3, 3)]);
        cells.push(cell("P-384", "ECDSA-P384"));
        assert_eq!(parts(&cells), [(Some(1), 2, 2), (Some(3), 2, 3)]);
        cells.push(hybrid());
        assert_eq!(parts(&cells), [(None, 5, 5)]);
    }
}
