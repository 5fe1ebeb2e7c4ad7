//! `explain`: shows one handshake.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Command, value_parser};
use pqshake_analysis::summary::ExplainedResult;
use pqshake_measure::explain::explain;
use pqshake_plan::settings::{Command as Kind, Variables};
use pqshake_plan::{Request, plan_cells};
use pqshake_report as report;
use pqshake_results::RequestHeader;

use super::new_file::NewFile;
use crate::failure::Failure;
use crate::{console, flags};

const EXAMPLES: &str = "\
Examples:
  pqshake explain
  pqshake explain --sig ML-DSA-44 --network 4g
  pqshake explain --like chain.pem --sig ML-DSA-65 --initcwnd 40
  pqshake explain --transport quic --validation token
  pqshake explain --loss 10% --seed 3 --pcap handshake.pcapng";

/// The arguments and the help of `explain`.
pub fn describe() -> Command {
    let pcap = Arg::new("pcap").long("pcap").value_name("FILE").value_parser(value_parser!(PathBuf));
    Command::new("explain")
        .about("Show one handshake, message by message and packet by packet")
        .args(flags::of(Kind::Explain))
        .mut_arg("kex", |arg| arg.help("The key exchange [default: $KEM_ALG, or X25519MLKEM768]"))
        .mut_arg("sig", |arg| {
            arg.help("The signature algorithm of every certificate [default: $SIG_ALG, or ML-DSA-65]")
        })
        .mut_arg("rtt", |arg| arg.help("Round-trip time [default: twice $TC_DELAY, or 100ms]"))
        .arg(
            pcap.help("Write a pcapng with the TLS key log inside, which Wireshark opens decrypted")
                .help_heading("Output"),
        )
        .after_help(EXAMPLES)
}

/// Runs the one handshake that the flags describe, shows it, and writes its capture if asked to.
pub fn act(matches: &ArgMatches) -> Result<(), Failure> {
    let variables = flags::variables(&[]);
    let mut settings = variables.fill(&flags::layer(matches)?)?;
    settings.set_default("kex", "X25519MLKEM768", &[]);
    settings.set_default("sig", "ML-DSA-65", &["cert"]);
    settings.set_default("rtt", "100ms", &["network"]);
    let (format, pcap) = (flags::format(&settings)?, NewFile::of(matches, "pcap")?);

    let catalogue = flags::catalogue(&settings)?;
    let mut chains = flags::chains(&settings, &catalogue);
    let request = Request { study: None, steps: &[], flags: &settings, variables: &Variables::default() };
    let mut plan = plan_cells(request, &catalogue, &mut chains, flags::random_seed())?;
    let [planned] = &mut plan.cells[..] else {
        let cells = plan.cells.len();
        return Err(Failure::input(format!(
            "explain shows one handshake, and these flags make {cells}; give each one value"
        )));
    };
    if pcap.is_some() && planned.cell.network.path().is_none() {
        return Err(Failure::input("--pcap: packets are captured on emulated paths; name one, or leave out --network"));
    }
    // A capture holds the keys that decrypt it, so it gets no secret.
    if pcap.is_some() {
        planned.cell.request.headers.iter_mut().for_each(RequestHeader::blank);
    }

    let environment = console::environment(plan.seed, variables.notices());
    let explained = explain(&plan, &mut chains, pcap.is_some()).map_err(Failure::failed)?;
    let explained = explained
        .map_err(|end_status| Failure::failed(format!("{}: {}", end_status.status.name(), end_status.reason)))?;
    let explanation = &explained.explanation;
    let results = [ExplainedResult::of(explanation)];
    if format.is_for_scripts() {
        for warning in &results[0].warnings {
            console::say("warning", warning);
        }
    }
    console::show(format, &environment, &results, &|| report::explain::page(&explanation.cell, &results[0]))?;
    match (pcap, &explanation.no_timeline) {
        (Some(_), Some(reason)) => return Err(Failure::failed(format!("there is no capture: {reason}"))),
        (Some(file), None) => file.write("capture", &explained.pcapng)?,
        (None, _) => {}
    }
    results[0].reason.as_ref().map_or(Ok(()), |reason| Err(Failure::failed(reason)))
}
