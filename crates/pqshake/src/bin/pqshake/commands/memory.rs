//! `memory`: the call stack and the heap of each side.

use clap::{ArgMatches, Command};
use pqshake_measure::chains::Chains;
use pqshake_measure::plan::{Request, plan};
use pqshake_measure::settings::Section;
use pqshake_results::{Aim, Plan};

use super::session::Session;
use crate::failure::Failure;
use crate::flags;

const EXAMPLES: &str = "\
Examples:
  pqshake memory
  pqshake memory --kex X25519,X25519MLKEM768 --sig ECDSA-P256,ML-DSA-65 --stack rustls
  pqshake memory --sig ML-DSA-44 --mutual --handshake full,resumed --format csv";

pub fn describe() -> Command {
    Command::new("memory")
        .about("Measure the call stack and the heap of a handshake; with no algorithm, the ladder on every stack")
        .args(flags::args(|key| match key.section {
            Section::Algorithms | Section::Providers | Section::Chain | Section::OwnChain => true,
            Section::Handshake => {
                !["transport", "validation", "http", "requests", "response", "upload"].contains(&key.name)
            }
            _ => ["samples", "out", "resume", "format"].contains(&key.name),
        }))
        .mut_arg("samples", |arg| arg.help("Handshakes of each cell, of which the median counts [default: 9]"))
        .after_help(EXAMPLES)
}

pub fn act(matches: &ArgMatches) -> Result<(), Failure> {
    let mut settings = flags::layer(matches)?;
    let (session, says_what) = (Session::of("memory", &settings)?, flags::say_what(&settings));
    let chosen = ["kex", "sig", "level", "cert", "client-stack", "server-stack"];
    flags::default(&mut settings, "stack", &flags::every_stack(), &chosen)?;
    for (key, value) in [("network", "memory"), ("requests", "0"), ("samples", "9")] {
        flags::default(&mut settings, key, value, &[])?;
    }

    let (catalogue, variables) = (flags::catalogue(&settings)?, flags::variables(&["KEM_ALG", "SIG_ALG"]));
    let mut chains = Chains::new(catalogue.clone());
    let request = Request { study: None, steps: &[], flags: &settings, variables: &variables };
    let store = session.open(says_what, |seed| {
        Ok((Plan { aim: Aim::Memory, ..plan(request, &catalogue, &mut chains, seed)? }, variables.notices()))
    })?;
    session.complete(store, chains)
}
