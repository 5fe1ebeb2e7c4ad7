//! Gathers the reasons, warnings and assumptions of all results, each once.

use std::collections::HashMap;

use pqshake_results::summary::{CellResult, Shortfall, Subject, Warning};

/// A result that can have notes.
pub(crate) trait Noted {
    fn notes(&self) -> Vec<String>;
}

pub(crate) struct Notes {
    pub texts: Vec<String>,
    numbers: HashMap<String, usize>,
}

impl Notes {
    pub fn of<'a, R: Noted + 'a>(results: impl IntoIterator<Item = &'a R>) -> Self {
        let mut notes = Self { texts: Vec::new(), numbers: HashMap::new() };
        for text in results.into_iter().flat_map(Noted::notes) {
            notes.numbers.entry(text).or_insert_with_key(|text| {
                notes.texts.push(text.clone());
                notes.texts.len()
            });
        }
        notes
    }

    /// The numbers of these results' notes.
    pub fn marks<'a, R: Noted + 'a>(&self, results: impl IntoIterator<Item = &'a R>) -> String {
        let mut numbers: Vec<_> = results.into_iter().flat_map(Noted::notes).map(|text| self.numbers[&text]).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
    }
}

impl Noted for CellResult {
    fn notes(&self) -> Vec<String> {
        let reason = self.reason.iter().map(|reason| format!("{}: {reason}", self.status.name()));
        let warnings = self.warnings.iter().map(|warning| match warning {
            // The table shows what each cell reached.
            Warning::Short(Shortfall::Precision { wanted_percent, .. }) => {
                format!("missed its precision of ±{wanted_percent}%; raise --budget")
            }
            other => other.to_string(),
        });
        reason
            .chain(warnings)
            .chain(self.assumptions.iter().map(|assumption| format!("assumed: {assumption}")))
            .collect()
    }
}

impl Noted for Subject {
    fn notes(&self) -> Vec<String> {
        let reason = self.reason.iter().map(|reason| format!("{}: {reason}", self.status.name()));
        reason.chain(self.warnings.iter().map(ToString::to_string)).collect()
    }
}
