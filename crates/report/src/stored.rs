//! The results of a stored run, whichever command made it.

use std::io::{self, Write};

use pqshake_results::summary::{self, CellResult, LeakResult, PrimitiveResult, Subject};
use pqshake_results::units::{figure, plural};
use pqshake_results::{Run, Status};

use crate::notes::Notes;
use crate::{Format, Output, Page, fields, primitives, run};

#[derive(Clone, Debug)]
pub enum Summary {
    Handshakes(Vec<CellResult>),
    Primitives(Vec<PrimitiveResult>),
    Leaks(Vec<LeakResult>),
}

impl Summary {
    pub fn of(run: &Run) -> Self {
        match run.header.plan.primitives.first() {
            None => Self::Handshakes(summary::summarize(run)),
            Some(first) if first.contrast.is_none() => Self::Primitives(summary::primitives(run)),
            Some(_) => Self::Leaks(summary::leaks(run)),
        }
    }

    /// Empty unless the run measured handshakes.
    pub fn cells(&self) -> &[CellResult] {
        if let Self::Handshakes(cells) = self { cells } else { &[] }
    }

    fn subjects(&self) -> Vec<&Subject> {
        match self {
            Self::Handshakes(_) => Vec::new(),
            Self::Primitives(results) => results.iter().map(|result| &result.subject).collect(),
            Self::Leaks(results) => results.iter().map(|result| &result.subject).collect(),
        }
    }

    /// Each result's status, with its reason.
    pub fn statuses(&self) -> Vec<(Status, Option<&str>)> {
        let cells = self.cells().iter().map(|cell| (cell.status, cell.reason.as_deref()));
        cells.chain(self.subjects().into_iter().map(|subject| (subject.status, subject.reason.as_deref()))).collect()
    }

    /// For formats that carry them only as fields.
    pub fn notes(&self) -> Vec<String> {
        [Notes::of(self.cells()).texts, Notes::of(self.subjects()).texts].concat()
    }

    /// `run` is the one that this summarises.
    pub fn write(&self, run: &Run, format: Format, details: bool, out: &mut dyn Write) -> io::Result<()> {
        let environment = &run.header.environment;
        let page = &|| {
            let mut page = Page::default();
            page.text(introduction(run));
            match self {
                Self::Handshakes(results) => run::draw(&mut page, run, results, details),
                Self::Primitives(results) => primitives::speed::draw(&mut page, results, details),
                Self::Leaks(results) => primitives::leaks::draw(&mut page, results),
            }
            page
        };
        match self {
            Self::Handshakes(results) => {
                Output { environment, results, columns: fields::of(fields::HANDSHAKES), page }.write(format, out)
            }
            Self::Primitives(results) => {
                Output { environment, results, columns: fields::of(fields::PRIMITIVES), page }.write(format, out)
            }
            Self::Leaks(results) => {
                Output { environment, results, columns: fields::of(fields::LEAKS), page }.write(format, out)
            }
        }
    }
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
