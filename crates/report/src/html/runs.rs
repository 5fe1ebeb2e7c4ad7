//! What produced each run, and how to repeat it.

use maud::{Markup, html};
use pqshake_analysis::source::Source;

use crate::environment::facts;
use crate::format::plain;

/// Whether two runs are steps of the same study, and so came from one command.
pub(super) fn are_one_study(a: &Source, b: &Source) -> bool {
    let study = |source: &Source| source.plan().step.as_ref().map(|_| source.folder.parent().map(ToOwned::to_owned));
    study(a).is_some() && study(a) == study(b)
}

/// The command that repeats a run, and the facts of its environment.
pub(super) fn describe(source: &Source) -> Markup {
    let (environment, plan) = (source.environment(), source.plan());
    let lacks_seed =
        !environment.command.contains("--seed") && plan.measurement != pqshake_results::Measurement::Memory;
    let seed = if lacks_seed { format!(" --seed {}", plan.seed) } else { String::new() };
    html! {
        h3 { (plain(&source.label)) }
        p { "Begun " (plain(&environment.started)) ". To repeat it, with another " code { "--out" } " if it names one:" }
        pre { (plain(&environment.command)) (seed) }
        @if source.run.first_rounds.len() > 1 { p { "That is the first of the shards or tasks that it was merged from." } }
        @for notice in &environment.notices { p { "It " (plain(notice)) "." } }
        dl { @for (name, value) in facts(environment) { dt { (plain(&name)) } dd { (plain(&value)) } } }
    }
}
