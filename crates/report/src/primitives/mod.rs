//! The pages of `primitives` and `timing`.

pub(crate) mod findings;
pub(crate) mod leaks;
pub(crate) mod speed;

use pqshake_analysis::summary::Subject;

use crate::Column;
use crate::conditions::marked;

/// The columns that name these rows in a table.
fn labels(subjects: &[&Subject]) -> Vec<Column> {
    vec![
        Column::label("algorithm", subjects, |subject| marked(&subject.algorithm, subject.standing)),
        Column::label("code", subjects, |subject| subject.implementation.clone().unwrap_or_default()),
    ]
}
