//! `memory`: the call stack and the heap of each side.

use clap::{ArgMatches, Command};
use pqshake_measure::settings::Command as Measuring;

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
        .args(flags::args(|key| Measuring::Memory.takes(key)))
        .mut_arg("samples", |arg| arg.help("Handshakes of each cell, of which the median counts [default: 9]"))
        .after_help(EXAMPLES)
}

pub fn act(matches: &ArgMatches) -> Result<(), Failure> {
    Session::of_cells(Measuring::Memory, &flags::layer(matches)?, &["KEM_ALG", "SIG_ALG"])
}
