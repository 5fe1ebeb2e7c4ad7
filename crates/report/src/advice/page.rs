//! The page of `advise`, and the sentences that it shares with that of a run.

use std::io::{self, Write};

use pqshake_results::units::plural;

use super::{Advice, Evidence, Policy, Verdict, advise};
use crate::columns::Columns;
use crate::source::write_of_runs;
use crate::{Block, Column, Format, Output, Page, Source};

const MAX_REMEDIES: usize = 12;
const MAX_BREAK_EVENS: usize = 24;

pub fn write(sources: &[Source], name: &str, policy: &Policy, format: Format, out: &mut dyn Write) -> io::Result<()> {
    let results = &of_sources(sources, policy);
    let (environment, page) = (sources[0].environment(), &|| page(results, name, policy));
    write_of_runs(sources, Output { environment, results, columns: Columns::of::<Advice>().paths(), page }, format, out)
}

pub(crate) fn of_sources<'a>(sources: impl IntoIterator<Item = &'a Source>, policy: &Policy) -> Vec<Advice> {
    advise(&Vec::from_iter(sources.into_iter().map(|source| source.summary.evidence(&source.run))), policy)
}

/// The advice that closes a run that compares configurations.
pub(crate) fn conclusion(run: Evidence) -> Option<String> {
    let all = advise(&[run], &Policy::web());
    let has_a_chance = all.len() > 1 && all.iter().any(|own| own.verdict != Verdict::Fail);
    has_a_chance.then(|| format!("By the web policy, {} `pqshake advise` gives the reasons.", summary(&all)))
}

fn summary(all: &[Advice]) -> String {
    let is_superseded =
        |own: &Advice| own.verdict == Verdict::Unknown && own.checks.iter().any(|check| check.is_superseded);
    let all: Vec<_> = all.iter().filter(|own| !is_superseded(own)).collect();
    let with = |verdict| all.iter().filter(move |own| own.verdict == verdict);
    let [pass, unknown] = [Verdict::Pass, Verdict::Unknown].map(|verdict| with(verdict).count());
    let open = if unknown > 0 { format!(", and {unknown} cannot be judged yet") } else { String::new() };
    let verb = if pass == 1 || all.len() == 1 { "passes" } else { "pass" };
    let counts = format!("{pass} of {} {verb}{open}.", plural(all.len() as u64, "configuration"));
    match (all.iter().find(|own| own.rank == Some(1)), with(Verdict::Unknown).next()) {
        (Some(first), _) => {
            let (ranked, cost) = (all.iter().filter_map(|own| own.rank).count(), first.cost.as_deref().unwrap_or("-"));
            let among =
                if ranked < pass { format!("of the {ranked} timed side by side") } else { "that passes".into() };
            format!("{counts} The fastest {among} is {}, at {cost}.", first.name)
        }
        (None, Some(open)) => format!("{counts} For {}, {}.", open.name, open.reasons[0]),
        (None, None) => counts,
    }
}

pub(crate) fn page(all: &[Advice], name: &str, policy: &Policy) -> Page {
    let (mut page, mut rows) = (Page::default(), Vec::from_iter(all));
    rows.sort_by_key(|own| (own.verdict, own.rank.is_none(), own.rank));
    page.heading(format!(
        "Policy {name}{}",
        policy.title.as_ref().map(|title| format!(": {title}")).unwrap_or_default()
    ));
    page.table(vec![
        Column::figures("rank", &rows, |own| Some(own.rank?.to_string())),
        Column::words("configuration", &rows, |own| own.name.clone()),
        Column::figures("verdict", &rows, |own| Some(own.verdict.name().into())),
        Column::words("why", &rows, |own| {
            let reasons =
                own.checks.iter().filter(|check| check.verdict == own.verdict).map(|check| check.reason.as_str());
            own.cost.as_deref().into_iter().chain(reasons).collect::<Vec<_>>().join("; ")
        }),
    ]);
    let mut commands = Vec::new();
    for check in rows.iter().filter(|own| own.verdict == Verdict::Unknown).flat_map(|own| &own.checks) {
        let place = check.machine.as_ref().map(|name| format!("  # on {name}")).unwrap_or_default();
        let line = check.command.as_ref().map(|command| format!("{command}{place}"));
        commands.extend(line.filter(|line| !commands.contains(line)));
    }
    if !commands.is_empty() {
        page.heading("To measure what is unknown, run these and add their folders");
        page.blocks.push(Block::Lines(commands));
    }
    let remedies = rows.iter().flat_map(|own| own.remedies.iter().map(|remedy| format!("{}: {remedy}.", own.name)));
    let remedies: Vec<_> = remedies.take(MAX_REMEDIES).collect();
    if !remedies.is_empty() {
        page.heading("Remedies");
        page.blocks.push(Block::Bullets(remedies));
    }
    let break_evens =
        rows.iter().flat_map(|own| own.break_even.iter().map(|one| format!("{}: {}.", own.name, one.sentence)));
    let mut break_evens: Vec<_> = break_evens.collect();
    if !break_evens.is_empty() {
        let left_out = break_evens.split_off(break_evens.len().min(MAX_BREAK_EVENS)).len();
        break_evens.extend((left_out > 0).then(|| format!("--format json has {left_out} more.")));
        page.heading("Where reuse pays off the time added to a classical connection");
        page.blocks.push(Block::Bullets(break_evens));
    }
    draw_deployment(&mut page, &rows);
    page.conclude(vec![summary(all)]);
    page
}

/// The lines of the first that has any, after the reason why the fastest has none.
fn draw_deployment(page: &mut Page, rows: &[&Advice]) {
    let fastest = rows.first().filter(|own| own.config.is_none() && !own.config_notes.is_empty());
    for own in fastest.into_iter().chain(rows.iter().find(|own| own.config.is_some())) {
        page.heading(format!("To deploy {}", own.name));
        let needs = own.config.iter().map(|lines| format!("The server needs {}.", lines.needs));
        page.text(needs.chain(own.config_notes.clone()).collect::<Vec<_>>().join(" "));
        let Some(lines) = &own.config else { continue };
        let openssl = "openssl.cnf, in its system_default section";
        for (place, lines) in [("nginx", &lines.nginx), ("Apache", &lines.apache), (openssl, &lines.openssl)] {
            if !lines.is_empty() {
                page.blocks.push(Block::Lines(std::iter::once(format!("# {place}")).chain(lines.clone()).collect()));
            }
        }
    }
}
