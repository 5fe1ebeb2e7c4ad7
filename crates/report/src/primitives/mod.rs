//! The pages of `primitives` and `timing`.

pub(crate) mod leaks;
pub(crate) mod speed;

use pqshake_analysis::summary::TimedOperation;

use pqshake_results::axes::mark_if_broken;

use crate::page::Column;

/// The columns that name these rows in a table.
fn labels(subjects: &[&TimedOperation]) -> Vec<Column> {
    vec![
        Column::label("algorithm", subjects, |subject| mark_if_broken(&subject.algorithm, subject.standardisation)),
        Column::label("implementation", subjects, |subject| subject.implementation.clone().unwrap_or_default()),
    ]
}
