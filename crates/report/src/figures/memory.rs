//! The peak heap and the call stack of each side.

use pqshake_analysis::group::grouped;
use pqshake_analysis::source::Source;
use pqshake_analysis::summary::{MemoryResult, Summary};
use pqshake_results::Side;
use pqshake_results::axes::pair_label;
use pqshake_results::units::figure;
use serde_json::json;

use super::figure::{Figure, MAX_ROWS, titled};
use super::views::{Item, names};
use crate::chart::{Chart, Colour, Mark, Row, RowPlot, Scale, Shape};

/// The bar charts of the client's memory, and then of the server's.
pub(super) fn of(sources: &[Source]) -> Vec<Figure> {
    let cells = Item::all(sources, |source| if let Summary::Memory(results) = &source.summary { results } else { &[] });
    let cells = grouped(&cells, |cell| pair_label(cell.cell())).concat();
    Side::BOTH.into_iter().flat_map(|side| cells.chunks(MAX_ROWS).map(move |cells| draw(cells, side))).collect()
}

fn draw(cells: &[Item<MemoryResult>], side: Side) -> Figure {
    let (names, mut rows, mut data) = (names(cells, |cell| cell.requests = 1), Vec::new(), Vec::new());
    let is_grouped = names.distinct.iter().all(|distinct| !distinct.is_empty());
    for (index, cell) in cells.iter().enumerate() {
        let Some(footprint) = cell.result.sides[side] else { continue };
        let [heap, both] = [0, footprint.stack_bytes].map(|more| (footprint.heap_peak_bytes + more) as f64 / 1024.0);
        let style = |shape| cell.key(shape).1;
        let marks = vec![Mark::Bar([0.0, heap], style(Shape::Block)), Mark::Bar([heap, both], style(Shape::PaleBlock))];
        let (group, label) = if is_grouped {
            (pair_label(cell.cell()), names.distinct[index].clone())
        } else {
            (String::new(), names.full(index))
        };
        rows.push(Row { group, label, marks, value: format!("{} + {}", figure(heap), figure(both - heap)) });
        data.push(cell.record(
            &names.full(index),
            json!({"heap_peak_bytes": footprint.heap_peak_bytes, "stack_bytes": footprint.stack_bytes}),
        ));
    }
    let plot = RowPlot { axis: "KiB".into(), scale: Scale::FromZero, rows, guides: Vec::new() };
    let parts = [("peak heap", Shape::Block), ("call stack", Shape::PaleBlock)]
        .map(|(words, shape)| (words.into(), Colour::Black.with(shape)));
    let chart = Chart::new(plot, cells.iter().map(|cell| cell.key(Shape::Block)).chain(parts));
    let title = titled(
        &format!("The {}'s memory", side.name()),
        names.common.trim_start_matches("memory").trim_start_matches(", "),
    );
    let caption = "The memory of one handshake, without what connections share. The two peaks need not fall together.";
    Figure::new(&format!("memory-of-{}", side.name()), title, caption, chart, data)
}
