//! The table that puts TCP, QUIC and the versions of HTTP side by side.

use pqshake_analysis::group::grouped;
use pqshake_analysis::summary::{CellResult, Milestone};
use pqshake_results::axes::{Labels, protocol_label};
use pqshake_results::{Cell, Http, Transport, Validation};

use super::tables::{round_trips, side_by_side_heading};
use crate::conditions::label_columns;
use crate::page::{Column, Page};
use crate::values::median_or_status;

fn on_tcp(result: &CellResult) -> Cell {
    Cell { transport: Transport::Tcp, http: Http::One, validation: Validation::None, ..result.cell.clone() }
}

/// Adds the table, if any cells differ only in their protocol.
pub(crate) fn draw(page: &mut Page, results: &[CellResult]) {
    let all = Vec::from_iter(results);
    let protocols = grouped(&all, |result| protocol_label(&result.cell));
    if protocols.len() < 2 {
        return;
    }
    let mut rows = grouped(&all, |result| on_tcp(result));
    rows.retain(|row| row.len() > 1);
    if rows.is_empty() {
        return;
    }
    let cells: Vec<_> = rows.iter().map(|row| on_tcp(row[0])).collect();
    let (cells, milestone) = (Vec::from_iter(&cells), Milestone::shared_by(&rows.concat()));
    let labels = Labels::of(&cells);
    let mut columns = label_columns(&labels, &cells);
    let is_emulated = rows.iter().any(|row| row[0].is_emulated());
    for name in protocols.iter().map(|same| protocol_label(&same[0].cell)) {
        let position = |row: &Vec<&'_ CellResult>| row.iter().position(|result| protocol_label(&result.cell) == name);
        let title = name.replace(" with a", ",").replace(" with", ",").replace(", ", ",\n");
        columns.push(Column::figures(&format!("{title}\nms"), &rows, |row| {
            median_or_status(row[position(row)?], milestone)
        }));
        columns.push(Column::figures("round\ntrips", &rows, |row| {
            round_trips(row[position(row)?]).filter(|_| is_emulated)
        }));
    }

    let common = if labels.common.is_empty() { String::new() } else { format!("; {}", labels.common) };
    page.heading(side_by_side_heading("Protocols", milestone) + &common);
    page.table(columns);
}
