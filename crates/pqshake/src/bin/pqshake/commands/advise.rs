//! `advise`: which configurations meet a policy, and why.

use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, Command, value_parser};
use pqshake_catalogue::{Catalogue, choose};
use pqshake_report::Source;
use pqshake_report::advice::{self, BUILT_IN_POLICIES, Policy};
use pqshake_tls::text_file;

use super::stored;
use crate::failure::Failure;
use crate::{console, flags};

const EXAMPLES: &str = "\
Examples:
  pqshake advise pqshake-results/today
  pqshake advise handshakes memory timing --policy ours.toml
  pqshake list policies web > ours.toml";

pub fn describe() -> Command {
    let policy = Arg::new("policy").long("policy").value_name("NAME|FILE").value_parser(value_parser!(PathBuf));
    Command::new("advise")
        .about("Judge the configurations in stored results by a policy, and rank those that pass")
        .arg(stored::folders())
        .arg(policy.default_value("web").help("web, cnsa2, single-packet, or a TOML file"))
        .args(flags::args(|key| key.name == "format"))
        .after_help(EXAMPLES)
}

pub fn act(matches: &ArgMatches) -> Result<(), Failure> {
    let (format, name) =
        (flags::format(&flags::layer(matches)?)?, matches.get_one::<PathBuf>("policy").expect("it has a default"));
    let (text, sources) = (text(name)?, stored::sources(matches)?);
    let policy = Policy::parse(&text, &algorithms(&sources))
        .map_err(|error| Failure::input(format!("{}, {error}", name.display())))?;
    console::print(|out| advice::write(&sources, &name.to_string_lossy(), &policy, format, out))
}

fn text(name: &Path) -> Result<String, Failure> {
    if name.components().count() == 1 && name.extension().is_none() && !name.is_file() {
        let built_in = choose("policy", &name.to_string_lossy(), BUILT_IN_POLICIES.iter().copied());
        return built_in
            .map(String::from)
            .map_err(|error| Failure::input(format!("{error} A policy can also be a TOML file.")));
    }
    Ok(text_file::decode(&text_file::read(name).map_err(Failure::input)?).into_owned())
}

/// With those that a provider gave the runs.
fn algorithms(sources: &[Source]) -> Catalogue {
    let mut all = Catalogue::builtin();
    sources
        .iter()
        .flat_map(|source| source.run.header.plan.algorithms.algorithms())
        .for_each(|algorithm| all.add(algorithm));
    all
}
