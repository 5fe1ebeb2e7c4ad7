//! The page of `memory`.

use pqshake_analysis::summary::MemoryResult;
use pqshake_results::axes::Labels;
use pqshake_results::units::{count, plural};
use pqshake_results::{Cell, Footprint, Side};

use crate::conditions::label_columns;
use crate::notes::Notes;
use crate::page::{Column, Page};
use crate::values::unless_failed;

/// Adds a table for each side to the page, with the notes and the method.
pub(crate) fn draw(page: &mut Page, results: &[MemoryResult]) {
    // That nothing is fetched goes without saying here.
    let cells: Vec<_> = results.iter().map(|result| Cell { requests: 1, ..result.cell.clone() }).collect();
    let cells: Vec<_> = cells.iter().collect();
    let (labels, notes) = (Labels::of(&cells), Notes::of(results));
    for side in Side::BOTH {
        let column = |title, figure: fn(Footprint) -> u64| {
            Column::figures(title, results, |result| result.sides[side].map(figure).map(count))
        };
        let mut columns = label_columns(&labels, &cells);
        columns.extend([
            Column::figures("call\nstack B", results, |result| {
                unless_failed(result.status, result.sides[side].map(|footprint| count(footprint.stack_bytes)))
            }),
            column("peak\nheap B", |footprint| footprint.heap_peak_bytes),
            column("idle\nheap B", |footprint| footprint.heap_idle_bytes),
            column("total\nheap B", |footprint| footprint.heap_total_bytes),
            column("allocs", |footprint| footprint.allocations),
            column("frees", |footprint| footprint.frees),
            Column::figures("notes", results, |result| Some(notes.marks([result]))),
        ]);
        page.heading(format!("The {}: {}", side.name(), labels.common));
        page.table(columns);
    }
    notes.draw(page);
    let samples = results.iter().map(|result| result.samples).max().unwrap_or(0);
    page.text(format!(
        "Each figure is the median of {}, from making the connection until it is idle. Contexts, keys and \
         caches that connections share are left out, and so is the allocator's own overhead.",
        plural(samples as u64, "handshake")
    ));
}
