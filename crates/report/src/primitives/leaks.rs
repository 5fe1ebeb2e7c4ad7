//! The table of `timing`.

use pqshake_analysis::summary::LeakResult;
use pqshake_results::units::{count, figure};
use pqshake_results::{Contrast, Operation};

use super::labels;
use crate::notes::Notes;
use crate::page::{Column, Page};
use crate::values::unless_failed;

/// Adds the table of these tests to the page, with the notes and the method.
pub(crate) fn draw(page: &mut Page, results: &[LeakResult]) {
    let subjects: Vec<_> = results.iter().map(|result| &result.subject).collect();
    let notes = Notes::of(subjects.iter().copied());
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
        Column::figures("notes", &subjects, |&subject| Some(notes.marks([subject]))),
    ]);
    page.table(columns);
    notes.draw(page);
    page.text(
        "Each test times one key on a fixed input and on fresh ones, in a random order. The statistic is Welch's t: \
         past ±10 the two differ. The test cannot tell whether a difference comes from secret or from public data, and \
         finding none holds only for this build, this machine and these inputs.",
    );
}

/// The inputs that a test sets against its fixed one.
pub(crate) fn inputs(result: &LeakResult) -> &'static str {
    match (result.subject.operation, result.contrast) {
        (Operation::Sign, _) => "fresh messages",
        (_, Contrast::Random) => "fresh ciphertexts",
        (_, Contrast::Invalid) => "damaged ciphertexts",
    }
}
