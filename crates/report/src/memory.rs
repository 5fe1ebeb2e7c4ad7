//! The page of `memory`.

use pqshake_analysis::summary::MemoryResult;
use pqshake_results::units::{count, plural};
use pqshake_results::{Cell, Footprint, Side, Status};

use crate::conditions::Conditions;
use crate::notes::Notes;
use crate::{Column, Page};

pub(crate) fn draw(page: &mut Page, results: &[MemoryResult]) {
    // That nothing is fetched goes without saying here.
    let cells: Vec<_> = results.iter().map(|result| Cell { requests: 1, ..result.cell.clone() }).collect();
    let cells: Vec<_> = cells.iter().collect();
    let (conditions, notes) = (Conditions::of(&cells), Notes::of(results));
    for side in Side::BOTH {
        let column = |title, figure: fn(Footprint) -> u64| {
            Column::figures(title, results, |result| result.sides[side].map(figure).map(count))
        };
        let mut columns = conditions.labels(&cells);
        columns.extend([
            Column::figures("call\nstack B", results, |result| match result.status {
                Status::Ok => Some(count(result.sides[side]?.stack_bytes)),
                other => Some(other.name().into()),
            }),
            column("peak\nheap B", |own| own.heap_peak_bytes),
            column("idle\nheap B", |own| own.heap_idle_bytes),
            column("total\nheap B", |own| own.heap_total_bytes),
            column("allocs", |own| own.allocations),
            column("frees", |own| own.frees),
            Column::figures("notes", results, |result| Some(notes.marks([result]))),
        ]);
        page.heading(format!("The {}, in {}", side.name(), conditions.common));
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

pub(crate) fn findings(results: &[MemoryResult]) -> Vec<String> {
    let conditions = Conditions::of(&Vec::from_iter(results.iter().map(|result| &result.cell)));
    let range = |side: Side| {
        let heaps = || {
            results.iter().enumerate().filter_map(|(index, result)| Some((result.sides[side]?.heap_peak_bytes, index)))
        };
        let with = |(bytes, index): (u64, usize)| {
            format!("{} B with {}", count(bytes), conditions.name(index, &results[index].cell))
        };
        let (least, most) = heaps().min().zip(heaps().max())?;
        let range = if least == most { with(least) } else { format!("from {} to {}", with(least), with(most)) };
        Some(format!("The {}'s peak heap is {range}.", side.name()))
    };
    Side::BOTH.into_iter().filter_map(range).collect()
}
