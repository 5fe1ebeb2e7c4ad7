//! Numbers the footnotes of a table's results.

use std::collections::HashMap;

use pqshake_analysis::group::distinct;
use pqshake_analysis::summary::HasOutcome;

use crate::page::{Block, Page};

/// The notes of some results, each once.
pub(crate) struct Notes {
    texts: Vec<String>,
    numbers: HashMap<String, usize>,
}

fn texts<'a, R: HasOutcome + 'a>(results: impl IntoIterator<Item = &'a R>) -> Vec<String> {
    distinct(results.into_iter().flat_map(|result| result.outcome().notes()))
}

impl Notes {
    /// Numbers the notes of these results from 1.
    pub fn of<'a, R: HasOutcome + 'a>(results: impl IntoIterator<Item = &'a R>) -> Self {
        let texts = texts(results);
        Self { numbers: texts.iter().cloned().zip(1..).collect(), texts }
    }

    /// Adds the list of notes to the page, if there are any.
    pub fn draw(self, page: &mut Page) {
        if !self.texts.is_empty() {
            page.blocks.push(Block::Notes(self.texts));
        }
    }

    /// The numbers of these results' notes, as a table shows them: "1,3".
    pub fn marks<'a, R: HasOutcome + 'a>(&self, results: impl IntoIterator<Item = &'a R>) -> String {
        let mut numbers: Vec<_> = texts(results).iter().map(|text| self.numbers[text]).collect();
        numbers.sort_unstable();
        numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
    }
}
