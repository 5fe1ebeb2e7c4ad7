//! `report.html`: one file that needs no network.

mod runs;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use pqshake_analysis::source::Source;
use pqshake_results::Status;
use pqshake_results::units::plural;

use crate::chart::{NARROW, WIDE};
use crate::figures::{self, Figure, MAX_OF_A_KIND};
use crate::format::plain;
use crate::page::{Block, Page, Role, Table};
use crate::{summary, tables};

/// Whatever text found its way in could still load nothing.
const CONTENT_SECURITY_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// The whole report on these runs. `verdicts` are the pages of a study's `advise` steps.
pub(crate) fn html(sources: &[Source], title: Option<&str>, verdicts: &[Page]) -> String {
    let title = plain(title.unwrap_or("What post-quantum TLS costs"));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_SECURITY_POLICY);
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (title) }
                nav { a href="#figures" { "Figures" } a href="#results" { "Results and warnings" } a href="#runs" { "Runs" } }
                h2 { "Findings" }
                @for source in sources { (findings(source, sources.len() > 1)) }
                @for page in verdicts { @for one in &page.blocks { (block(one)) } }
                h2 #figures { "Figures" }
                (gallery(&figures::of(sources)))
                h2 #results { "Results and warnings" }
                label { "Filter " input #filter type="search" placeholder="such as: ML-DSA 4g"; }
                @for one in &tables::page(sources).blocks { (block(one)) }
                h2 #runs { "Runs" }
                @for steps in sources.chunk_by(runs::are_one_study) { (runs::describe(&steps[0])) }
                script { (PreEscaped(include_str!("tables.js"))) }
            }
        }
    };
    page.into_string()
}

fn findings(source: &Source, is_one_of_several: bool) -> Markup {
    let mut sentences = source.gaps.clone();
    sentences.extend(source.findings().iter().map(crate::findings::text));
    sentences.extend(shortcomings(source));
    html! {
        @if is_one_of_several { h3 { (plain(&summary::heading(source))) } }
        ul.findings { @for sentence in sentences { li { (prose(&sentence)) } } }
    }
}

/// What stands between backticks is a command or a flag.
fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in plain(text).split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// Sentences on what is missing from a run, or should be read before its figures.
fn shortcomings(source: &Source) -> Vec<String> {
    let (outcomes, notes, mut sentences) = (source.summary.outcomes(), source.summary.notes().len(), Vec::new());
    if !source.run.complete && source.gaps.is_empty() {
        sentences.push("The run is not complete; --resume completes it.".into());
    }
    let lacking = outcomes.iter().filter(|outcome| outcome.status != Status::Ok).count();
    if lacking > 0 {
        sentences.push(format!("{lacking} of the {} results failed or are unsupported.", outcomes.len()));
    }
    if notes > 0 {
        sentences
            .push(format!("Read the {} below the table before you rely on a figure.", plural(notes as u64, "note")));
    }
    sentences
}

fn gallery(figures: &[Figure]) -> Markup {
    let kind = |figure: &Figure| figure.name.trim_end_matches(|letter: char| letter.is_ascii_digit()).to_owned();
    html! {
        @if figures.is_empty() { p { "These results have nothing to draw." } }
        @for same in figures.chunk_by(|a, b| kind(a) == kind(b)) {
            @for one in same.iter().take(MAX_OF_A_KIND) {
                figure id=(one.name) {
                    figcaption { strong { (plain(&one.title)) } " " (prose(&one.caption)) }
                    @for (class, width) in [("wide", WIDE), ("narrow", NARROW)] {
                        div class=(class) role="img" aria-label=(plain(&one.title)) { (PreEscaped(one.chart.svg(width))) }
                    }
                }
            }
            @if same.len() > MAX_OF_A_KIND {
                p { (same.len() - MAX_OF_A_KIND) " more like this are not shown; " code { "pqshake report --figures" } " saves all." }
            }
        }
    }
}

fn block(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Heading(text) => h3 { (plain(text)) },
            Block::Text(text) => p { (plain(text)) },
            Block::Table(shown) => (table(shown)),
            Block::Bullets(items) => ul { @for item in items { li { (plain(item)) } } },
            Block::Notes(items) => ol.notes { @for item in items { li { (plain(item)) } } },
            Block::Lines(lines) => pre { @for line in lines { (plain(line)) "\n" } },
        }
    }
}

fn table(table: &Table) -> Markup {
    let class = |index: usize| (table.columns[index].role == Role::Figures).then_some("n");
    html! {
        div.scroll tabindex="0" { table.results {
            thead { tr { @for (index, column) in table.columns.iter().enumerate() {
                th scope="col" class=[class(index)] { button type="button" { (column.title_line()) } }
            } } }
            tbody { @for row in table.rows() {
                tr { @for (index, cell) in row.enumerate() { td class=[class(index)] { (plain(cell)) } } }
            } }
        } }
    }
}
