//! `compare`: what changed between two runs, as a table or as a gate.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Command, value_parser};
use pqshake_analysis::comparison::{Comparison, Gate};
use pqshake_analysis::source::Source;
use pqshake_results::quantities;
use pqshake_results::units::plural;

use super::stored;
use crate::failure::Failure;
use crate::{console, flags};

const EXAMPLES: &str = "\
Examples:
  pqshake compare before after
  pqshake compare main branch --fail-above 5%";

/// The command's arguments and help.
pub fn describe() -> Command {
    let run = |name, help| Arg::new(name).required(true).value_parser(value_parser!(PathBuf)).help(help);
    let limit = Arg::new("fail-above").long("fail-above").value_name("PERCENT").allow_hyphen_values(true);
    Command::new("compare")
        .about("Show the change in each configuration that two runs share")
        .args([run("A", "The output folder of the earlier run"), run("B", "The output folder of the later run")])
        .arg(
            limit
                .value_parser(quantities::increase)
                .help("Exit with 1 if the evidence shows a configuration to be worse by more than this"),
        )
        .args(flags::args(|key| key.name == "format"))
        .after_help(EXAMPLES)
}

/// Prints the comparison, and fails if there is a limit that the later run does not pass.
pub fn act(matches: &ArgMatches) -> Result<(), Failure> {
    let (format, limit) = (flags::format(&flags::layer(matches)?)?, matches.get_one::<f64>("fail-above").copied());
    let runs = ["A", "B"].map(|name| stored::one(matches.get_one::<PathBuf>(name).expect("it is required")));
    let sources = Source::side_by_side(runs.into_iter().collect::<Result<_, _>>()?);

    let comparison = Comparison::of(sources[..].try_into().expect("there are two"), limit);
    if comparison.results.is_empty() {
        return Err(Failure::input(
            "the runs share no measured configuration; measure both with the same command, or see them side by side with `pqshake report`",
        ));
    }
    if format.is_for_scripts() {
        for note in pqshake_report::comparison::notes(&comparison) {
            console::say("note", note);
        }
    }
    console::print(|out| pqshake_report::comparison::write(&comparison, format, out))?;
    let Some(limit) = limit else { return Ok(()) };
    Err(Failure::failed(match comparison.gate() {
        Gate::Passed => return Ok(()),
        Gate::Regressed(count) => format!("{} broke or got worse by over {limit}%", plural(count as u64, "result")),
        Gate::LacksShards => "the gate cannot judge the shards that are lacking; complete them".into(),
        Gate::LacksEvidence => {
            "no time or size has a confidence interval, so the gate can tell nothing; sample for longer".into()
        }
    }))
}
