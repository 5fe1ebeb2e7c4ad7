//! Counts the lines that were left out of a results file when it was read, and describes them.

use std::collections::BTreeMap;

use super::{FILE_NAME, MAX_LINE_BYTES};
use crate::units::{count, plural, size};

/// Why a line was left out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Defect {
    Repeated,
    NulBytes,
    TooLong,
    CutShort,
}

/// For each defect, the number of its first line and how many lines have it.
#[derive(Default)]
pub(super) struct Dropped(BTreeMap<Defect, (usize, u64)>);

impl Dropped {
    /// Counts a line, given its number.
    pub fn add(&mut self, defect: Defect, line: usize) {
        self.0.entry(defect).or_insert((line, 0)).1 += 1;
    }

    /// A sentence for each kind of defect that was found.
    pub fn sentences(&self) -> Vec<String> {
        let sentence = |(defect, &(first, lines)): (&Defect, &(usize, u64))| {
            let first = count(first as u64);
            let place = match lines {
                1 => format!("line {first} of {FILE_NAME}"),
                _ => format!("{} of {FILE_NAME} (the first is line {first})", plural(lines, "line")),
            };
            match defect {
                Defect::Repeated => format!("left out {place} as stored twice; every record counts once"),
                Defect::NulBytes => format!(
                    "left out NUL bytes, such as a power cut leaves, in {place}; any records that stood there are lost"
                ),
                Defect::TooLong => format!("left out {place} as longer than the limit of {}", size(MAX_LINE_BYTES)),
                Defect::CutShort => format!("left out {place}, the last one, which was not written to its end"),
            }
        };
        self.0.iter().map(sentence).collect()
    }
}
