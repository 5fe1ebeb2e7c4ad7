//! The tables that every run shows.

use pqshake_analysis::stats::{Distribution, Interval};
use pqshake_analysis::summary::CellResult;
use pqshake_results::units::{count, figure};
use pqshake_results::{Side, Status};

use super::section::Section;
use crate::notes::Notes;
use crate::{Column, Page};

type Rows<'a> = &'a [&'a CellResult];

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
    page.table(section.table(columns));
    if rows.iter().any(|row| row.cell.has_transfer()) {
        page.table(section.table(transfer(rows)));
    }
}

pub(crate) fn median(times: &Option<Distribution>) -> Option<String> {
    times.as_ref()?.median.map(figure)
}

/// Those up to the client's Finished, and after a plus sign those that the client's certificates then cost.
pub(crate) fn round_trips(row: &CellResult) -> Option<String> {
    let extra = row.path.client_flight_extra_round_trips.filter(|&extra| extra > 0);
    Some(format!("{}{}", row.round_trips?, extra.map(|extra| format!("+{extra}")).unwrap_or_default()))
}

/// What the plus sign in those means, if any of these results has one.
pub(crate) fn round_trips_legend<'a>(mut rows: impl Iterator<Item = &'a CellResult>) -> &'static str {
    if rows.any(|row| row.path.client_flight_extra_round_trips > Some(0)) {
        " Round trips after a plus sign are those that the client's certificates cost on their way to the server."
    } else {
        ""
    }
}

/// Half the interval's width, as a share of the figure.
pub(crate) fn margin(value: f64, ci: Option<Interval>) -> Option<String> {
    let percent = ci.map(|[low, high]| 50.0 * (high - low) / value)?;
    Some(format!("±{percent:.*}%", usize::from(percent < 9.95)))
}

fn times(section: &Section) -> Vec<Column> {
    let (rows, first_byte) = (&section.rows[..], section.leads_with_first_byte());
    let lead = |row: &CellResult| if first_byte { row.first_byte_ms.clone() } else { row.handshake_ms.clone() };
    let mut columns = vec![Column::figures(if first_byte { "first\nbyte ms" } else { "median\nms" }, rows, |row| {
        if row.status == Status::Ok { median(&lead(row)) } else { Some(row.status.name().into()) }
    })];
    columns.push(match section.compares() {
        true => Column::figures("vs baseline", rows, |row| versus(row, first_byte)),
        false => Column::figures("95%\ninterval", rows, |row| lead(row).and_then(|own| margin(own.median?, own.ci))),
    });
    if section.is_emulated() {
        columns.push(Column::figures("p95\nms", rows, |row| lead(row)?.p95.map(figure)));
    }
    if first_byte {
        columns.push(Column::figures("client\ndone ms", rows, |row| median(&row.handshake_ms)));
    } else if rows.iter().any(|row| row.axes.mutual) {
        columns.push(Column::figures("server\ndone ms", rows, |row| median(&row.server_handshake_ms)));
    }
    columns
}

fn versus(row: &CellResult, first_byte: bool) -> Option<String> {
    let versus = row.vs_baseline.as_ref().filter(|_| row.status == Status::Ok)?;
    if row.is_baseline {
        return Some("baseline".into());
    }
    let (ratio, ci) =
        if first_byte { (versus.first_byte_ratio?, versus.first_byte_ci) } else { (versus.ratio, versus.ci) };
    Some(times_over(ratio, ci))
}

pub(crate) fn times_over(ratio: f64, ci: Option<Interval>) -> String {
    let text = if (0.1..9.995).contains(&ratio) { format!("{ratio:.2}×") } else { format!("{}×", figure(ratio)) };
    // So wide an interval is lopsided, and half of its width would seem to reach below zero.
    if let Some([low, high]) = ci.filter(|[low, high]| high - low >= ratio) {
        return format!("{text} ({low:.1}-{high:.1})");
    }
    margin(ratio, ci).map_or(text.clone(), |margin| format!("{text} {margin}"))
}

/// The median over the rounds.
pub(crate) fn window_column(rows: Rows) -> Column {
    let windows: Vec<_> = rows.iter().filter_map(|row| row.window.as_ref()).collect();
    let seconds = windows.first().map_or(1.0, |first| first.seconds);
    let is_extrapolated = windows.iter().any(|own| own.extrapolated || own.seconds != seconds);
    let title = format!("per {seconds} s{}", if is_extrapolated { ",\nextrapolated" } else { "" });
    Column::figures(&title, rows, |row| {
        let own = row.window.as_ref()?;
        Some(figure(own.connections.median? * seconds / own.seconds))
    })
}

/// Of the whole connection, in both directions. It is how devices that authenticate each other are compared.
pub(crate) fn all_bytes_column(rows: Rows) -> Column {
    Column::figures("all\nbytes", rows, |row| Some(count(row.connection_bytes.filter(|_| row.axes.mutual)?.total())))
}

fn costs(rows: Rows) -> Vec<Column> {
    let cpu = |title, side: Side| Column::figures(title, rows, |row| Some(count(row.cpu_us?[side]?.round() as u64)));
    vec![
        Column::figures("per s", rows, |row| row.handshakes_per_s.filter(|_| row.window.is_none()).map(figure)),
        window_column(rows),
        cpu("client\nCPU µs", Side::Client),
        cpu("server\nCPU µs", Side::Server),
    ]
}

fn path(rows: Rows) -> Vec<Column> {
    let any_resent = rows.iter().any(|row| row.path.retransmitted_percent > Some(0.0));
    let any_timeouts = rows.iter().any(|row| row.timeouts > 0);
    vec![
        Column::figures("round\ntrips", rows, |row| round_trips(row)),
        Column::figures("predicted\nround trips", rows, |row| {
            Some(row.predicted.as_ref().filter(|_| row.status == Status::Unsupported)?.round_trips_text())
        }),
        Column::figures("predicted\nmargin B", rows, |row| Some(count(row.predicted.as_ref()?.margin_bytes))),
        Column::figures("resent", rows, |row| {
            row.path.retransmitted_percent.filter(|_| any_resent).map(|percent| format!("{percent:.1}%"))
        }),
        Column::figures("timed\nout", rows, |row| any_timeouts.then(|| count(row.timeouts))),
    ]
}

fn transfer(rows: Rows) -> Vec<Column> {
    vec![
        Column::figures("first\nbyte ms", rows, |row| median(&row.first_byte_ms)),
        Column::figures("last\nbyte ms", rows, |row| median(&row.last_byte_ms)),
        Column::figures("95%\ninterval", rows, |row| {
            row.last_byte_ms.as_ref().and_then(|ms| margin(ms.median?, ms.ci))
        }),
        Column::figures("last byte\np95 ms", rows, |row| row.last_byte_ms.as_ref()?.p95.map(figure)),
        Column::figures("transfer\nMbit/s", rows, |row| Some(figure(row.transfer_bytes_per_s? * 8e-6))),
    ]
}
