//! The page of a run of handshakes.

mod details;
mod protocols;
mod reuse;
mod stacks;
mod tables;

use pqshake_analysis::section::Section;
use pqshake_analysis::summary::CellResult;
use pqshake_results::Plan;

pub(crate) use tables::{all_bytes_column, round_trips, round_trips_legend, window_column};

use crate::conditions::quic_settings;
use crate::notes::Notes;
use crate::page::Page;
use crate::values::CI_LEGEND;

/// Adds the tables of a run's handshakes to the page, with their notes and method.
pub(crate) fn draw(page: &mut Page, plan: &Plan, results: &[CellResult], details: bool) {
    let (sections, notes) = (Section::split(plan, results), Notes::of(results));
    for section in &sections {
        page.heading(section.heading());
        tables::draw(page, section, &notes);
        if details {
            details::draw(page, section);
        }
    }
    stacks::draw(page, results);
    if sections.len() > 1 {
        protocols::draw(page, results);
    }
    reuse::draw(page, results);
    notes.draw(page);
    page.text(method(plan, results));
}

/// Adds only the tables that set a run's cells against each other, and the note on QUIC's settings.
pub(crate) fn draw_across(page: &mut Page, results: &[CellResult]) {
    protocols::draw(page, results);
    reuse::draw(page, results);
    if let Some(text) = quic_settings(results.iter().map(|result| &result.axes)) {
        page.text(text);
    }
}

fn method(plan: &Plan, results: &[CellResult]) -> String {
    let mut text =
        format!("Times run from connect to the client's Finished, and bytes are TLS bytes up to there. {CI_LEGEND} ");
    text += &match plan.repeat {
        1 => "It describes this one run; --repeat shows how far fresh processes differ.".into(),
        repeat => format!("It covers the differences between {repeat} processes of this one run."),
    };
    if results.iter().any(|result| result.is_emulated() && result.predicted.is_some()) {
        text += " Bytes to spare are how much the server's first flight can grow before it takes another round trip.";
    }
    let emulated = results.iter().filter(|result| result.is_emulated() && result.samples > 0).count();
    if emulated > 0 && results.iter().any(|result| !result.is_emulated()) {
        text += " Configurations on emulated paths were interleaved with each other, and not with the rest.";
    }
    text += round_trips_legend(results.iter());
    text + &quic_settings(results.iter().map(|result| &result.axes)).map(|quic| format!(" {quic}")).unwrap_or_default()
}
