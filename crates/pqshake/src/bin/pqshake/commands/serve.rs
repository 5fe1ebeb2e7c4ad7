//! `serve`: the built-in server, for tests from another machine or program.

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use clap::{Arg, ArgMatches, Command};
use pqshake_measure::chains::Chains;
use pqshake_measure::plan::{Request, plan, positive_seconds};
use pqshake_measure::service::{Service, Settings};
use pqshake_measure::settings::{Layer, Section, Value, Variables, units};
use pqshake_results::units::plural;
use pqshake_tls::pki::{self, Chain};

use super::session::watch_signals;
use super::store::fresh_folder;
use crate::failure::Failure;
use crate::{console, flags};

const EXAMPLES: &str = "\
It prints its URL, and serves until Ctrl-C. A path such as /100KiB gives a page of that size. It is for
measurement only.

Examples:
  pqshake serve
  pqshake serve --listen 0.0.0.0:4433 --kex X25519,HQC-128 --sig ML-DSA-65 --out certs
  pqshake serve --cert chain.pem --key key.pem --stack openssl";

pub fn describe() -> Command {
    let keys =
        ["kex", "sig", "impl", "stack", "mutual", "cipher", "response", "provider", "threads", "duration", "out"];
    let listen = Arg::new("listen").long("listen").value_name("HOST:PORT").default_value("127.0.0.1:4433");
    Command::new("serve")
        .about("Run the built-in server")
        .arg(listen.value_parser(address).help("Where to listen; port 0 takes a free one"))
        .args(flags::args(|key| matches!(key.section, Section::Chain | Section::OwnChain) || keys.contains(&key.name)))
        .mut_arg("kex", |arg| arg.help("The groups to accept [default: X25519MLKEM768,X25519,P-256]"))
        .mut_arg("sig", |arg| arg.help("The signature, for every tier of the chain [default: ECDSA-P256]"))
        .mut_arg("stack", |arg| arg.help("The TLS library [default: rustls]"))
        .mut_arg("mutual", |arg| arg.help("Demand a client's chain under the same root, such as the server's own"))
        .mut_arg("response", |arg| arg.help("The size of each page [default: 1KiB]"))
        .mut_arg("threads", |arg| arg.help("[default: one for each core]"))
        .mut_arg("duration", |arg| arg.help("Stop after this long"))
        .mut_arg("out", |arg| arg.help("Where a generated chain goes [default: a new folder in pqshake-results]"))
        .after_help(EXAMPLES)
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    text.to_socket_addrs()
        .ok()
        .and_then(|mut all| all.next())
        .ok_or("write HOST:PORT, as in 0.0.0.0:4433 or [::1]:4433")
}

pub fn act(matches: &ArgMatches) -> Result<(), Failure> {
    let mut flags = flags::layer(matches)?;
    for (key, value) in [("kex", "X25519MLKEM768,X25519,P-256"), ("stack", "rustls"), ("response", "1KiB")] {
        flags::default(&mut flags, key, value, &[])?;
    }
    let duration = flags.one("duration", positive_seconds)?.map_or(Duration::MAX, Duration::from_secs_f64);
    let settings = settings(&flags, *matches.get_one("listen").expect("it has a default"))?;
    settings.context().map_err(|error| Failure::failed(format!("unsupported: {error}")))?;

    let interrupt = watch_signals().map_err(Failure::failed)?;
    let service = Service::start(&settings).map_err(|error| {
        Failure::input(format!("--listen: cannot listen on {}: {error}; give another address", settings.address))
    })?;
    if !flags.has("cert") {
        save(&settings.chain, &flags)?;
    }
    console::print(|out| writeln!(out, "https://{}/", service.address))?;
    let began = Instant::now();
    while !interrupt.load(Ordering::Relaxed) && began.elapsed() < duration {
        std::thread::sleep(Duration::from_millis(100));
    }
    console::say("served", plural(service.handshakes(), "handshake"));
    // `exit` would tear a stack down under the threads that are using it.
    signal_hook::low_level::exit(0)
}

fn settings(flags: &Layer, address: SocketAddr) -> Result<Settings, Failure> {
    let catalogue = flags::catalogue(flags)?;
    let mut chains = Chains::new(catalogue.clone());
    let plan =
        plan(Request { study: None, steps: &[], flags, variables: &Variables::default() }, &catalogue, &mut chains, 0)?;
    if plan.cells.len() > flags.values("kex").len() {
        return Err(Failure::input("serve is one server; give every flag but --kex one value"));
    }
    let cell = &plan.cells[0].cell;
    let chain = Chain::clone(&*chains.get(&cell.chain, &plan.algorithms).map_err(Failure::input)?);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    Ok(Settings {
        address,
        threads: flags.one("threads", |text| units::whole(text, 1..=1024))?.unwrap_or(cores),
        stack: cell.stacks.server.clone(),
        implementation: cell.implementation.clone(),
        providers: plan.providers.clone(),
        groups: plan.algorithms.key_exchanges.clone(),
        cipher: cell.cipher,
        client_chain: cell.client_chain.as_ref().map(|_| chain.clone()),
        chain,
        response_bytes: cell.response_bytes,
    })
}

fn save(chain: &Chain, flags: &Layer) -> Result<(), Failure> {
    let folder = flags.first("out").map(Value::path).map_or_else(fresh_folder, Ok)?;
    pki::save(chain, &folder).map_err(Failure::input)?;
    let name = chain.host.as_ref().map(|name| format!(" --server-name {name}")).unwrap_or_default();
    console::say("clients verify it with", format!("--ca {}{name}", console::quoted(folder.join("ca.pem").as_ref())));
    Ok(())
}
