//! The tables that every run shows.

use pqshake_analysis::section::Section;
use pqshake_analysis::summary::{CellResult, Milestone};
use pqshake_results::units::{count, figure};
use pqshake_results::{Side, Status};

use crate::conditions::label_columns;
use crate::notes::Notes;
use crate::page::{Column, Page};
use crate::values::{median, median_half_width, median_or_status, vs_baseline};

type Rows<'a> = &'a [&'a CellResult];

/// Adds a section's main table, and that of its transfers if it has any.
pub(super) fn draw(page: &mut Page, section: &Section, notes: &Notes) {
    let rows = &section.rows[..];
    let mut columns = times(section);
    columns.extend(if section.is_emulated() { path(rows) } else { costs(rows) });
    columns.extend([
        Column::figures("client\nbytes", rows, |row| Some(count(row.bytes?.client))),
        Column::figures("server\nbytes", rows, |row| Some(count(row.bytes?.server))),
        all_bytes_column(rows),
        Column::figures("notes", rows, |row| Some(notes.marks([*row]))),
    ]);
    page.table(labelled(section, columns));
    if rows.iter().any(|row| row.cell.has_transfer()) {
        page.table(labelled(section, transfer(rows)));
    }
}

/// The columns that name a section's rows, followed by `figures`. There are none if all the figures are blank.
pub(super) fn labelled(section: &Section, figures: Vec<Column>) -> Vec<Column> {
    if figures.iter().flat_map(|column| &column.cells).all(String::is_empty) {
        return Vec::new();
    }
    label_columns(&section.labels, &section.cells()).into_iter().chain(figures).collect()
}

/// The heading of a table that has a column of median times for each of `what`.
pub(super) fn side_by_side_heading(what: &str, milestone: Milestone) -> String {
    let until = if milestone == Milestone::FirstByte { "to the first byte" } else { "of a handshake" };
    format!("{what} side by side: median ms {until}")
}

/// The round trips up to the client's Finished, and after a plus sign those that its certificates then cost.
pub(crate) fn round_trips(row: &CellResult) -> Option<String> {
    let extra = row.path.client_flight_extra_round_trips.filter(|&extra| extra > 0);
    Some(format!("{}{}", row.round_trips?, extra.map(|extra| format!("+{extra}")).unwrap_or_default()))
}

/// The sentence that explains that plus sign, if any of these results has one.
pub(crate) fn round_trips_legend<'a>(mut rows: impl Iterator<Item = &'a CellResult>) -> &'static str {
    if rows.any(|row| row.path.client_flight_extra_round_trips > Some(0)) {
        " Round trips after a plus sign are those that the client's certificates cost on their way to the server."
    } else {
        ""
    }
}

fn times(section: &Section) -> Vec<Column> {
    let (rows, milestone) = (&section.rows[..], section.milestone());
    let title = if milestone == Milestone::FirstByte { "first\nbyte ms" } else { "median\nms" };
    let mut columns = vec![Column::figures(title, rows, |row| median_or_status(row, milestone))];
    if section.compares() {
        columns.push(Column::figures("vs baseline", rows, |row| vs_baseline(row, milestone)));
    } else {
        columns.push(Column::figures("95% CI", rows, |row| median_half_width(milestone.times(row))));
    }
    if section.is_emulated() {
        columns.push(Column::figures("p95\nms", rows, |row| milestone.times(row)?.p95.map(figure)));
    }
    if milestone == Milestone::FirstByte {
        columns.push(Column::figures("client\ndone ms", rows, |row| median(&row.handshake_ms)));
    } else if rows.iter().any(|row| row.axes.mutual) {
        columns.push(Column::figures("server\ndone ms", rows, |row| median(&row.server_handshake_ms)));
    }
    columns
}

/// The median number of connections that complete in a window.
pub(crate) fn window_column(rows: Rows) -> Column {
    let windows: Vec<_> = rows.iter().filter_map(|row| row.window.as_ref()).collect();
    let seconds = windows.first().map_or(1.0, |first| first.seconds);
    let is_extrapolated = windows.iter().any(|window| window.extrapolated || window.seconds != seconds);
    let title = format!("per {seconds} s{}", if is_extrapolated { ",\nextrapolated" } else { "" });
    Column::figures(&title, rows, |row| {
        let window = row.window.as_ref()?;
        Some(figure(window.connections.median? * seconds / window.seconds))
    })
}

/// The bytes of a whole mTLS connection in both directions, by which devices that authenticate each other are compared.
pub(crate) fn all_bytes_column(rows: Rows) -> Column {
    Column::figures("all\nbytes", rows, |row| Some(count(row.connection_bytes.filter(|_| row.axes.mutual)?.total())))
}

fn costs(rows: Rows) -> Vec<Column> {
    let cpu = |title, side: Side| Column::figures(title, rows, |row| Some(count(row.cpu_us?[side]?.round() as u64)));
    vec![
        Column::figures("rate\nper s", rows, |row| row.handshakes_per_s.filter(|_| row.window.is_none()).map(figure)),
        window_column(rows),
        cpu("client\nCPU µs", Side::Client),
        cpu("server\nCPU µs", Side::Server),
    ]
}

fn path(rows: Rows) -> Vec<Column> {
    let any_retransmitted = rows.iter().any(|row| row.path.retransmitted_percent > Some(0.0));
    let any_timeouts = rows.iter().any(|row| row.timeouts > 0);
    vec![
        Column::figures("round\ntrips", rows, |row| round_trips(row)),
        Column::figures("predicted\nround trips", rows, |row| {
            Some(row.predicted.as_ref().filter(|_| row.status == Status::Unsupported)?.round_trips_text())
        }),
        Column::figures("predicted\nbytes\nto spare", rows, |row| Some(count(row.predicted.as_ref()?.spare_bytes))),
        Column::figures("retrans-\nmitted", rows, |row| {
            row.path.retransmitted_percent.filter(|_| any_retransmitted).map(|percent| format!("{percent:.1}%"))
        }),
        Column::figures("timed\nout", rows, |row| any_timeouts.then(|| count(row.timeouts))),
    ]
}

fn transfer(rows: Rows) -> Vec<Column> {
    vec![
        Column::figures("first\nbyte ms", rows, |row| median(&row.first_byte_ms)),
        Column::figures("last\nbyte ms", rows, |row| median(&row.last_byte_ms)),
        Column::figures("95% CI", rows, |row| median_half_width(row.last_byte_ms.as_ref())),
        Column::figures("last byte\np95 ms", rows, |row| row.last_byte_ms.as_ref()?.p95.map(figure)),
        Column::figures("transfer\nMbit/s", rows, |row| Some(figure(row.transfer_bytes_per_s? * 8e-6))),
    ]
}
