//! The tables of `memory`.

use pqshake_analysis::summary::MemoryResult;
use pqshake_results::axes::Labels;
use pqshake_results::units::{count, plural};
use pqshake_results::{Cell, Footprint, Side};

use crate::conditions::{label_columns, row_of};
use crate::prose::joined;
use crate::table::{Column, Table};
use crate::values::unless_failed;

/// The peaks of both sides, and then the other figures of each.
pub(crate) fn tables(results: &[MemoryResult]) -> Vec<Table> {
    // That nothing is fetched goes without saying here.
    let cells: Vec<_> = results.iter().map(|result| Cell { requests: 1, ..result.cell.clone() }).collect();
    let cells: Vec<_> = cells.iter().collect();
    let labels = Labels::of(&cells);
    let table = |what: &str, figures: Vec<Column>| {
        let title = joined([what, labels.common.trim_start_matches("memory").trim_start_matches(", ")], ": ");
        let columns = [label_columns(&labels.distinct, &cells), figures].concat();
        Table::new(title, columns).with_rows(results.iter().map(row_of))
    };
    let column = |side: Side, title: &str, figure: fn(Footprint) -> u64| {
        let title = format!("{}\n{title}", side.name());
        Column::figures(&title, results, |result| {
            unless_failed(result.status, result.sides[side].map(figure).map(count))
        })
    };
    let peaks = |side| {
        [column(side, "peak\nheap B", |all| all.heap_peak_bytes), column(side, "call\nstack B", |all| all.stack_bytes)]
    };
    let others = |side: Side| {
        let figures = vec![
            column(side, "idle\nheap B", |all| all.heap_idle_bytes),
            column(side, "total\nheap B", |all| all.heap_total_bytes),
            column(side, "allocs", |all| all.allocations),
            column(side, "frees", |all| all.frees),
        ];
        table(&format!("The {}'s allocations", side.name()), figures).detail()
    };
    [table("Memory for one handshake", Side::BOTH.map(peaks).concat())]
        .into_iter()
        .chain(Side::BOTH.map(others))
        .collect()
}

/// How the figures were measured.
pub(crate) fn method(results: &[MemoryResult]) -> Vec<String> {
    let samples = results.iter().map(|result| result.samples).max().unwrap_or(0);
    vec![format!(
        "Each figure of memory is the median of {}, from making the connection until it is idle. Contexts, keys and \
         caches that connections share are left out, and so is the allocator's own overhead.",
        plural(samples as u64, "handshake")
    )]
}
