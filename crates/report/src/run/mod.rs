//! The tables of a run of handshakes.

mod columns;
mod details;
mod group;
mod protocols;
mod reuse;
mod stacks;

use pqshake_analysis::section::Part;
use pqshake_analysis::summary::CellResult;
use pqshake_results::Plan;

use crate::conditions::quic_settings;
use crate::instructions;
use crate::prose::joined;
use crate::table::Table;
use crate::values::CI_LEGEND;
use group::Group;

/// The tables of one part of a run, which has these `results` in all. Counts of instructions come first, since the
/// user asked for them, and then the tables that sum up a large sweep.
pub(crate) fn tables(part: &Part, results: &[CellResult]) -> Vec<Table> {
    let (groups, rows) = (Group::all(part), Vec::from_iter(part.rows()));
    let counts = |group: &Group| {
        let counter = group.results.iter().find_map(|result| result.instruction_counter);
        let counter = counter.map(|counter| format!(", counted with {}", counter.words())).unwrap_or_default();
        let title = joined([&format!("Instructions for a handshake{counter}"), &group.common], ": ");
        group.table(title, columns::instructions(&group.results))
    };
    let mut tables = Vec::from_iter(groups.iter().map(counts));
    tables.extend(reuse::tables(part, results));
    tables.extend(stacks::table(&rows));
    tables.extend(groups.iter().map(|group| group.table(group.title(), columns::main(group))));
    tables.extend(protocols::table(&rows).filter(|_| part.sections.len() > 1));
    tables.extend(groups.iter().flat_map(details::tables));
    tables
}

/// The sentences that say how the part's figures were measured, and how to read them.
pub(crate) fn method(plan: &Plan, part: &Part) -> Vec<String> {
    let mut sentences = vec![
        "A handshake's time runs from connect to the client's Finished, and its bytes are TLS bytes up to there."
            .into(),
        CI_LEGEND.into(),
        "\"Within noise\" means that the CI of the ratio to the baseline's time includes 1.".into(),
        match plan.repeat {
            1 => "A CI describes this one run; --repeat shows how far fresh processes differ.".into(),
            repeat => format!("A CI covers the differences between {repeat} processes of this one run."),
        },
    ];
    let mut add_if = |holds: bool, sentence: &str| sentences.extend(holds.then(|| sentence.into()));
    add_if(
        part.rows().any(|row| row.is_emulated() && row.predicted.is_some()),
        "Bytes to spare are predicted: how much the server's first flight can grow before it takes an extra round \
         trip. There are none if it takes one already.",
    );
    add_if(
        part.rows().any(|row| row.is_emulated() && row.samples > 0) && part.rows().any(|row| !row.is_emulated()),
        "Configurations on emulated paths were interleaved with each other, and not with the rest.",
    );
    add_if(
        part.rows().any(|row| row.path.client_flight_extra_round_trips > Some(0)),
        "Round trips after a plus sign are those that the client's certificates cost on their way to the server.",
    );
    add_if(
        plan.jobs > 1 && part.rows().any(|row| !row.is_emulated() && row.cell.target().is_none()),
        "With --jobs, several rounds may run at once, each with its own samples of the baseline on the same cores.",
    );
    add_if(true, "A rate of one at a time is no server's capacity; `pqshake load` measures that.");
    sentences.extend(instructions::method(
        Vec::from_iter(part.rows()).iter().map(|row| (row.instruction_counter, row.instructions_adjusted)),
    ));
    sentences.extend(quic_settings(part.rows().map(|row| &row.axes)));
    sentences
}
