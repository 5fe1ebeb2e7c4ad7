//! The results of a run, for people and for scripts.

mod details;
mod fields;
mod findings;
mod notes;
mod section;
mod tables;

use std::io::{self, Write};

use pqshake_results::Run;
use pqshake_results::summary::CellResult;
use pqshake_results::units::{figure, plural};

pub use notes::notes;

use crate::{Block, Format, Output, Page};
use notes::Notes;

/// `results` are those of `run`.
pub fn write(run: &Run, results: &[CellResult], format: Format, details: bool, out: &mut dyn Write) -> io::Result<()> {
    let (environment, page) = (&run.header.environment, &|| page(run, results, details));
    Output { environment, results, columns: fields::csv_columns(), page }.write(format, out)
}

fn page(run: &Run, results: &[CellResult], details: bool) -> Page {
    let mut page = Page::default();
    page.text(introduction(run));
    let (sections, notes) = (section::split(&run.header.plan, results), Notes::of(results));
    for section in &sections {
        page.heading(section.heading());
        tables::draw(&mut page, section, &notes);
        if details {
            details::draw(&mut page, section);
        }
    }
    if !notes.texts.is_empty() {
        page.blocks.push(Block::Notes(notes.texts));
    }
    page.text(method(run, results));
    let findings = findings::of(&sections, &run.header.plan.algorithms);
    if !findings.is_empty() {
        page.heading("What it means");
        page.blocks.push(Block::Bullets(findings));
    }
    page
}

fn introduction(run: &Run) -> String {
    let environment = &run.header.environment;
    let title = run.header.plan.title.as_ref().map(|title| format!("{title}: ")).unwrap_or_default();
    let stacks: Vec<_> = environment.stacks.iter().map(|stack| stack.version.as_str()).collect();
    let cores = environment.cores.map(|cores| format!(", {}", plural(cores as u64, "core"))).unwrap_or_default();
    format!(
        "{title}{} on {}{cores}; {} s, seed {}{}",
        stacks.join(" and "),
        environment.cpu.as_ref().unwrap_or(&environment.arch),
        figure(run.elapsed_ms as f64 / 1e3),
        environment.seed,
        if run.complete { "" } else { "; not complete" }
    )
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
    text
}
