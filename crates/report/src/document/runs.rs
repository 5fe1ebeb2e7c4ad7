//! The tables that set several runs side by side.

use pqshake_analysis::group::{distinct, grouped};
use pqshake_analysis::latency::Latency;
use pqshake_analysis::summary::{Milestone, Note, OfCell};
use pqshake_results::axes::Labels;
use pqshake_results::units::figure;

use crate::conditions::{label_columns, shared};
use crate::format::plain;
use crate::prose::joined;
use crate::scope::Scope;
use crate::table::{Column, Row, Table};
use crate::tags::Tags;
use crate::values::{latency_name, latency_or_status, unless_failed};

/// A table of the handshakes that several runs measured, and one of the loads.
pub(super) fn tables(scopes: &[Scope]) -> Vec<Table> {
    let rows =
        scopes.iter().flat_map(|scope| scope.part.iter().flat_map(|part| part.rows()).map(move |row| (scope, row)));
    let milestones = grouped(&Vec::from_iter(rows), |(_, result)| Milestone::awaited(&result.cell));
    let mut tables = Vec::new();
    for results in milestones {
        let latency = Latency::median(Milestone::awaited(&results[0].1.cell));
        tables.push(table(&results, &latency_name(latency), "ms", |result| latency_or_status(result, latency)));
    }
    let loads = scopes.iter().flat_map(|scope| scope.source.summary.loads().iter().map(move |result| (scope, result)));
    tables.push(table(&Vec::from_iter(loads), "handshakes completed under load", "per s", |result| {
        unless_failed(result.status, result.handshakes_per_s.map(figure))
    }));
    tables.retain(Table::has_figures);
    tables
}

/// The notes on one cell in several runs. One that holds for only some of them names its run.
fn notes<R: OfCell>(row: &[(&Scope, &R)]) -> Vec<Note> {
    let all: Vec<_> = row.iter().map(|(_, result)| result.outcome().notes()).collect();
    let named = |scope: &Scope, note: &Note| match all.iter().all(|notes| notes.contains(note)) {
        true => note.clone(),
        false => Note { kind: note.kind, text: format!("in run {}, {}", scope.source.name, note.text) },
    };
    distinct(row.iter().zip(&all).flat_map(|((scope, _), notes)| notes.iter().map(|note| named(scope, note))))
}

/// A row for each cell that more than one run has, and a column for each run.
fn table<R: OfCell>(results: &[(&Scope, &R)], what: &str, unit: &str, entry: impl Fn(&R) -> Option<String>) -> Table {
    let mut rows = grouped(results, |(_, result)| result.cell());
    rows.retain(|row| row.iter().any(|(scope, _)| scope.run != row[0].0.run));
    let rows = grouped(&rows, |row| row[0].0.title()).concat();
    let has_groups = rows.iter().any(|row| !row[0].0.title().is_empty());
    let cells: Vec<_> = rows.iter().map(|row| row[0].1.cell()).collect();
    let labels = Labels::of(&cells);
    let mut columns = label_columns(&labels.distinct, &cells);
    for (run, name) in distinct(results.iter().map(|(scope, _)| (scope.run, &scope.source.name))) {
        let title = format!("{}\n{unit}", plain(name).replace(" (", "\n("));
        let column = Column::figures(&title, &rows, |row| entry(row.iter().find(|(scope, _)| scope.run == run)?.1));
        columns.push(column.keyed(format!("run-{}", run + 1)));
    }
    let facts = rows.iter().map(|row| Row {
        group: Some(row[0].0.title()).filter(|title| !title.is_empty() || !has_groups).unwrap_or("Others".into()),
        tags: Tags::union(row.iter().map(|(scope, _)| scope.tags()).chain([Tags::of_cell(row[0].1.cell())])),
        notes: notes(row),
    });
    Table::new(joined([&format!("Each run's {what}"), shared(&labels.common)], ": "), columns).with_rows(facts)
}
