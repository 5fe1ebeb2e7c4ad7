//! The results of a stored run, whichever command made it.

use std::collections::HashSet;
use std::io::{self, Write};

use pqshake_results::summary::{self, CellResult, LeakResult, LoadResult, MemoryResult, PrimitiveResult};
use pqshake_results::units::{figure, plural};
use pqshake_results::{Aim, Run, Side, Status};

use crate::notes::{Noted, Notes};
use crate::{Format, Output, Page, fields, load, memory, primitives, run};

#[derive(Clone, Debug)]
pub enum Summary {
    Handshakes(Vec<CellResult>),
    Primitives(Vec<PrimitiveResult>),
    Leaks(Vec<LeakResult>),
    Memory(Vec<MemoryResult>),
    Load(Vec<LoadResult>),
}

impl Summary {
    pub fn of(run: &Run) -> Self {
        match (run.header.plan.primitives.first(), &run.header.plan.aim) {
            (None, Aim::Time) => Self::Handshakes(summary::summarize(run)),
            (None, Aim::Memory) => Self::Memory(summary::memory(run)),
            (None, Aim::Load(spec)) => Self::Load(summary::load(run, spec)),
            (Some(first), _) if first.contrast.is_none() => Self::Primitives(summary::primitives(run)),
            (Some(_), _) => Self::Leaks(summary::leaks(run)),
        }
    }

    /// Empty unless the run measured handshakes.
    pub fn cells(&self) -> &[CellResult] {
        if let Self::Handshakes(cells) = self { cells } else { &[] }
    }

    fn each(&self) -> Vec<&dyn Noted> {
        match self {
            Self::Handshakes(results) => results.iter().map(|result| result as _).collect(),
            Self::Primitives(results) => results.iter().map(|result| &result.subject as _).collect(),
            Self::Leaks(results) => results.iter().map(|result| &result.subject as _).collect(),
            Self::Memory(results) => results.iter().map(|result| result as _).collect(),
            Self::Load(results) => results.iter().map(|result| result as _).collect(),
        }
    }

    /// Each result's status, with its reason.
    pub fn statuses(&self) -> Vec<(Status, Option<&str>)> {
        self.each().into_iter().map(Noted::status).collect()
    }

    /// For formats that carry them only as fields.
    pub fn notes(&self) -> Vec<String> {
        Notes::of(self.each()).texts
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
                Self::Memory(results) => memory::draw(&mut page, results),
                Self::Load(results) => load::draw(&mut page, results),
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
            Self::Memory(results) => {
                Output { environment, results, columns: fields::of(fields::MEMORY), page }.write(format, out)
            }
            Self::Load(results) => {
                Output { environment, results, columns: fields::of(fields::LOAD), page }.write(format, out)
            }
        }
    }
}

fn introduction(run: &Run) -> String {
    let environment = &run.header.environment;
    let title = run.header.plan.title.as_ref().map(|title| format!("{title}: ")).unwrap_or_default();
    let plan = &run.header.plan;
    let sides = plan.cells.iter().flat_map(|planned| Side::BOTH.map(|side| &planned.cell.stacks[side]));
    let used: HashSet<_> = sides.chain(plan.primitives.iter().map(|primitive| &primitive.stack)).collect();
    let stacks = environment.stacks.iter().filter(|stack| used.contains(&stack.name));
    let stacks: Vec<_> = stacks.map(|stack| stack.version.as_str()).collect();
    let cores = environment.cores.map(|cores| format!(", {}", plural(cores as u64, "core"))).unwrap_or_default();
    format!(
        "{title}{} on {}{cores}; {} s, seed {}{}",
        stacks.join(", "),
        environment.cpu.as_ref().unwrap_or(&environment.arch),
        figure(run.elapsed_ms as f64 / 1e3),
        environment.seed,
        if run.complete { "" } else { "; not complete" }
    )
}
