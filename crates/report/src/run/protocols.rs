//! The table that puts TCP, QUIC and the versions of HTTP side by side.

use pqshake_analysis::group::grouped;
use pqshake_analysis::latency::Latency;
use pqshake_analysis::summary::{CellResult, Milestone};
use pqshake_results::axes::{Labels, protocol_label};
use pqshake_results::{Cell, Http, Transport, Validation};

use super::columns::{Rows, round_trips};
use crate::conditions::{label_columns, row_of_all, shared};
use crate::prose::joined;
use crate::table::{Column, Table};
use crate::values::{latency_name, latency_or_status};

fn on_tcp(result: &CellResult) -> Cell {
    Cell { transport: Transport::Tcp, http: Http::One, validation: Validation::None, ..result.cell.clone() }
}

/// The table, if any cells differ only in their protocol.
pub(super) fn table(all: Rows) -> Option<Table> {
    let protocols = grouped(all, |result| protocol_label(&result.cell));
    if protocols.len() < 2 {
        return None;
    }
    let mut rows = grouped(all, |result| on_tcp(result));
    rows.retain(|row| row.len() > 1);
    if rows.is_empty() {
        return None;
    }
    let cells: Vec<_> = rows.iter().map(|row| on_tcp(row[0])).collect();
    let cells = Vec::from_iter(&cells);
    let latency = Latency::median(Milestone::shared_by(cells.iter().copied()));
    let labels = Labels::of(&cells);
    let mut columns = label_columns(&labels.distinct, &cells);
    let is_emulated = rows.iter().any(|row| row[0].is_emulated());
    for name in protocols.iter().map(|same| protocol_label(&same[0].cell)) {
        let position = |row: &Vec<&'_ CellResult>| row.iter().position(|result| protocol_label(&result.cell) == name);
        let title = name.replace(" with a", ",").replace(" with", ",").replace(", ", ",\n");
        columns.push(Column::figures(&format!("{title}\nms"), &rows, |row| {
            latency_or_status(row[position(row)?], latency)
        }));
        let trips =
            Column::figures("round\ntrips", &rows, |row| round_trips(row[position(row)?]).filter(|_| is_emulated));
        columns.push(trips.keyed(columns[columns.len() - 1].key.replace("-ms", "-round-trips")));
    }

    let title = format!("Protocols side by side: {} in ms", latency_name(latency));
    Some(
        Table::new(joined([&title, shared(&labels.common)], "; "), columns)
            .with_rows(rows.iter().map(|row| row_of_all(row))),
    )
}
