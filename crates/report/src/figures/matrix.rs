//! The heat map of key exchanges against signatures.

use pqshake_analysis::group::grouped;
use pqshake_analysis::summary::CellResult;
use pqshake_results::axes::{kex_label, pair_label};
use serde_json::json;

use super::boxes::time_name;
use super::figure::{Figure, MAX_ROWS, titled};
use super::views::{Item, names};
use crate::chart::{Chart, HeatMap};

/// A heat map for each set of cells that differ only in their algorithms.
pub(super) fn of(cells: &[Item<CellResult>]) -> Vec<Figure> {
    let mut figures = Vec::new();
    for view in grouped(cells, Item::scenario) {
        // Here every other axis must be the same too.
        let all = names(&view, |_| ());
        for places in grouped(&Vec::from_iter(0..view.len()), |&index| &all.distinct[index]) {
            let matrix: Vec<_> = places.iter().map(|&index| view[index]).collect();
            let title = all.after(
                &titled(&format!("Median {}", time_name(view[0].result).to_lowercase()), &all.common),
                places[0],
            );
            let rows = grouped(&matrix, |cell| &cell.cell().kex);
            figures.extend(rows.chunks(MAX_ROWS).filter_map(|rows| draw(rows, title.clone())));
        }
    }
    figures
}

fn draw(rows: &[Vec<Item<CellResult>>], title: String) -> Option<Figure> {
    let cells = rows.concat();
    let columns: Vec<_> =
        grouped(&cells, |cell| &cell.cell().sig).iter().map(|same| same[0].cell().sig.clone()).collect();
    // A few pairs out of many are no matrix.
    if rows.len() < 2 || columns.len() < 2 || 2 * cells.len() < rows.len() * columns.len() {
        return None;
    }
    let median = |cell: &Item<CellResult>| cell.result.judged_ms()?.median;
    let row = |row: &Vec<Item<CellResult>>| {
        columns.iter().map(|sig| median(row.iter().find(|cell| cell.cell().sig == *sig)?)).collect()
    };
    let (names, values) = (rows.iter().map(|row| kex_label(row[0].cell())).collect(), rows.iter().map(row).collect());
    let data = cells.iter().map(|cell| cell.record(&pair_label(cell.cell()), json!({"median_ms": median(cell)})));
    let chart = Chart::new(HeatMap { unit: "Median in ms".into(), rows: names, columns, values }, []);
    let caption = "Key exchanges down, and signatures across. A blank was not measured, or failed.";
    Some(Figure::new("matrix", title, caption, chart, data.collect()))
}
