//! Gathers the reasons, warnings and assumptions of all cells, each once.

use std::collections::HashMap;

use pqshake_results::summary::{CellResult, Shortfall, Warning};

pub(super) struct Notes {
    pub texts: Vec<String>,
    numbers: HashMap<String, usize>,
}

/// For formats that carry them only as fields.
pub fn notes(results: &[CellResult]) -> Vec<String> {
    Notes::of(results).texts
}

impl Notes {
    pub fn of(results: &[CellResult]) -> Self {
        let mut notes = Self { texts: Vec::new(), numbers: HashMap::new() };
        for text in results.iter().flat_map(texts) {
            notes.numbers.entry(text).or_insert_with_key(|text| {
                notes.texts.push(text.clone());
                notes.texts.len()
            });
        }
        notes
    }

    /// The numbers of a cell's notes.
    pub fn marks(&self, result: &CellResult) -> String {
        let mut numbers: Vec<_> = texts(result).map(|text| self.numbers[&text]).collect();
        numbers.sort_unstable();
        numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
    }
}

fn texts(result: &CellResult) -> impl Iterator<Item = String> {
    let reason = result.reason.iter().map(|reason| format!("{}: {reason}", result.status.name()));
    let warnings = result.warnings.iter().map(|warning| match warning {
        // The table shows what each cell reached.
        Warning::Short(Shortfall::Precision { wanted_percent, .. }) => {
            format!("missed its precision of ±{wanted_percent}%; raise --budget")
        }
        other => other.to_string(),
    });
    reason.chain(warnings).chain(result.assumptions.iter().map(|assumption| format!("assumed: {assumption}")))
}
