//! The table and the sentences of `timing`.

use pqshake_analysis::summary::{LeakResult, Verdict};
use pqshake_results::units::{count, figure, plural};
use pqshake_results::{Contrast, Operation, Status};

use super::labels;
use crate::conditions::marked;
use crate::notes::Notes;
use crate::{Column, Page};

/// More tests than this that found nothing share one sentence.
const MAX_CLEAN_SENTENCES: usize = 4;

pub(crate) fn draw(page: &mut Page, results: &[LeakResult]) {
    let subjects: Vec<_> = results.iter().map(|result| &result.subject).collect();
    let notes = Notes::of(subjects.iter().copied());
    let mut columns = labels(&subjects);
    columns.extend([
        Column::label("fixed\nagainst", results, |result| inputs(result).into()),
        Column::figures("calls", &subjects, |subject| Some(count(subject.samples))),
        Column::figures("t", results, |result| Some(format!("{:.1}", result.t?))),
        Column::figures("would\nshow ns", results, |result| {
            result.resolution_ns.filter(|_| is_clean(result)).map(figure)
        }),
        Column::figures("verdict", results, |result| match result.subject.status {
            Status::Ok => Some(result.verdict.name().into()),
            other => Some(other.name().into()),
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

pub(crate) fn findings(results: &[LeakResult]) -> Vec<String> {
    let tested = results.iter().filter(|result| result.subject.status == Status::Ok);
    let (clean, others): (Vec<_>, Vec<_>) = tested.clone().partition(|result| is_clean(result));
    if clean.len() <= MAX_CLEAN_SENTENCES {
        return tested.map(finding).collect();
    }
    let summary = format!(
        "No leak was found in {} of the {} tests. The table has the difference that each would have shown.",
        clean.len(),
        results.len()
    );
    others.into_iter().map(finding).chain([summary]).collect()
}

fn is_clean(result: &LeakResult) -> bool {
    result.subject.status == Status::Ok && result.verdict == Verdict::NoLeakFound
}

fn inputs(result: &LeakResult) -> &'static str {
    match (result.subject.operation, result.contrast) {
        (Operation::Sign, _) => "fresh messages",
        (_, Contrast::Random) => "fresh ciphertexts",
        (_, Contrast::Invalid) => "damaged ciphertexts",
    }
}

fn finding(result: &LeakResult) -> String {
    let (subject, shown) = (&result.subject, |value: Option<f64>| value.map(figure).unwrap_or_default());
    let medians = format!(
        "the medians are {} µs for the fixed input and {} µs for the others",
        shown(result.fixed_median_us),
        shown(result.random_median_us)
    );
    let calls = plural(subject.samples, "call");
    let words = match result.verdict {
        Verdict::NoLeakFound => format!(
            "no leak found in {calls}, which would have shown a difference of about {} ns",
            shown(result.resolution_ns)
        ),
        Verdict::Inconclusive => format!("inconclusive after {calls}; raise --samples and --budget"),
        Verdict::VariesByDesign => format!("the time depends on the input, and {medians}"),
        Verdict::LeakFound => format!("leak found; {medians}"),
    };
    let design = result.varies_by_design.as_ref().map(|reason| format!(" Its time varies by design: {reason}."));
    let (name, code) =
        (marked(&subject.algorithm, subject.standing), subject.implementation.as_deref().unwrap_or_default());
    format!(
        "{name} on {code}, {} with {}: {words}.{}",
        subject.operation.name(),
        inputs(result),
        design.unwrap_or_default()
    )
}
