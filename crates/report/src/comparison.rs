//! The page of `compare`.

use std::io::{self, Write};

use pqshake_analysis::comparison::{Change, Changed, Comparison, Verdict};
use pqshake_analysis::group::distinct;
use pqshake_analysis::stats::added_percent;
use pqshake_results::axes::Labels;
use pqshake_results::units::{figure, plural};
use pqshake_results::{Cell, Primitive};

use crate::columns::Columns;
use crate::environment::facts;
use crate::format::{Format, Output};
use crate::page::Page;
use crate::table::Column;

/// Writes the comparison.
pub fn write(comparison: &Comparison, format: Format, out: &mut dyn Write) -> io::Result<()> {
    let Comparison { sources, results, .. } = comparison;
    let (environment, columns) = (sources[1].environment(), Columns::of::<Changed>().paths());
    Output { environment, results, columns, page: &|| page(comparison) }.write_for(*sources, format, out)
}

/// The differences between the environments and the caveats, for formats that have no place for them.
pub fn notes(comparison: &Comparison) -> Vec<String> {
    let differences = differences(comparison).into_iter();
    let differences = differences.map(|[name, before, after]| format!("{name} was {before}, and is {after}"));
    differences.chain(comparison.caveats().iter().map(ToString::to_string)).collect()
}

/// The name of each fact that differs between the environments, with its value before and after.
fn differences(comparison: &Comparison) -> Vec<[String; 3]> {
    let [before, after] = comparison.sources.each_ref().map(|source| facts(source.environment()));
    let value = |facts: &[(String, String)], name: &str| {
        facts.iter().find(|fact| fact.0 == name).map_or("-".into(), |fact| fact.1.clone())
    };
    let names = distinct(before.iter().chain(&after).map(|fact| &fact.0));
    let rows = names.into_iter().map(|name| [name.clone(), value(&before, name), value(&after, name)]);
    rows.filter(|row| row[1] != row[2]).collect()
}

fn primitive_name(Primitive { algorithm, operation, stack, implementation, .. }: &Primitive) -> String {
    format!("{algorithm} {} on {stack} {}", operation.name(), implementation.as_deref().unwrap_or_default())
}

fn page(comparison: &Comparison) -> Page {
    let cells: Vec<&Cell> = comparison.results.iter().filter_map(|result| result.cell.as_ref()).collect();
    let (labels, mut page) = (Labels::of(&cells), Page::default());
    let mut rows: Vec<(String, &Changed, Option<&Change>)> = Vec::new();
    for (index, result) in comparison.results.iter().enumerate() {
        let mut name = match (&result.cell, &result.primitive) {
            (Some(cell), _) => labels.name(index, cell),
            (_, primitive) => primitive.iter().map(primitive_name).collect(),
        };
        let changes = result.changes.iter().map(Some).chain(result.changes.is_empty().then_some(None));
        rows.extend(changes.map(|change| (std::mem::take(&mut name), result, change)));
    }
    page.bullets(answer(comparison));
    let [before, after] = comparison.sources.each_ref().map(|source| source.folder.display());
    page.heading(format!(
        "From {before} to {after}{}{}",
        if labels.common.is_empty() { "" } else { ": " },
        labels.common
    ));
    let signed = |ratio: f64| format!("{:+.1}%", added_percent(ratio));
    page.table(vec![
        Column::words("", &rows, |row| row.0.clone()),
        Column::figures("figure", &rows, |row| {
            Some(row.2?.figure.replace("_us", " µs").replace("us_", "µs ").replace('_', " ").replace("cpu", "CPU"))
        }),
        Column::figures("before", &rows, |row| {
            Some(row.2.map_or(row.1.status_before.name().into(), |change| figure(change.before)))
        }),
        Column::figures("after", &rows, |row| {
            Some(row.2.map_or(row.1.status_after.name().into(), |change| figure(change.after)))
        }),
        Column::figures("change", &rows, |row| {
            row.2.map(|change| if change.ratio.is_finite() { signed(change.ratio) } else { "from none".into() })
        }),
        Column::figures("95% CI", &rows, |row| {
            row.2.filter(|change| change.ratio.is_finite())?.ci.map(|ci| ci.map(signed).join(" to "))
        }),
        Column::figures("verdict", &rows, |row| {
            Some(row.2.map_or(row.1.verdict_on_status(), Change::verdict).to_string())
        }),
    ]);
    page.text(
            "Figures are medians, and less is better. \"Best\" is the 2nd percentile, which other work disturbs least; CPU is \
             that of both sides. For a load, a median is of its time slices' own figures, so it can differ from that of \
             all its connections. The confidence intervals (CI) allow for drift between runs.",
        );
    page.heading("What differs between the environments");
    let differences = differences(comparison);
    let titled = ["", "before", "after"].iter().enumerate();
    page.table(titled.map(|(index, title)| Column::words(title, &differences, |row| row[index].clone())).collect());
    if differences.is_empty() {
        page.text("Nothing that pqshake records.");
    }
    page
}

/// How many results changed, whether the gate holds, and the caveats on both.
fn answer(comparison: &Comparison) -> Vec<String> {
    let results = plural(comparison.results.len() as u64, "result");
    let with = |wanted: &[Verdict]| {
        let verdicts = |result: &Changed| {
            Vec::from_iter(result.changes.iter().map(Change::verdict).chain([result.verdict_on_status()]))
        };
        comparison.results.iter().filter(|result| verdicts(result).iter().any(|one| wanted.contains(one))).count()
    };
    let (worse, better) = (with(&[Verdict::Worse, Verdict::Regression]), with(&[Verdict::Better]));
    let counts = format!("Of {results}, {worse} got worse in some figure and {better} got better, beyond the noise");
    let gate = comparison
        .limit_percent
        .map(|limit| format!("Significantly more than {limit}% worse: {} of {results}", comparison.regressions()));
    let caveats = Vec::from_iter(comparison.caveats().iter().map(ToString::to_string));
    gate.into_iter().chain([counts]).chain(caveats).map(|clause| clause + ".").collect()
}
