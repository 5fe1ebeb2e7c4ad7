//! The page of `advise`, and the sentences that it shares with that of a run.

use std::io::{self, Write};

use pqshake_analysis::advice::{Advice, Conclusion, Remedy, Verdict};
use pqshake_analysis::group::distinct;
use pqshake_analysis::policy::Policy;
use pqshake_analysis::source::Source;
use pqshake_results::units::plural;

use crate::columns::Columns;
use crate::format::{Format, Output};
use crate::page::{Block, Column, Page};

const MAX_REMEDIES: usize = 12;
const MAX_BREAK_EVENS: usize = 24;

/// Writes the advice on `sources` by the policy of this name.
pub fn write(
    sources: &[Source],
    results: &[Advice],
    (name, policy): (&str, &Policy),
    format: Format,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (environment, page) = (sources[0].environment(), &|| page(results, name, policy));
    Output { environment, results, columns: Columns::of::<Advice>().paths(), page }.write_for(sources, format, out)
}

/// How many configurations pass, and which to choose or to measure next.
pub(crate) fn conclusion(conclusion: &Conclusion) -> String {
    let &Conclusion { configurations, passing, ranked, unknown, .. } = conclusion;
    let open = if unknown > 0 { format!(", and {unknown} cannot be judged yet") } else { String::new() };
    let verb = if passing == 1 || configurations == 1 { "passes" } else { "pass" };
    let counts = format!("{passing} of {} {verb}{open}.", plural(configurations as u64, "configuration"));
    match (&conclusion.fastest, &conclusion.first_unknown) {
        (Some((name, cost)), _) if ranked < passing => {
            format!("{counts} The fastest of the {ranked} timed side by side is {name}, at {cost}.")
        }
        (Some((name, cost)), _) => format!("{counts} The fastest that passes is {name}, at {cost}."),
        (None, Some((name, reason))) => format!("{counts} For {name}, {reason}."),
        (None, None) => counts,
    }
}

/// The verdicts, then the commands that would settle the unknown ones, remedies, and the lines to deploy.
pub(crate) fn page(all: &[Advice], name: &str, policy: &Policy) -> Page {
    let (mut page, mut rows) = (Page::default(), Vec::from_iter(all));
    rows.sort_by_key(|advice| (advice.verdict, advice.rank.is_none(), advice.rank));
    page.heading(format!(
        "Policy {name}{}",
        policy.title.as_ref().map(|title| format!(": {title}")).unwrap_or_default()
    ));
    page.table(vec![
        Column::figures("rank", &rows, |advice| Some(advice.rank?.to_string())),
        Column::words("configuration", &rows, |advice| advice.name.clone()),
        Column::figures("verdict", &rows, |advice| Some(advice.verdict.to_string())),
        Column::words("signature\naccepted by", &rows, |advice| match advice.accepted_by.as_deref() {
            None => String::new(),
            Some([]) => "no browser".into(),
            Some(browsers) => browsers.join(", "),
        }),
        Column::words("why", &rows, |advice| {
            let reasons =
                advice.checks.iter().filter(|check| check.verdict == advice.verdict).map(|check| check.reason.clone());
            advice.cost.iter().map(ToString::to_string).chain(reasons).collect::<Vec<_>>().join("; ")
        }),
    ]);
    let open_checks = rows.iter().filter(|advice| advice.verdict == Verdict::Unknown).flat_map(|advice| &advice.checks);
    let commands = distinct(open_checks.filter_map(|check| {
        let place = check.machine.as_ref().map(|name| format!("  # on {name}")).unwrap_or_default();
        Some(format!("{}{place}", check.command.as_ref()?))
    }));
    if !commands.is_empty() {
        page.heading("To measure what is unknown, run these and add their folders");
        page.blocks.push(Block::Lines(commands));
    }
    let remedies =
        rows.iter().flat_map(|advice| advice.remedies.iter().map(|remedy| format!("{}: {remedy}.", advice.name)));
    let remedies: Vec<_> = remedies.collect();
    if !remedies.is_empty() {
        page.heading("Remedies");
        page.blocks.push(at_most(MAX_REMEDIES, remedies));
    }
    if let Some(route) = Remedy::command(rows.iter().flat_map(|advice| &advice.remedies)) {
        page.heading("To raise TCP's initial congestion window on a Linux server, run as root");
        page.blocks.push(Block::Lines(vec![route]));
    }
    let break_evens = rows
        .iter()
        .flat_map(|advice| advice.break_even.iter().map(|one| format!("{}: {}.", advice.name, one.sentence)));
    let break_evens: Vec<_> = break_evens.collect();
    if !break_evens.is_empty() {
        page.heading("Amortising the added time with keep-alive or session resumption");
        page.blocks.push(at_most(MAX_BREAK_EVENS, break_evens));
    }
    draw_deployment(&mut page, &rows);
    page.conclude(vec![conclusion(&Conclusion::of(all))]);
    page
}

/// The first sentences as bullets, and one more that says how many were left out.
fn at_most(limit: usize, mut sentences: Vec<String>) -> Block {
    let left_out = sentences.split_off(sentences.len().min(limit)).len();
    if left_out > 0 {
        sentences.push(format!("--format json has {left_out} more."));
    }
    Block::Bullets(sentences)
}

/// Adds the lines of the first configuration that has any, after the reason why the fastest has none.
fn draw_deployment(page: &mut Page, rows: &[&Advice]) {
    let fastest = rows.first().filter(|advice| advice.config.is_none() && !advice.config_notes.is_empty());
    for advice in fastest.into_iter().chain(rows.iter().find(|advice| advice.config.is_some())) {
        page.heading(format!("To deploy {}", advice.name));
        let needs = advice.config.iter().map(|lines| format!("The server needs {}.", lines.needs));
        page.text(needs.chain(advice.config_notes.clone()).collect::<Vec<_>>().join(" "));
        let Some(lines) = &advice.config else { continue };
        let openssl = "openssl.cnf, in its system_default section";
        for (place, lines) in [("nginx", &lines.nginx), ("Apache", &lines.apache), (openssl, &lines.openssl)] {
            if !lines.is_empty() {
                page.blocks.push(Block::Lines(std::iter::once(format!("# {place}")).chain(lines.clone()).collect()));
            }
        }
    }
}
