//! The page of `load`.

mod findings;
mod tables;

use pqshake_results::summary::LoadResult;

use crate::Page;
use crate::conditions::{Conditions, quic_settings};
use crate::notes::Notes;

pub(crate) fn draw(page: &mut Page, results: &[LoadResult]) {
    let cells: Vec<_> = results.iter().map(|result| &result.cell).collect();
    let (conditions, notes) = (Conditions::of(&cells), Notes::of(results));
    let labelled = |figures: Vec<_>| conditions.labels(&cells).into_iter().chain(figures).collect();
    page.heading(if conditions.common.is_empty() { "Load".into() } else { format!("Load: {}", conditions.common) });
    page.table(labelled(tables::capacity(results, &notes)));
    if results.iter().any(|result| result.handshakes + result.failures > 0) {
        page.heading("Handshake times in ms, and counts");
        page.table(labelled(tables::latency(results)));
    }
    for (index, result) in results.iter().enumerate().filter(|(_, result)| !result.curve.is_empty()) {
        page.heading(format!("Latency against throughput: {}", conditions.name(index, &result.cell)));
        page.table(tables::curve(&result.curve));
    }
    notes.draw(page);
    page.text(method(results));
}

pub(crate) fn findings(results: &[LoadResult]) -> Vec<String> {
    findings::of(results, &Conditions::of(&Vec::from_iter(results.iter().map(|result| &result.cell))))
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
