//! The page of `load`.

mod findings;
mod tables;

use pqshake_analysis::summary::LoadResult;

use crate::Page;
use crate::conditions::{Conditions, quic_settings};
use crate::figures::grouped;
use crate::notes::Notes;

/// More rows than this are parted by their conditions.
const MAX_ROWS: usize = 12;

pub(crate) fn draw(page: &mut Page, results: &[LoadResult]) {
    let (conditions, notes) = (conditions(results), Notes::of(results));
    let parts = grouped(&Vec::from_iter(results.iter().zip(&conditions.own)), |(_, own)| *own);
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

fn conditions(results: &[LoadResult]) -> Conditions {
    Conditions::of(&Vec::from_iter(results.iter().map(|result| &result.cell)))
}

fn draw_tables(page: &mut Page, results: &[LoadResult], notes: &Notes) {
    let (cells, conditions) = (Vec::from_iter(results.iter().map(|result| &result.cell)), conditions(results));
    let labelled = |figures: Vec<_>| conditions.labels(&cells).into_iter().chain(figures).collect();
    page.heading(if conditions.common.is_empty() { "Load".into() } else { format!("Load: {}", conditions.common) });
    page.table(labelled(tables::capacity(results, notes)));
    if results.iter().any(|result| result.handshakes + result.failures > 0) {
        page.heading("Handshake times in ms, and counts");
        page.table(labelled(tables::latency(results)));
    }
    for (index, result) in results.iter().enumerate().filter(|(_, result)| !result.curve.is_empty()) {
        page.heading(format!("Latency against throughput: {}", conditions.name(index, &result.cell)));
        page.table(tables::curve(&result.curve));
    }
}

pub(crate) fn findings(results: &[LoadResult]) -> Vec<String> {
    findings::of(results, &conditions(results))
}

fn method(results: &[LoadResult]) -> String {
    let mut software: Vec<_> = results.iter().filter_map(|result| result.server_software.as_deref()).collect();
    software.sort_unstable();
    software.dedup();
    let mut text = if software.is_empty() { String::new() } else { format!("Served by {}. ", software.join("; ")) };
    text += "Times run to the client's Finished, from connect or at a fixed rate from the scheduled start. Intervals \
             are 95% and describe this one run.";
    if results.iter().any(|result| result.cores_needed.is_some()) {
        text += " Cores are predicted from the server's CPU time, with each fully busy.";
    }
    text + &quic_settings(results.iter().map(|result| &result.axes)).map(|own| format!(" {own}")).unwrap_or_default()
}
