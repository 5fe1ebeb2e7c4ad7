//! Gathers the reasons, warnings and assumptions of all results, each once.

use std::collections::HashMap;

use pqshake_analysis::summary::{CellResult, LoadResult, MemoryResult, Shortfall, Subject, Warning};
use pqshake_results::{Implementation, Status};

use crate::{Block, Page};

/// A result that can have notes.
pub(crate) trait Noted {
    /// With its reason.
    fn status(&self) -> (Status, Option<&str>);

    fn notes(&self) -> Vec<String>;
}

pub(crate) struct Notes {
    pub texts: Vec<String>,
    numbers: HashMap<String, usize>,
}

impl Notes {
    pub fn of<'a, R: Noted + ?Sized + 'a>(results: impl IntoIterator<Item = &'a R>) -> Self {
        let mut notes = Self { texts: Vec::new(), numbers: HashMap::new() };
        for text in results.into_iter().flat_map(Noted::notes) {
            notes.numbers.entry(text).or_insert_with_key(|text| {
                notes.texts.push(text.clone());
                notes.texts.len()
            });
        }
        notes
    }

    pub fn draw(self, page: &mut Page) {
        page.blocks.extend((!self.texts.is_empty()).then_some(Block::Notes(self.texts)));
    }

    /// The numbers of these results' notes.
    pub fn marks<'a, R: Noted + 'a>(&self, results: impl IntoIterator<Item = &'a R>) -> String {
        let mut numbers: Vec<_> = results.into_iter().flat_map(Noted::notes).map(|text| self.numbers[&text]).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
    }
}

/// What a finding adds to a ratio that is not the quotient of the two figures in its table.
pub(crate) fn ratio_caveat(warnings: &[Warning]) -> &'static str {
    let is_apart = warnings.iter().any(|warning| matches!(warning, Warning::PairedRatio(_)));
    if is_apart { ", compared round by round" } else { "" }
}

fn of_result(
    (status, reason): (Status, Option<&str>),
    implementations: &[Implementation],
    warnings: &[Warning],
    assumptions: &[String],
) -> Vec<String> {
    let warnings = warnings.iter().map(|warning| match warning {
        // The table shows what each cell reached.
        Warning::Short(Shortfall::Precision { wanted_percent, .. }) => {
            format!("missed its precision of ±{wanted_percent}%; raise --budget")
        }
        // Scripts get each cell's own figure.
        Warning::PairedRatio(ratio) => ratio.note(),
        Warning::LateLink { figure, .. } => {
            format!("the emulated link ran late, which spoils the {figure}; stop other work, or limit --bandwidth")
        }
        Warning::Overlap { figure, .. } => {
            format!("overlapping handshakes delayed each other, which spoils the {figure}; add --sequential")
        }
        other => other.to_string(),
    });
    let borrowed = implementations.iter().filter(|code| code.borrowed);
    (reason.iter().map(|reason| format!("{}: {reason}", status.name())))
        .chain(borrowed.map(|code| format!("borrowed code, not the stack's own: {}", code.implementation)))
        .chain(warnings)
        .chain(assumptions.iter().map(|assumption| format!("assumed: {assumption}")))
        .collect()
}

macro_rules! noted_cells {
    ($($result:ty),*) => {$(
        impl Noted for $result {
            fn status(&self) -> (Status, Option<&str>) {
                (self.status, self.reason.as_deref())
            }

            fn notes(&self) -> Vec<String> {
                of_result(self.status(), &self.implementations, &self.warnings, &self.assumptions)
            }
        }
    )*};
}

noted_cells!(CellResult, MemoryResult, LoadResult);

impl Noted for Subject {
    fn status(&self) -> (Status, Option<&str>) {
        (self.status, self.reason.as_deref())
    }

    fn notes(&self) -> Vec<String> {
        of_result(self.status(), &[], &self.warnings, &[])
    }
}
