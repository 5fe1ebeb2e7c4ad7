//! The table that puts stacks side by side. With different stacks at the two ends, it is a matrix of
//! which client works with which server.

use std::collections::HashMap;

use pqshake_analysis::summary::CellResult;
use pqshake_results::{Cell, Sides, Status};

use super::section::lead_with_first_byte;
use super::tables::median;
use crate::conditions::Conditions;
use crate::{Column, Page};

/// Cells that differ only in the server's stack, or where no ends differ, in the stack of both.
struct Row<'a> {
    /// With no stacks.
    cell: Cell,
    client: &'a str,
    by_server: HashMap<&'a str, &'a CellResult>,
}

pub(super) fn draw(page: &mut Page, results: &[CellResult]) {
    let mixed = results.iter().any(|result| result.axes.client_stack != result.axes.server_stack);
    let (mut rows, mut places, mut servers) = (Vec::<Row>::new(), HashMap::new(), Vec::new());
    for result in results {
        let cell = Cell { stacks: Sides::default(), ..result.cell.clone() };
        let (client, server) = (if mixed { result.axes.client_stack.as_str() } else { "" }, &*result.axes.server_stack);
        let place = *places.entry((format!("{cell:?}"), client)).or_insert(rows.len());
        rows.extend((place == rows.len()).then(|| Row { cell, client, by_server: HashMap::new() }));
        rows[place].by_server.entry(server).or_insert(result);
        if !servers.contains(&server) {
            servers.push(server);
        }
    }
    if rows.iter().all(|row| row.by_server.len() < 2) {
        return;
    }

    let first_byte = lead_with_first_byte(&Vec::from_iter(results));
    let figure = |result: &CellResult| match result.status {
        Status::Ok => median(if first_byte { &result.first_byte_ms } else { &result.handshake_ms }),
        other => Some(other.name().into()),
    };
    let cells: Vec<_> = rows.iter().map(|row| &row.cell).collect();
    let mut columns = Conditions::of(&cells).labels(&cells);
    columns.push(Column::label("client", &rows, |row| row.client.into()));
    for server in servers {
        let title = if mixed { format!("{server}\nserver") } else { server.into() };
        columns.push(Column::figures(&title, &rows, |row| figure(row.by_server.get(server)?)));
    }
    page.heading(format!(
        "Stacks side by side: median ms {}",
        if first_byte { "to the first byte" } else { "of a handshake" }
    ));
    page.table(columns);
}
