//! `certs`: makes and describes certificate chains.

mod new;
mod show;

use clap::{ArgMatches, Command};

use crate::failure::Failure;

/// The arguments and the help of `certs`.
pub fn describe() -> Command {
    Command::new("certs")
        .about("Make a chain, or describe certificates and keys")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([new::describe(), show::describe()])
}

/// Runs `certs new` or `certs show`.
pub fn act(matches: &ArgMatches) -> Result<(), Failure> {
    match matches.subcommand().expect("a command is required") {
        ("new", matches) => new::act(matches),
        (_, matches) => show::act(matches),
    }
}
