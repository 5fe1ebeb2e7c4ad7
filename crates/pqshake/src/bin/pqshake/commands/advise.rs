//! `advise`: which configurations meet a policy, and why.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Command, value_parser};
use pqshake_analysis::advice::advise;
use pqshake_analysis::source::Source;

use super::{policy, stored};
use crate::failure::Failure;
use crate::{console, flags};

const EXAMPLES: &str = "\
Examples:
  pqshake advise pqshake-results/today
  pqshake advise handshakes memory timing --policy ours.toml
  pqshake list policies web > ours.toml";

/// The command's arguments and help.
pub fn describe() -> Command {
    let policy = Arg::new("policy").long("policy").value_name("NAME|FILE").value_parser(value_parser!(PathBuf));
    Command::new("advise")
        .about("Judge the configurations in stored results by a policy, and rank those that pass")
        .arg(stored::folders())
        .arg(policy.default_value("web").help("web, cnsa2, single-packet, drop-in, or a TOML file"))
        .args(flags::args(|key| ["format", "details"].contains(&key.name)))
        .mut_arg("details", |arg| arg.help("Add why configurations pass, and every remedy that was weighed"))
        .after_help(EXAMPLES)
}

/// Prints the advice on the named runs.
pub fn act(matches: &ArgMatches) -> Result<(), Failure> {
    let settings = flags::layer(matches)?;
    let (shown, name) = (
        (flags::format(&settings)?, settings.switch("details")?),
        matches.get_one::<PathBuf>("policy").expect("it has a default"),
    );
    let (text, sources) = (policy::text(name, name).map_err(Failure::input)?, stored::named(matches)?.sources);
    let policy = policy::parse(&text, name, sources.iter().map(Source::plan))?;
    let advice = advise(&Vec::from_iter(sources.iter().map(Source::evidence)), &policy);
    console::print(|out| {
        pqshake_report::advice::write(&sources, &advice, (&name.to_string_lossy(), &policy), shown, out)
    })
}
