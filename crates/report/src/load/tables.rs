//! The columns of the tables of a load test.

use pqshake_analysis::stats::Distribution;
use pqshake_analysis::summary::{LoadResult, Point};
use pqshake_results::Status;
use pqshake_results::units::{count, figure};

use crate::notes::Notes;
use crate::page::Column;
use crate::values::{half_width, median, ratio_with_ci, unless_failed};

fn percent(busy: Option<f64>) -> Option<String> {
    busy.map(|busy| format!("{busy:.0}%"))
}

fn p99(times: &Option<Distribution>) -> Option<String> {
    times.as_ref()?.p99.map(figure)
}

/// The columns of the rate, and of what it costs the server.
pub(super) fn capacity(rows: &[LoadResult], notes: &Notes) -> Vec<Column> {
    // A failed cell's figures are in the next table and in the JSON, but would mislead here.
    let if_ok = |title: &str, cell: &dyn Fn(&LoadResult) -> Option<String>| {
        Column::figures(title, rows, |row| cell(row).filter(|_| row.status == Status::Ok))
    };
    let compares = rows.iter().any(|row| !row.is_baseline && row.vs_baseline.is_some() && row.offered_per_s.is_none());
    let cores =
        format!("cores for\n{}/s", figure(rows.first().map_or(0.0, |row| row.size_for_per_s)).trim_end_matches(".0"));
    vec![
        Column::figures("offered\nper s", rows, |row| row.offered_per_s.map(figure)),
        Column::figures("rate\nper s", rows, |row| unless_failed(row.status, row.handshakes_per_s.map(figure))),
        if compares {
            if_ok("vs baseline", &|row| {
                let versus = row.vs_baseline.as_ref()?;
                Some(if row.is_baseline { "baseline".into() } else { ratio_with_ci(versus.ratio, versus.ci) })
            })
        } else {
            if_ok("95% CI", &|row| half_width(row.handshakes_per_s?, row.handshakes_per_s_ci))
        },
        if_ok("server\nbusy", &|row| percent(row.busy_percent.server)),
        if_ok("server\nCPU µs", &|row| row.cpu_us.server.map(figure)),
        if_ok(&cores, &|row| row.cores_needed.map(figure)),
        if_ok("server\nMiB", &|row| Some(figure(row.server_memory_bytes? as f64 / f64::from(1 << 20)))),
        if_ok("client\nbusy", &|row| percent(row.busy_percent.client)),
        Column::figures("notes", rows, |row| Some(notes.marks([row]))),
    ]
}

/// The columns of handshake times at each load, and of counts.
pub(super) fn latency(rows: &[LoadResult]) -> Vec<Column> {
    let ends_later = rows.iter().any(|row| row.cell.is_judged_by_first_byte() || row.cell.requests > 1);
    vec![
        Column::figures("unloaded\nmedian", rows, |row| median(&row.unloaded_ms)),
        Column::figures("at 70%\nmedian", rows, |row| median(&row.at_70_percent_ms)),
        Column::figures("at 70%\np75", rows, |row| row.at_70_percent_ms.as_ref()?.p75.map(figure)),
        Column::figures("at 70%\np99", rows, |row| p99(&row.at_70_percent_ms)),
        Column::figures("open\nconns", rows, |row| Some(count(row.connections?.into()))),
        Column::figures("loaded\nmedian", rows, |row| median(&row.handshake_ms)),
        Column::figures("loaded\np95", rows, |row| row.handshake_ms.as_ref()?.p95.map(figure)),
        Column::figures("loaded\np99", rows, |row| p99(&row.handshake_ms)),
        Column::figures("to last\nbyte", rows, |row| median(&row.last_byte_ms).filter(|_| ends_later)),
        Column::figures("done", rows, |row| Some(count(row.handshakes))),
        Column::figures("failed", rows, |row| Some(count(row.failures))),
    ]
}

/// The columns of the steps of the search for the objective.
pub(super) fn curve(rows: &[Point]) -> Vec<Column> {
    vec![
        Column::figures("offered\nper s", rows, |row| Some(figure(row.offered_per_s))),
        Column::figures("done\nper s", rows, |row| row.handshakes_per_s.map(figure)),
        Column::figures("median\nms", rows, |row| median(&row.handshake_ms)),
        Column::figures("p95\nms", rows, |row| row.handshake_ms.as_ref()?.p95.map(figure)),
        Column::figures("p99\nms", rows, |row| p99(&row.handshake_ms)),
        Column::figures("max\nms", rows, |row| Some(figure(row.handshake_ms.as_ref()?.max))),
        Column::figures("failed", rows, |row| Some(count(row.failures))),
        Column::figures("server\nbusy", rows, |row| percent(row.server_busy_percent)),
        Column::words("objective", rows, |row| row.reason.map_or("met".into(), |reason| format!("missed: {reason}"))),
    ]
}
