//! The table that puts TCP, QUIC and the versions of HTTP side by side.

use pqshake_analysis::summary::CellResult;
use pqshake_results::{Cell, Http, Status, Transport, Validation};

use super::section::lead_with_first_byte;
use super::tables::{median, round_trips};
use crate::conditions::{Conditions, protocol};
use crate::figures::grouped;
use crate::{Column, Page};

fn on_tcp(result: &CellResult) -> Cell {
    Cell { transport: Transport::Tcp, http: Http::One, validation: Validation::None, ..result.cell.clone() }
}

pub(crate) fn draw(page: &mut Page, results: &[CellResult]) {
    let all = Vec::from_iter(results);
    let protocols = grouped(&all, |result| protocol(&result.cell));
    if protocols.len() < 2 {
        return;
    }
    let mut rows = grouped(&all, |result| format!("{:?}", on_tcp(result)));
    rows.retain(|row| row.len() > 1);
    if rows.is_empty() {
        return;
    }
    let cells: Vec<_> = rows.iter().map(|row| on_tcp(row[0])).collect();
    let (cells, first_byte) = (Vec::from_iter(&cells), lead_with_first_byte(&rows.concat()));
    let conditions = Conditions::of(&cells);
    let mut columns = conditions.labels(&cells);
    let is_emulated = rows.iter().any(|row| row[0].axes.network.emulated);
    for name in protocols.iter().map(|same| protocol(&same[0].cell)) {
        let own = |row: &Vec<&'_ CellResult>| row.iter().position(|result| protocol(&result.cell) == name);
        let title = name.replace(" with a", ",").replace(" with", ",").replace(", ", ",\n");
        columns.push(Column::figures(&format!("{title}\nms"), &rows, |row| match row[own(row)?] {
            result if result.status != Status::Ok => Some(result.status.name().into()),
            result => median(if first_byte { &result.first_byte_ms } else { &result.handshake_ms }),
        }));
        columns.push(Column::figures("round\ntrips", &rows, |row| round_trips(row[own(row)?]).filter(|_| is_emulated)));
    }
    let what = if first_byte { "to the first byte" } else { "of a handshake" };
    let common = if conditions.common.is_empty() { String::new() } else { format!("; {}", conditions.common) };
    page.heading(format!("Protocols side by side: median ms {what}{common}"));
    page.table(columns);
}
