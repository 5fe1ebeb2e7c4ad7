//! The peak heap and the call stack of each side.

use pqshake_analysis::group::grouped;
use pqshake_analysis::summary::{MemoryResult, Summary};
use pqshake_results::Side;
use pqshake_results::axes::pair_label;
use pqshake_results::units::figure;
use serde_json::json;

use super::figure::{Data, Figure, MAX_ROWS, titled};
use super::views::{Item, names};
use crate::chart::{Chart, Colour, Key, Mark, Row, RowPlot, Scale, Shape};
use crate::scope::Scope;

/// The bar charts of the client's memory, and then of the server's.
pub(super) fn of(scopes: &[Scope]) -> Vec<Figure> {
    let cells = Item::all(scopes, |source| if let Summary::Memory(results) = &source.summary { results } else { &[] });
    let cells = grouped(&cells, |cell| pair_label(cell.cell())).concat();
    Side::BOTH.into_iter().flat_map(|side| cells.chunks(MAX_ROWS).filter_map(move |cells| draw(cells, side))).collect()
}

fn draw(cells: &[Item<MemoryResult>], side: Side) -> Option<Figure> {
    let (names, mut rows, mut data) = (names(cells, |cell| cell.requests = 1), Vec::new(), Data::default());
    let is_grouped = names.distinct.iter().all(|distinct| !distinct.is_empty());
    for (index, cell) in cells.iter().enumerate() {
        let Some(footprint) = cell.result.sides[side] else { continue };
        let [heap, both] = [0, footprint.stack_bytes].map(|more| (footprint.heap_peak_bytes + more) as f64 / 1024.0);
        let style = |shape| cell.key(shape).style;
        let marks = vec![Mark::Bar([0.0, heap], style(Shape::Block)), Mark::Bar([heap, both], style(Shape::PaleBlock))];
        let (group, label) = if is_grouped {
            (pair_label(cell.cell()), names.distinct[index].clone())
        } else {
            (String::new(), names.full(index))
        };
        let words = format!("peak heap {} KiB, call stack {} KiB", figure(heap), figure(both - heap));
        let figures = json!({"heap_peak_bytes": footprint.heap_peak_bytes, "stack_bytes": footprint.stack_bytes});
        let datum = data.add(cell, &names.full(index), &words, figures);
        rows.push(Row { datum, group, label, marks, value: format!("{} + {}", figure(heap), figure(both - heap)) });
    }
    let plot = RowPlot { axis: "KiB".into(), scale: Scale::FromZero, rows, guides: Vec::new() };
    let parts = [("peak heap", Shape::Block), ("call stack", Shape::PaleBlock)]
        .map(|(words, shape)| Key::new(words, Colour::Black.with(shape)));
    let chart = Chart::new(plot, cells.iter().map(|cell| cell.key(Shape::Block)).chain(parts));
    let title = titled(
        &format!("The {}'s memory", side.name()),
        names.common.trim_start_matches("memory").trim_start_matches(", "),
    );
    let caption = "The memory of one handshake, without what connections share. The two peaks need not fall together.";
    data.figure(&format!("memory-of-{}", side.name()), title, caption, chart)
}
