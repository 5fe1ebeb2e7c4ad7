//! The table of `timing`.

use pqshake_analysis::summary::LeakResult;
use pqshake_results::units::{count, figure};
use pqshake_results::{Contrast, Operation};

use super::{labels, row_of};
use crate::table::{Column, Table};
use crate::values::unless_failed;

/// The table of these tests.
pub(crate) fn table(results: &[LeakResult]) -> Table {
    let subjects: Vec<_> = results.iter().map(|result| &result.subject).collect();
    let mut columns = labels(&subjects);
    columns.extend([
        Column::label("fixed input\nagainst", results, |result| inputs(result).into()),
        Column::figures("calls", &subjects, |subject| Some(count(subject.samples))),
        Column::figures("t", results, |result| Some(format!("{:.1}", result.t?))),
        Column::figures("reso-\nlution ns", results, |result| {
            result.resolution_ns.filter(|_| result.is_clean()).map(figure)
        }),
        Column::figures("verdict", results, |result| {
            unless_failed(result.subject.status, Some(result.verdict.to_string()))
        }),
    ]);
    let rows = subjects.iter().map(|&subject| row_of(&[subject], subject.operation == Operation::Sign));
    Table::new("Tests for timing leaks", columns).with_rows(rows)
}

/// How the tests work, and what they cannot show.
pub(crate) fn method() -> Vec<String> {
    vec![
        "Each test times one key on a fixed input and on fresh ones, in a random order. The statistic is Welch's t: \
         past ±10 the two differ. The test cannot tell whether a difference comes from secret or from public data, and \
         finding none holds only for this build, this machine and these inputs."
            .into(),
    ]
}

/// The inputs that a test sets against its fixed one.
pub(crate) fn inputs(result: &LeakResult) -> &'static str {
    match (result.subject.operation, result.contrast) {
        (Operation::Sign, _) => "fresh messages",
        (_, Contrast::Random) => "fresh ciphertexts",
        (_, Contrast::Invalid) => "damaged ciphertexts",
    }
}
