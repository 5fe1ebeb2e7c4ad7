//! The results of a stored run, whichever command made it.

use std::collections::HashSet;
use std::io::{self, Write};

use pqshake_analysis::summary::{self, CellResult, LeakResult, LoadResult, MemoryResult, PrimitiveResult};
use pqshake_results::units::{figure, plural};
use pqshake_results::{Measurement, Run, Side, Status};
use serde_json::Value;

use crate::advice::{Evidence, conclusion};
use crate::columns::{Columns, Row};
use crate::notes::{Noted, Notes};
use crate::{Block, Format, Output, Page, load, memory, primitives, run};

#[derive(Clone, Debug)]
pub enum Summary {
    Handshakes(Vec<CellResult>),
    Primitives(Vec<PrimitiveResult>),
    Leaks(Vec<LeakResult>),
    Memory(Vec<MemoryResult>),
    Load(Vec<LoadResult>),
}

/// Does the same to results of any kind.
macro_rules! with_results {
    ($summary:expr, |$results:ident| $action:expr) => {
        match $summary {
            Summary::Handshakes($results) => $action,
            Summary::Primitives($results) => $action,
            Summary::Leaks($results) => $action,
            Summary::Memory($results) => $action,
            Summary::Load($results) => $action,
        }
    };
}

fn columns_of<R: Row>(_: &[R]) -> Columns {
    Columns::of::<R>()
}

impl Summary {
    pub fn of(run: &Run) -> Self {
        match (run.header.plan.primitives.first(), &run.header.plan.aim) {
            (None, Measurement::Time) => Self::Handshakes(summary::summarize(run)),
            (None, Measurement::Memory) => Self::Memory(summary::memory(run)),
            (None, Measurement::Load(spec)) => Self::Load(summary::load(run, spec)),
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

    /// The one that measures such results.
    pub fn command(&self) -> &'static str {
        match self {
            Self::Handshakes(_) => "run",
            Self::Primitives(_) => "primitives",
            Self::Leaks(_) => "timing",
            Self::Memory(_) => "memory",
            Self::Load(_) => "load",
        }
    }

    /// Here and below, `run` is the one that this summarises.
    pub(crate) fn evidence<'a>(&'a self, run: &'a Run) -> Evidence<'a> {
        Evidence { environment: &run.header.environment, algorithms: &run.header.plan.algorithms, summary: self }
    }

    pub(crate) fn findings(&self, run: &Run) -> Vec<String> {
        match self {
            Self::Handshakes(results) => {
                // A study says for itself which policy it is about.
                let advice = run.header.plan.step.is_none().then(|| conclusion(self.evidence(run))).flatten();
                run::findings(run, results).into_iter().chain(advice).collect()
            }
            Self::Primitives(results) => primitives::findings::of(results),
            Self::Leaks(results) => primitives::leaks::findings(results),
            Self::Memory(results) => memory::findings(results),
            Self::Load(results) => load::findings(results),
        }
    }

    pub(crate) fn tables(&self, run: &Run, details: bool) -> Page {
        let mut page = Page::default();
        match self {
            Self::Handshakes(results) => run::draw(&mut page, run, results, details),
            Self::Primitives(results) => primitives::speed::draw(&mut page, results, details),
            Self::Leaks(results) => primitives::leaks::draw(&mut page, results),
            Self::Memory(results) => memory::draw(&mut page, results),
            Self::Load(results) => load::draw(&mut page, results),
        }
        page
    }

    pub(crate) fn page(&self, run: &Run, details: bool) -> Page {
        let mut page = self.tables(run, details);
        page.blocks.insert(0, Block::Text(introduction(run)));
        page.conclude(self.findings(run));
        page
    }

    /// The results as JSON, and the columns of their CSV.
    pub(crate) fn records(&self) -> serde_json::Result<(Vec<Value>, Columns)> {
        with_results!(self, |results| Ok((
            results.iter().map(serde_json::to_value).collect::<Result<_, _>>()?,
            columns_of(results)
        )))
    }

    pub fn write(&self, run: &Run, format: Format, details: bool, out: &mut dyn Write) -> io::Result<()> {
        let (environment, page) = (&run.header.environment, &|| self.page(run, details));
        with_results!(self, |results| Output { environment, results, columns: columns_of(results).paths(), page }
            .write(format, out))
    }
}

fn introduction(run: &Run) -> String {
    let environment = &run.header.environment;
    let plan = &run.header.plan;
    let title =
        plan.title.as_ref().filter(|_| plan.step.is_none()).map(|title| format!("{title}: ")).unwrap_or_default();
    let share = plan.shard.as_ref().map(|shard| format!("; {}", shard.share)).unwrap_or_default();
    let sides = plan.cells.iter().flat_map(|planned| Side::BOTH.map(|side| &planned.cell.stacks[side]));
    let used: HashSet<_> = sides.chain(plan.primitives.iter().map(|primitive| &primitive.stack)).collect();
    let stacks = environment.stacks.iter().filter(|stack| used.contains(&stack.name));
    let stacks: Vec<_> = stacks.map(|stack| stack.version.as_str()).collect();
    let cores = environment.cores.map(|cores| format!(", {}", plural(cores as u64, "core"))).unwrap_or_default();
    format!(
        "{title}{} on {}{cores}; {} s, seed {}{share}{}",
        stacks.join(", "),
        environment.cpu.as_ref().unwrap_or(&environment.arch),
        figure(run.elapsed_ms as f64 / 1e3),
        environment.seed,
        if run.complete { "" } else { "; not complete" }
    )
}
