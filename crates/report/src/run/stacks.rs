//! The table that puts stacks side by side. With different stacks at the two ends, it is a matrix of
//! which client works with which server.

use pqshake_analysis::group::{distinct, grouped};
use pqshake_analysis::latency::Latency;
use pqshake_analysis::summary::{CellResult, Milestone};
use pqshake_results::axes::Labels;
use pqshake_results::{Cell, Sides};

use super::columns::Rows;
use crate::conditions::{label_columns, row_of_all};
use crate::table::{Column, Table};
use crate::values::{latency_name, latency_or_status};

/// The table, if any cells differ only in their stacks.
pub(super) fn table(results: Rows) -> Option<Table> {
    let mixed = results.iter().any(|result| result.axes.client_stack != result.axes.server_stack);
    let client = |result: &CellResult| if mixed { result.axes.client_stack.clone() } else { String::new() };
    let without_stacks = |result: &CellResult| Cell { stacks: Sides::default(), ..result.cell.clone() };
    // The cells of a row differ only in the server's stack, or where no ends differ, in the stack of both.
    let rows = grouped(results, |result| (without_stacks(result), client(result)));
    if rows.iter().all(|row| row.iter().all(|result| result.axes.server_stack == row[0].axes.server_stack)) {
        return None;
    }

    let cells: Vec<_> = rows.iter().map(|row| without_stacks(row[0])).collect();
    let cells = Vec::from_iter(&cells);
    let latency = Latency::median(Milestone::shared_by(cells.iter().copied()));
    let mut columns = label_columns(&Labels::of(&cells).distinct, &cells);
    columns.push(Column::label("client", &rows, |row| client(row[0])));
    for server in distinct(results.iter().map(|result| &result.axes.server_stack)) {
        let title = if mixed { format!("{server}\nserver") } else { server.clone() };
        columns.push(Column::figures(&title, &rows, |row| {
            latency_or_status(row.iter().find(|result| result.axes.server_stack == *server)?, latency)
        }));
    }
    let title = format!("Stacks side by side: {} in ms", latency_name(latency));
    Some(Table::new(title, columns).with_rows(rows.iter().map(|row| row_of_all(row))))
}
