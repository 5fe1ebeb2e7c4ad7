//! The page of `load`.

mod tables;

use pqshake_analysis::group::grouped;
use pqshake_analysis::summary::LoadResult;
use pqshake_results::axes::Labels;

use crate::conditions::{label_columns, quic_settings};
use crate::notes::Notes;
use crate::page::Page;
use crate::values::CI_LEGEND;

/// With more rows than this, each set of conditions gets tables of its own.
const MAX_ROWS: usize = 12;

/// Adds the tables of a load test to the page, with their notes and method.
pub(crate) fn draw(page: &mut Page, results: &[LoadResult]) {
    let (labels, notes) = (labels_of(results), Notes::of(results));
    let parts = grouped(&Vec::from_iter(results.iter().zip(&labels.distinct)), |(_, distinct)| *distinct);
    if results.len() > MAX_ROWS && parts.iter().all(|part| part.len() > 1) {
        for part in parts {
            draw_tables(page, &Vec::from_iter(part.into_iter().map(|(result, _)| result.clone())), &notes);
        }
    } else {
        draw_tables(page, results, &notes);
    }
    notes.draw(page);
    page.text(method(results));
}

fn labels_of(results: &[LoadResult]) -> Labels {
    Labels::of(&Vec::from_iter(results.iter().map(|result| &result.cell)))
}

fn draw_tables(page: &mut Page, results: &[LoadResult], notes: &Notes) {
    let (cells, labels) = (Vec::from_iter(results.iter().map(|result| &result.cell)), labels_of(results));
    let labelled = |figures: Vec<_>| label_columns(&labels, &cells).into_iter().chain(figures).collect();
    page.heading(if labels.common.is_empty() { "Load".into() } else { format!("Load: {}", labels.common) });
    page.table(labelled(tables::capacity(results, notes)));
    if results.iter().any(|result| result.handshakes + result.failures > 0) {
        page.heading("Handshake times in ms, and counts");
        page.table(labelled(tables::latency(results)));
    }
    for (index, result) in results.iter().enumerate().filter(|(_, result)| !result.curve.is_empty()) {
        page.heading(format!("Latency against throughput: {}", labels.name(index, &result.cell)));
        page.table(tables::curve(&result.curve));
    }
}

fn method(results: &[LoadResult]) -> String {
    let mut software: Vec<_> = results.iter().filter_map(|result| result.server_software.as_deref()).collect();
    software.sort_unstable();
    software.dedup();
    let mut text = if software.is_empty() { String::new() } else { format!("Served by {}. ", software.join("; ")) };
    text += "Times run from connect to the client's Finished. At a fixed rate, there are open-loop Poisson \
             arrivals, and times are corrected for coordinated omission: they count from the scheduled start. ";
    text += CI_LEGEND;
    text += " It describes this one run.";
    if results.iter().any(|result| result.cores_needed.is_some()) {
        text += " Cores are predicted from the server's CPU time, with each fully busy.";
    }
    text + &quic_settings(results.iter().map(|result| &result.axes)).map(|quic| format!(" {quic}")).unwrap_or_default()
}
