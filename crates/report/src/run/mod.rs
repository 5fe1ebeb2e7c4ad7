//! The page of a run of handshakes.

mod details;
mod findings;
mod section;
mod tables;

use pqshake_results::Run;
use pqshake_results::summary::CellResult;

pub(crate) use tables::margin;

use section::Section;

use crate::conditions::marked;
use crate::notes::Notes;
use crate::{Block, Page};

/// `results` are those of `run`.
pub(crate) fn draw(page: &mut Page, run: &Run, results: &[CellResult], details: bool) {
    let (sections, notes) = (section::split(&run.header.plan, results), Notes::of(results));
    for section in &sections {
        page.heading(section.heading());
        tables::draw(page, section, &notes);
        if let Some(code) = code(section, run) {
            page.text(code);
        }
        if details {
            details::draw(page, section);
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
}

/// Names the code of the algorithms that the stack did not run itself.
fn code(section: &Section, run: &Run) -> Option<String> {
    let is_stacks = |name: &str| run.header.environment.stacks.iter().any(|stack| stack.version == name);
    let mut codes: Vec<(&str, Vec<String>)> = Vec::new();
    for used in section.rows.iter().flat_map(|row| &row.implementations).filter(|used| !is_stacks(&used.implementation))
    {
        let place = codes.iter().position(|(code, _)| *code == used.implementation).unwrap_or_else(|| {
            codes.push((&used.implementation, Vec::new()));
            codes.len() - 1
        });
        let name = marked(&used.algorithm, Some(used.standing));
        if !codes[place].1.contains(&name) {
            codes[place].1.push(name);
        }
    }
    let clauses: Vec<_> =
        codes.iter().map(|(code, algorithms)| format!("{code} for {}", algorithms.join(", "))).collect();
    (!clauses.is_empty()).then(|| format!("Code from outside the stack: {}.", clauses.join("; ")))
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
