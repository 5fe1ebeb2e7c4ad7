//! `compare`: what changed between two runs, as a table or as a gate.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Command, value_parser};
use pqshake_measure::settings::units;
use pqshake_report::{Comparison, Source};
use pqshake_results::units::plural;

use super::stored;
use crate::failure::Failure;
use crate::{console, flags};

const EXAMPLES: &str = "\
Examples:
  pqshake compare before after
  pqshake compare main branch --fail-above 5%";

pub fn describe() -> Command {
    let run = |name, help| Arg::new(name).required(true).value_parser(value_parser!(PathBuf)).help(help);
    let limit = Arg::new("fail-above").long("fail-above").value_name("SHARE").allow_hyphen_values(true);
    Command::new("compare")
        .about("Show the change in each cell that two runs share")
        .args([run("A", "The output folder of the earlier run"), run("B", "That of the later run")])
        .arg(
            limit
                .value_parser(units::increase)
                .help("Exit with 1 if the evidence shows a cell to be worse by more than this"),
        )
        .args(flags::args(|key| key.name == "format"))
        .after_help(EXAMPLES)
}

pub fn act(matches: &ArgMatches) -> Result<(), Failure> {
    let (format, limit) = (flags::format(&flags::layer(matches)?)?, matches.get_one::<f64>("fail-above").copied());
    let runs = ["A", "B"].map(|name| stored::one(matches.get_one::<PathBuf>(name).expect("it is required")));
    let sources = Source::side_by_side(runs.into_iter().collect::<Result<_, _>>()?);
    let lacks_shards = sources.iter().any(|own| !own.gaps.is_empty() && !own.run.complete);
    let comparison = Comparison::of(sources[..].try_into().expect("there are two"), limit);
    if comparison.results.is_empty() {
        return Err(Failure::input(
            "the runs share no measured cell; measure both with the same command, or see them side by side with `pqshake report`",
        ));
    }
    if format.is_for_scripts() {
        comparison.notes().into_iter().for_each(|note| console::say("note", note));
    }
    console::print(|out| comparison.write(format, out))?;
    let Some(limit) = limit else { return Ok(()) };
    match comparison.regressions() {
        0 if lacks_shards => Err(Failure::failed("the gate cannot judge the shards that are lacking; complete them")),
        0 if comparison.has_evidence() => Ok(()),
        0 => Err(Failure::failed("no time or size has an interval, so the gate can tell nothing; sample for longer")),
        count => {
            Err(Failure::failed(format!("{} broke or got worse by over {limit}%", plural(count as u64, "result"))))
        }
    }
}
