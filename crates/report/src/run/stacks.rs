//! The table that puts stacks side by side. With different stacks at the two ends, it is a matrix of
//! which client works with which server.

use pqshake_analysis::group::{distinct, grouped};
use pqshake_analysis::summary::{CellResult, Milestone};
use pqshake_results::axes::Labels;
use pqshake_results::{Cell, Sides};

use super::tables::side_by_side_heading;
use crate::conditions::label_columns;
use crate::page::{Column, Page};
use crate::values::median_or_status;

/// Adds the table, if any cells differ only in their stacks.
pub(super) fn draw(page: &mut Page, results: &[CellResult]) {
    let mixed = results.iter().any(|result| result.axes.client_stack != result.axes.server_stack);
    let client = |result: &CellResult| if mixed { result.axes.client_stack.clone() } else { String::new() };
    let without_stacks = |result: &CellResult| Cell { stacks: Sides::default(), ..result.cell.clone() };
    // The cells of a row differ only in the server's stack, or where no ends differ, in the stack of both.
    let all = Vec::from_iter(results);
    let rows = grouped(&all, |result| (without_stacks(result), client(result)));
    if rows.iter().all(|row| row.iter().all(|result| result.axes.server_stack == row[0].axes.server_stack)) {
        return;
    }

    let cells: Vec<_> = rows.iter().map(|row| without_stacks(row[0])).collect();
    let (cells, milestone) = (Vec::from_iter(&cells), Milestone::shared_by(&all));
    let mut columns = label_columns(&Labels::of(&cells), &cells);
    columns.push(Column::label("client", &rows, |row| client(row[0])));
    for server in distinct(results.iter().map(|result| &result.axes.server_stack)) {
        let title = if mixed { format!("{server}\nserver") } else { server.clone() };
        columns.push(Column::figures(&title, &rows, |row| {
            median_or_status(row.iter().find(|result| result.axes.server_stack == *server)?, milestone)
        }));
    }
    page.heading(side_by_side_heading("Stacks", milestone));
    page.table(columns);
}
