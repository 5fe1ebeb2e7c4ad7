//! The sections of the page that hold results: one for each run, step and level, with its tables and figures.

use std::collections::HashMap;

use maud::{Markup, html};
use pqshake_analysis::group::grouped;
use pqshake_results::units::plural;

use super::blocks::{block, bullets, table};
use super::charts;
use super::filters::Filters;
use crate::document::Document;
use crate::environment::provenance;
use crate::figures::{self, Figure};
use crate::findings;
use crate::format::plain;

/// Besides the first figure of each section, the page shows this many of one kind. `report --figures` saves all.
const MAX_OF_A_KIND: usize = 12;

/// A page of one section shows its other figures unfolded if it has at most this many.
const MAX_UNFOLDED: usize = 20;

/// Where a figure stands: in the smallest section that holds all its data.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Home {
    Chapter(usize),
    /// After the chapters of the run with this index.
    Run(usize),
}

/// The figures of one section.
#[derive(Default)]
struct Gallery {
    shown: Vec<Figure>,
    left_out: usize,
}

/// The chapters of a document, with the figures of each.
pub(super) struct Chapters<'a> {
    document: &'a Document<'a>,
    filters: &'a Filters,
    galleries: HashMap<Home, Gallery>,
}

impl<'a> Chapters<'a> {
    pub fn of(document: &'a Document<'a>, filters: &'a Filters) -> Self {
        let (mut galleries, mut counts) = (HashMap::<_, Gallery>::new(), HashMap::new());
        for figure in figures::of(&document.scopes) {
            let (first, mut scopes) =
                (&document.scopes[figure.data[0].scope], figure.data.iter().map(|datum| datum.scope));
            let home = if scopes.clone().all(|scope| scope == first.index) {
                Home::Chapter(first.index)
            } else if scopes.all(|scope| document.scopes[scope].run == first.run) {
                Home::Run(first.run)
            } else {
                Home::Chapter(document.chapters.len() - 1)
            };
            let (gallery, count) = (galleries.entry(home).or_default(), counts.entry(figure.kind.clone()).or_insert(0));
            if gallery.shown.is_empty() || *count < MAX_OF_A_KIND {
                *count += 1;
                gallery.shown.push(figure);
            } else {
                gallery.left_out += 1;
            }
        }
        Self { document, filters, galleries }
    }

    /// The id, the heading and the home of each section of a run, or with `None` of the one on all runs.
    fn headings(&self, run: Option<usize>) -> Vec<(String, String, Home)> {
        let chapters = self.document.chapters.iter().enumerate().filter(|(_, chapter)| chapter.run == run);
        let mut headings = Vec::from_iter(chapters.map(|(index, chapter)| {
            let title = if chapter.title.is_empty() { "Results" } else { &chapter.title };
            (format!("section-{}", index + 1), plain(title), Home::Chapter(index))
        }));
        let across = run.filter(|&run| self.galleries.contains_key(&Home::Run(run)));
        headings.extend(
            across.map(|run| (format!("across-{}", run + 1), "Charts across steps and levels".into(), Home::Run(run))),
        );
        headings
    }

    /// The entries of the list of contents.
    pub fn contents(&self) -> Markup {
        let links =
            |run| html! { @for (id, title, _) in self.headings(run) { li { a href={ "#" (id) } { (title) } } } };
        html! {
            (links(None))
            @for (run, steps) in self.document.runs.iter().enumerate() {
                @if self.document.runs.len() == 1 { (links(Some(run))) (self.chart_links()) } @else { li {
                    a href={ "#run-" (run + 1) } { "Run " (plain(&steps[0].name)) }
                    @if self.headings(Some(run)).len() > 1 { ul { (links(Some(run))) } }
                } }
            }
        }
    }

    /// A page with one section has room in its contents for the first chart of each kind.
    fn chart_links(&self) -> Markup {
        let gallery = self.galleries.get(&Home::Chapter(0)).filter(|_| self.document.chapters.len() == 1);
        let kinds =
            grouped(&Vec::from_iter(gallery.iter().flat_map(|gallery| gallery.shown.iter().skip(1))), |figure| {
                &figure.kind
            });
        html! {
            @if !kinds.is_empty() { li { ul { @for same in kinds { li {
                a href={ "#" (same[0].name) } { (plain(same[0].title.split(':').next().unwrap_or_default())) }
            } } } } }
        }
    }

    /// The sections. Of several runs, only one is open at a time.
    pub fn sections(&self) -> Markup {
        html! {
            (self.of_run(None, false))
            @for (run, steps) in self.document.runs.iter().enumerate() {
                @if self.document.runs.len() == 1 { (self.of_run(Some(run), false)) } @else {
                    details.run id={ "run-" (run + 1) } name="run" {
                        summary { h2 { "Run " (plain(&steps[0].name)) } }
                        div.answer { (bullets(&findings::answer(steps, self.document.policies))) }
                        p.aside { (plain(&provenance(steps))) }
                        (self.of_run(Some(run), true))
                    }
                }
            }
        }
    }

    fn of_run(&self, run: Option<usize>, is_nested: bool) -> Markup {
        let is_alone = self.document.chapters.len() == 1;
        html! {
            @for (id, title, home) in self.headings(run) { section id=(id) {
                @if is_nested { h3 { (title) } } @else { h2 { (title) } }
                (self.section(home, is_alone))
            } }
        }
    }

    /// The findings, the figure that leads and the main tables. The rest is folded away, unless the page is short.
    fn section(&self, home: Home, is_alone: bool) -> Markup {
        let (no_chapter, no_gallery) = Default::default();
        let chapter = if let Home::Chapter(index) = home { &self.document.chapters[index] } else { &no_chapter };
        let Gallery { shown, left_out } = self.galleries.get(&home).unwrap_or(&no_gallery);
        let (lead, others) = shown.split_at(shown.len().min(1));
        let (details, main): (Vec<_>, Vec<_>) = chapter.tables.iter().partition(|table| table.is_detail);
        let figures = |figures: &[Figure]| html! { @for one in figures { (charts::figure(one, self.filters)) } };
        let tables = html! { @for one in main { (table(one, self.filters)) } };
        html! {
            (bullets(&chapter.findings))
            // Runs are easier to compare by their figures in a table.
            @if chapter.run.is_none() { (tables) (figures(lead)) } @else { (figures(lead)) (tables) }
            @for one in &chapter.actions { (block(one, self.filters)) }
            @if !details.is_empty() { details.more {
                summary { (plural(details.len() as u64, "more table")) }
                @for one in details { (table(one, self.filters)) }
            } }
            @if !others.is_empty() { details.more open[is_alone && others.len() <= MAX_UNFOLDED] {
                summary { (plural(others.len() as u64, "more chart")) }
                (figures(others))
            } }
            @if *left_out > 0 {
                p { "This page leaves out " (plural(*left_out as u64, "chart")) "; " code { "pqshake report --figures" } " saves all." }
            }
        }
    }
}
