//! The table that puts stacks side by side. With different stacks at the two ends, it is a matrix of
//! which client works with which server.

use std::collections::HashMap;

use pqshake_analysis::summary::{CellResult, Milestone};
use pqshake_results::axes::Labels;
use pqshake_results::{Cell, Sides};

use super::tables::side_by_side_heading;
use crate::conditions::label_columns;
use crate::page::{Column, Page};
use crate::values::median_or_status;

/// Cells that differ only in the server's stack, or where no ends differ, in the stack of both.
struct Row<'a> {
    /// What the row's cells have in common, which has no stacks.
    cell: Cell,
    client: &'a str,
    by_server: HashMap<&'a str, &'a CellResult>,
}

/// Adds the table, if any cells differ only in their stacks.
pub(super) fn draw(page: &mut Page, results: &[CellResult]) {
    let mixed = results.iter().any(|result| result.axes.client_stack != result.axes.server_stack);
    let (mut rows, mut places, mut servers) = (Vec::<Row>::new(), HashMap::new(), Vec::new());
    for result in results {
        let cell = Cell { stacks: Sides::default(), ..result.cell.clone() };
        let (client, server) = (if mixed { result.axes.client_stack.as_str() } else { "" }, &*result.axes.server_stack);
        let place = *places.entry((cell.clone(), client)).or_insert(rows.len());
        if place == rows.len() {
            rows.push(Row { cell, client, by_server: HashMap::new() });
        }
        rows[place].by_server.entry(server).or_insert(result);
        if !servers.contains(&server) {
            servers.push(server);
        }
    }
    if rows.iter().all(|row| row.by_server.len() < 2) {
        return;
    }

    let milestone = Milestone::shared_by(&Vec::from_iter(results));
    let cells: Vec<_> = rows.iter().map(|row| &row.cell).collect();
    let mut columns = label_columns(&Labels::of(&cells), &cells);
    columns.push(Column::label("client", &rows, |row| row.client.into()));
    for server in servers {
        let title = if mixed { format!("{server}\nserver") } else { server.into() };
        columns.push(Column::figures(&title, &rows, |row| median_or_status(row.by_server.get(server)?, milestone)));
    }
    page.heading(side_by_side_heading("Stacks", milestone));
    page.table(columns);
}
