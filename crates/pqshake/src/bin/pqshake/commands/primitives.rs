//! `primitives` and `timing`: single operations, outside TLS.

use clap::{Arg, ArgMatches, Command};
use pqshake_measure::primitives::plan;
use pqshake_measure::settings::Command as Measuring;

use super::session::Session;
use crate::failure::Failure;
use crate::flags;

const SPEED_EXAMPLES: &str = "\
Examples:
  pqshake primitives
  pqshake primitives Kyber-768 Dilithium3 --impl portable,optimized
  pqshake primitives ML-KEM-768 ML-DSA-65 --stack openssl,rustls
  pqshake primitives all --level 1 --format csv
  pqshake primitives bikel3 --provider oqsprovider.so --details";

const LEAK_EXAMPLES: &str = "\
Examples:
  pqshake timing ML-KEM-768
  pqshake timing Kyber-768 --impl portable,optimized --samples 1000000 --budget 5min";

fn command(command: Measuring, algorithms: Arg) -> Command {
    Command::new(command.name())
        .arg(algorithms.num_args(1..).value_delimiter(','))
        .args(flags::args(|key| command.takes(key)))
        .mut_arg("kex", |arg| arg.help("Key exchanges"))
        .mut_arg("sig", |arg| arg.help("Signatures"))
        .mut_arg("level", |arg| arg.help("Only algorithms of these levels; alone, all of them"))
        .mut_arg("seed", |arg| arg.help("Fixes the order of the calls [default: random]"))
}

pub fn describe_speed() -> Command {
    let algorithms = Arg::new("ALG")
        .help("Key exchanges and signatures, or `all` [default: one of each main family, on every stack]");
    command(Measuring::Primitives, algorithms)
        .about("Time key generation, encapsulation, decapsulation, signing and verifying")
        .mut_arg("samples", |arg| arg.help("Calls of each operation [default: 10000]"))
        .mut_arg("budget", |arg| arg.help("Limit on the whole run [default: 0.5s an operation, at least 10s]"))
        .mut_arg("details", |arg| arg.help("Add intervals, quartiles, means, deviations and cycles"))
        .after_help(SPEED_EXAMPLES)
}

pub fn describe_leaks() -> Command {
    let algorithms = Arg::new("ALG").required_unless_present_any(["kex", "sig", "level", "resume"]);
    command(Measuring::Timing, algorithms.help("Key exchanges and signatures"))
        .about("Test whether the time to decapsulate or to sign depends on the input")
        .mut_arg("samples", |arg| arg.help("Calls in each test [default: 100000]"))
        .mut_arg("budget", |arg| arg.help("Limit on the whole run [default: 10s a test]"))
        .after_help(LEAK_EXAMPLES)
}

pub fn act(command: Measuring, matches: &ArgMatches) -> Result<(), Failure> {
    let mut settings = flags::layer(matches)?;
    let names: Vec<String> = matches.get_many("ALG").into_iter().flatten().cloned().collect();
    let session = Session::of(command, &settings, !names.is_empty() || flags::say_what(&settings))?;
    if names.is_empty() {
        flags::default(&mut settings, "stack", &flags::every_stack(), &["kex", "sig", "level"]);
    }
    session.measure(&[], |catalogue, _, _, seed| plan(command, &names, &settings, catalogue, seed).map(Into::into))
}
