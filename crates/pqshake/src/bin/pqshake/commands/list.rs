//! `list`: shows what the flags can name.

use std::path::Path;

use clap::{Arg, ArgMatches, Command};
use pqshake_analysis::policy::{BUILT_IN_POLICIES, Policy};
use pqshake_catalogue::{Catalogue, choose};
use pqshake_plan::built_in_networks;
use pqshake_plan::settings::{BUILT_IN_STUDIES, Study};
use pqshake_report::listing::{Listing, Titled};

use crate::failure::Failure;
use crate::{console, flags};

/// The arguments and the help of `list`.
pub fn describe() -> Command {
    let topics = ["algorithms", "stacks", "networks", "studies", "policies"];
    Command::new("list")
        .about("List algorithms, stacks, networks, studies and policies")
        .arg(Arg::new("WHAT").value_parser(topics).ignore_case(true).help("Only these"))
        .arg(Arg::new("NAME").help("Print this study or policy, to edit"))
        .args(flags::args(|key| ["provider", "format"].contains(&key.name)))
        .after_help("Examples:\n  pqshake list networks\n  pqshake list studies ladder > study.toml")
}

/// Lists one topic or all, or prints a built-in study or policy.
pub fn act(matches: &ArgMatches) -> Result<(), Failure> {
    let settings = flags::layer(matches)?;
    let format = flags::format(&settings)?;
    let wants = |topic: &str| matches.get_one::<String>("WHAT").is_none_or(|what| what.eq_ignore_ascii_case(topic));
    if let Some(name) = matches.get_one::<String>("NAME") {
        let (what, all) = if wants("studies") {
            ("study", BUILT_IN_STUDIES)
        } else if wants("policies") {
            ("policy", BUILT_IN_POLICIES)
        } else {
            return Err(Failure::input(format!("only a study or a policy can be printed by name; leave out {name:?}")));
        };
        let text = choose(what, name, all.iter().copied()).map_err(Failure::input)?;
        return console::print(|out| out.write_all(text.as_bytes()));
    }

    let environment = console::environment(0, Vec::new());
    let mut listing = Listing::default();
    if wants("algorithms") {
        listing.algorithms = flags::catalogue(&settings)?;
    }
    if wants("stacks") {
        listing.stacks.clone_from(&environment.stacks);
    }
    if wants("networks") {
        listing.networks = built_in_networks();
    }
    for &(name, text) in BUILT_IN_STUDIES.iter().filter(|_| wants("studies")) {
        listing.studies.push(Titled { name: name.into(), title: Study::parse(text, Path::new(name))?.title });
    }
    for &(name, text) in BUILT_IN_POLICIES.iter().filter(|_| wants("policies")) {
        let title = Policy::parse(text, &Catalogue::builtin()).map_err(Failure::failed)?.title;
        listing.policies.push(Titled { name: name.into(), title });
    }
    console::show(format, &environment, &listing.entries(), &|| listing.page())
}
