//! The peak heap and the call stack of each side.

use pqshake_analysis::summary::MemoryResult;
use pqshake_results::Side;
use pqshake_results::units::figure;
use serde_json::json;

use super::views::grouped;
use super::{Figure, Item, MAX_ROWS, names, titled};
use crate::chart::{Chart, Colour, Mark, Row, Rows, Scale, Shape};
use crate::conditions::pair;
use crate::{Source, Summary};

pub(super) fn of(sources: &[Source]) -> Vec<Figure> {
    let cells = Item::all(sources, |source| if let Summary::Memory(results) = &source.summary { results } else { &[] });
    let cells = grouped(&cells, |cell| pair(cell.cell())).concat();
    Side::BOTH.into_iter().flat_map(|side| cells.chunks(MAX_ROWS).map(move |cells| draw(cells, side))).collect()
}

fn draw(cells: &[Item<MemoryResult>], side: Side) -> Figure {
    let (names, mut rows, mut data) = (names(cells, |cell| cell.requests = 1), Vec::new(), Vec::new());
    let is_grouped = names.own.iter().all(|own| !own.is_empty());
    for (index, cell) in cells.iter().enumerate() {
        let Some(own) = cell.result.sides[side] else { continue };
        let [heap, both] = [0, own.stack_bytes].map(|more| (own.heap_peak_bytes + more) as f64 / 1024.0);
        let ink = |shape| cell.protection().key(shape).1;
        let marks = vec![Mark::Bar([0.0, heap], ink(Shape::Block)), Mark::Bar([heap, both], ink(Shape::PaleBlock))];
        let (group, label) =
            if is_grouped { (pair(cell.cell()), names.own[index].clone()) } else { (String::new(), names.full(index)) };
        rows.push(Row { group, label, marks, value: format!("{} + {}", figure(heap), figure(both - heap)) });
        data.push(cell.record(
            &names.full(index),
            json!({"heap_peak_bytes": own.heap_peak_bytes, "stack_bytes": own.stack_bytes}),
        ));
    }
    let plot = Rows { axis: "KiB".into(), scale: Scale::FromZero, rows, guides: Vec::new() };
    let parts = [("peak heap", Shape::Block), ("call stack", Shape::PaleBlock)]
        .map(|(words, shape)| (words.into(), Colour::Black.ink(shape)));
    let chart = Chart::new(plot, cells.iter().map(|cell| cell.protection().key(Shape::Block)).chain(parts));
    let title = titled(
        &format!("The {}'s memory", side.name()),
        names.common.trim_start_matches("memory").trim_start_matches(", "),
    );
    let caption = "Of one handshake, without what connections share. The two peaks need not fall together.";
    Figure::new(&format!("memory-of-{}", side.name()), title, caption, chart, data)
}
