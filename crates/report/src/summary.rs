//! The page and the records of one stored run, whichever command made it.

use std::collections::HashSet;
use std::io::{self, Write};

use pqshake_analysis::source::Source;
use pqshake_analysis::summary::Summary;
use pqshake_results::units::{figure, plural};
use pqshake_results::{Run, Side};
use serde_json::Value;

use crate::columns::{Columns, Row};
use crate::format::{Format, Output};
use crate::page::{Block, Page};
use crate::{findings, load, memory, primitives, run};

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

/// Writes the results of one run.
pub fn write_run(source: &Source, format: Format, details: bool, out: &mut dyn Write) -> io::Result<()> {
    let (environment, page) = (source.environment(), &|| page(source, details));
    with_results!(&source.summary, |results| {
        Output { environment, results, columns: columns_of(results).paths(), page }.write(format, out)
    })
}

/// The results as JSON, and the columns of their CSV.
pub(crate) fn records(summary: &Summary) -> serde_json::Result<(Vec<Value>, Columns)> {
    with_results!(summary, |results| {
        Ok((results.iter().map(serde_json::to_value).collect::<Result<_, _>>()?, columns_of(results)))
    })
}

/// The whole page of a run: what produced it, its tables, and its findings.
pub(crate) fn page(source: &Source, details: bool) -> Page {
    let mut page = tables(source, details);
    page.blocks.insert(0, Block::Text(introduction(&source.run)));
    page.conclude(source.findings().iter().map(findings::text).collect());
    page
}

/// The tables of a run, with their notes and method.
pub(crate) fn tables(source: &Source, details: bool) -> Page {
    let mut page = Page::default();
    match &source.summary {
        Summary::Handshakes(results) => run::draw(&mut page, source.plan(), results, details),
        Summary::Primitives(results) => primitives::speed::draw(&mut page, results, details),
        Summary::Leaks(results) => primitives::leaks::draw(&mut page, results),
        Summary::Memory(results) => memory::draw(&mut page, results),
        Summary::Load(results) => load::draw(&mut page, results),
    }
    page
}

/// The heading that tells a run's tables from those of the other runs.
pub(crate) fn heading(source: &Source) -> String {
    match (&source.plan().step, source.tag.as_str()) {
        (Some(step), "") => format!("Step {step}"),
        (Some(step), tag) => format!("Step {step}: {tag}"),
        (None, _) => format!("{}: {}", source.label, source.summary.command()),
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
