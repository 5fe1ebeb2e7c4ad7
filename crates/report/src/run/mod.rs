//! The page of a run of handshakes.

mod details;
mod findings;
mod protocols;
mod reuse;
mod section;
mod stacks;
mod tables;

use pqshake_analysis::summary::CellResult;
use pqshake_results::Run;

pub(crate) use tables::{all_bytes_column, margin, median, round_trips, round_trips_legend, times_over, window_column};

use crate::Page;
use crate::conditions::quic_settings;
use crate::notes::Notes;

/// `results` are those of `run`.
pub(crate) fn draw(page: &mut Page, run: &Run, results: &[CellResult], details: bool) {
    let (sections, notes) = (section::split(&run.header.plan, results), Notes::of(results));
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
    page.text(method(run, results));
}

/// The tables that set a run's cells against each other, and what holds for its QUIC.
pub(crate) fn draw_across(page: &mut Page, results: &[CellResult]) {
    protocols::draw(page, results);
    reuse::draw(page, results);
    quic_settings(results.iter().map(|result| &result.axes)).into_iter().for_each(|text| page.text(text));
}

pub(crate) fn findings(run: &Run, results: &[CellResult]) -> Vec<String> {
    let of_sections = findings::of(&section::split(&run.header.plan, results), &run.header.plan.algorithms);
    of_sections.into_iter().chain(reuse::findings(results)).collect()
}

fn method(run: &Run, results: &[CellResult]) -> String {
    let mut text =
        String::from("Times run from connect to the client's Finished, and bytes are TLS bytes up to there. ");
    text += &match run.header.plan.repeat {
        1 => "Intervals are 95% and describe this one run; --repeat shows how far fresh processes differ.".into(),
        repeat => format!("Intervals are 95% and cover the differences between {repeat} processes of this one run."),
    };
    let emulated = results.iter().filter(|result| result.axes.network.emulated && result.samples > 0).count();
    if emulated > 0 && results.iter().any(|result| !result.axes.network.emulated) {
        text += " Cells on emulated paths were interleaved with each other, and not with the rest.";
    }
    text += round_trips_legend(results.iter());
    text + &quic_settings(results.iter().map(|result| &result.axes)).map(|own| format!(" {own}")).unwrap_or_default()
}
