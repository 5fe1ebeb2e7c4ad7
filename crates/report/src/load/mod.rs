//! The tables of `load`.

mod columns;

use pqshake_analysis::findings::load_conditions;
use pqshake_analysis::group::{distinct, grouped};
use pqshake_analysis::summary::LoadResult;
use pqshake_results::Objective;
use pqshake_results::axes::Labels;

use crate::conditions::{label_columns, quic_settings, row_of, shared};
use crate::prose::{joined, listed};
use crate::table::{Column, Row, Table};
use crate::values::CI_LEGEND;

/// With more rows than this, the rows of each set of conditions stand together under its name.
const MAX_UNGROUPED_ROWS: usize = 12;

/// The tables of a load test, each headed by the server under test.
pub(crate) fn tables(results: &[LoadResult]) -> Vec<Table> {
    let labels = Labels::of(&Vec::from_iter(results.iter().map(|result| &result.cell)));
    let groups = grouped(&Vec::from_iter(results.iter().zip(&labels.distinct)), |(_, distinct)| *distinct);
    let is_grouped =
        results.len() > MAX_UNGROUPED_ROWS && groups.len() > 1 && groups.iter().all(|group| group.len() > 1);
    let named = if is_grouped { groups.concat() } else { results.iter().zip(&labels.distinct).collect() };
    let (rows, cells): (Vec<_>, Vec<_>) = named.iter().map(|&(result, _)| (result, &result.cell)).unzip();
    let words =
        |wanted: bool| Vec::from_iter(named.iter().map(|(_, words)| if wanted { words } else { "" }.to_owned()));
    let table = |title: String, figures: Vec<Column>| {
        let facts = rows.iter().zip(words(is_grouped)).map(|(&result, group)| Row { group, ..row_of(result) });
        Table::new(title, [label_columns(&words(!is_grouped), &cells), figures].concat()).with_rows(facts)
    };

    let conditions = load_conditions(results.iter());
    let title = joined([&format!("{} under load", servers(results)), shared(&conditions)], ": ");
    let mut tables = vec![table(title, columns::capacity(&rows))];
    if let Some(Objective { percentile, ms }) = results.iter().find_map(|result| result.objective) {
        let title = format!("Highest rate that keeps p{percentile} of handshake time within {ms} ms");
        tables.push(table(title, columns::objective(&rows)).without_notes());
    }
    if results.iter().any(|result| result.handshakes + result.failures > 0) {
        tables.push(
            table("Handshake times in ms, and counts over all phases".into(), columns::latency(&rows)).without_notes(),
        );
    }
    tables.push(table("Rate and resources".into(), columns::resources(&rows)).detail());
    for (index, result) in results.iter().enumerate() {
        let Some(objective) = result.objective else { continue };
        let title = format!("Search for the objective: {}", labels.name(index, &result.cell));
        let steps = Table::new(title, columns::curve(&result.curve, objective));
        tables.push(steps.with_rows(result.curve.iter().map(|_| row_of(result))).detail());
    }
    tables
}

/// The names and versions of the servers, or else their addresses.
pub(crate) fn servers(results: &[LoadResult]) -> String {
    let software = distinct(results.iter().filter_map(|result| result.server_software.clone()));
    let names = distinct(results.iter().filter_map(|result| result.axes.server.clone()));
    match results.iter().find_map(|result| result.cell.target()) {
        Some(_) => joined([listed(&software), listed(&names)], " at "),
        None => listed(if software.is_empty() { &names } else { &software }),
    }
}

/// The sentences that say how the figures were measured.
pub(crate) fn method(results: &[LoadResult]) -> Vec<String> {
    let mut sentences = vec![
        "Times under load run from connect to the client's Finished. At a fixed rate, there are open-loop Poisson \
         arrivals, and times are corrected for coordinated omission: they count from the scheduled start."
            .into(),
        CI_LEGEND.into(),
        "The CIs of a load test describe this one run.".into(),
    ];
    if let Some(result) = results.iter().find(|result| result.cores_needed.is_some()) {
        let busy = 100.0 - result.headroom_percent;
        sentences.push(format!("Cores are predicted from the server's CPU time, with each {busy}% busy."));
    }
    if results.iter().any(|result| !result.curve.is_empty()) {
        sentences.push(
            "The CI of the highest rate runs from the last step that met the objective with a margin to the first that \
             missed it beyond chance, and is widened by the CI of the server's capacity; a longer --duration narrows \
             it. A step with too few handshakes for the percentile is judged by its slowest (max)."
                .into(),
        );
    }
    sentences.extend(quic_settings(results.iter().map(|result| &result.axes)));
    sentences
}
