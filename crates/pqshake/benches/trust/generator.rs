//! Handshakes for each second of CPU time: the load generator against its peers, and the built-in server against nginx.

use std::path::PathBuf;
use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use pqshake_analysis::stats::median;

use crate::servers::Server;
use crate::support::{Folder, PQSHAKE, Ran, number};

const ROUNDS: usize = 11;
const SECONDS: u32 = 3;
const CIPHER: &str = "TLS_AES_256_GCM_SHA384";

fn web() -> PathBuf {
    std::env::var_os("PQSHAKE_WEB")
        .expect("PQSHAKE_WEB must name the folder that scripts/test installs nginx in")
        .into()
}

/// Of all the processes that have been waited for, in user space and in the kernel.
fn children_cpu() -> Duration {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
    let times = [usage.user_time(), usage.system_time()];
    times.iter().map(|time| Duration::new(time.tv_sec() as u64, time.tv_usec() as u32 * 1000)).sum()
}

/// A program that loads a server, and how to read its count of handshakes.
pub struct Client {
    program: PathBuf,
    words: String,
    count: fn(&Ran) -> f64,
}

impl Client {
    /// A build of pqshake that loads nginx with 16 connections from one thread.
    pub fn pqshake(program: PathBuf, nginx: &Server, flags: &str) -> Self {
        let load = format!("--connections 16 --threads 1 --duration {SECONDS}s");
        let words = format!("load https://127.0.0.1:{}/ {flags} {load} --format json", nginx.port);
        Self { program, words, count: |ran| number(&ran.results()[0], "handshakes") }
    }

    /// Its whole process counts, with its start and its summary.
    pub fn per_cpu_second(&self, folder: &Folder) -> f64 {
        let before = children_cpu();
        // OpenSSL's clients learn their group from there.
        let ran = Ran::of(folder.command(&self.program, &self.words).env("OPENSSL_CONF", "client.cnf")).exits(0);
        (self.count)(&ran) / (children_cpu() - before).as_secs_f64()
    }
}

fn count_before(ran: &Ran, words: &str) -> f64 {
    assert!(!ran.out.contains("Socket errors") && !ran.out.contains("Non-2xx"), "{}", ran.out);
    ran.out.split_once(words).unwrap().0.split_whitespace().last().unwrap().parse().unwrap()
}

/// nginx with one group and one cipher suite, and with session tickets `on` or `off`.
pub fn nginx_for_a_contest(tickets: &str) -> Server {
    let algorithms = format!("ssl_ecdh_curve X25519MLKEM768; ssl_conf_command Ciphersuites {CIPHER};");
    let nginx = Server::nginx(&web(), &format!("{algorithms} ssl_session_tickets {tickets};"));
    let sections = "openssl_conf = a\n[a]\nssl_conf = b\n[b]\nsystem_default = c\n[c]\n";
    nginx.folder.write("client.cnf", format!("{sections}Groups = X25519MLKEM768\n"));
    nginx
}

const VERIFYING: &str = "--ca ca.pem --server-name localhost";

fn wrk(nginx: &Server) -> Client {
    Client {
        program: web().join("bin/wrk"),
        words: format!("-t1 -c16 -d{SECONDS}s -H 'Connection: close' https://127.0.0.1:{}/", nginx.port),
        count: |ran| count_before(ran, " requests in "),
    }
}

fn s_time(nginx: &Server) -> Client {
    Client {
        program: web().join("bin/openssl"),
        words: format!("s_time -connect 127.0.0.1:{} -new -verify 3 -CAfile ca.pem -time {}", nginx.port, SECONDS - 1),
        count: |ran| count_before(ran, " connections in "),
    }
}

fn tls_perf(program: PathBuf, nginx: &Server) -> Client {
    let words = format!("-q -l 16 -t 1 -T {SECONDS} --tls 1.3 -C X25519MLKEM768 -c {CIPHER} 127.0.0.1 {}", nginx.port);
    Client { program, words, count: |ran| count_before(ran, " HANDSHAKES/sec:") }
}

/// Alternates a peer with pqshake under each of these flags.
fn contest(name: &str, peer: Client, nginx: &Server, flags: &[String]) {
    let own = flags.iter().map(|flags| Client::pqshake(PQSHAKE.into(), nginx, flags));
    let clients = Vec::from_iter([peer].into_iter().chain(own));
    let round = |_| Vec::from_iter(clients.iter().map(|client| client.per_cpu_second(&nginx.folder)));
    let rounds = Vec::from_iter((0..ROUNDS).map(round));
    for (index, flags) in flags.iter().enumerate() {
        show([flags, name], &Vec::from_iter(rounds.iter().map(|rates| [rates[index + 1], rates[0]])));
    }
}

pub fn against_the_fastest_peer() {
    println!("Handshakes for each second of client CPU time, median of {ROUNDS} alternating rounds");
    println!("  (targets against tls-perf: 3 with --reuse-shares, 2.4 without, and 2 while verifying)");
    let flags =
        |requests| ["--insecure --reuse-shares", "--insecure", VERIFYING].map(|flags| format!("{flags} {requests}"));
    let nginx = nginx_for_a_contest("off");
    let Some(program) = std::env::var_os("PQSHAKE_TLS_PERF").map(|path| std::path::absolute(path).unwrap()) else {
        return contest("wrk, since PQSHAKE_TLS_PERF is not set,", wrk(&nginx), &nginx, &flags("--requests 1"));
    };
    // nginx is slower than pqshake's client, which therefore sleeps between events. The built-in server keeps it busy.
    for (name, server) in
        [("nginx", nginx), ("the built-in server", Server::builtin("--kex X25519MLKEM768 --threads 1"))]
    {
        contest(&format!("tls-perf, on {name},"), tls_perf(program.clone(), &server), &server, &flags("--requests 0"));
    }
}

pub fn against_s_time_and_wrk() {
    println!(
        "Handshakes for each second of client CPU time, median of {ROUNDS} alternating rounds (target: 2, in full handshakes)"
    );
    // wrk resumes whenever a server lets it, and does not say so.
    let [full, resuming] = ["off", "on"].map(nginx_for_a_contest);
    contest("s_time", s_time(&full), &full, &[format!("{VERIFYING} --requests 0")]);
    contest("wrk", wrk(&full), &full, &["--insecure".into()]);
    contest("wrk, resuming", wrk(&resuming), &resuming, &["--insecure --resumed 100%".into()]);
}

pub fn server_with_reused_shares() {
    println!("Connections for each second of server CPU time, median of {ROUNDS} runs of both (target: the same)");
    // A fixed rate keeps the server equally busy, however fast the client is.
    let nginx = format!("nginx --server-binary {:?}", web().join("bin/nginx"));
    for (name, server) in [("nginx", nginx.as_str()), ("builtin", "builtin")] {
        let rates = server_rates(&format!("--server {server} --reuse-shares=true,false --rate 1500 --duration 2s"));
        show([&format!("on {name} with --reuse-shares"), "without"], &rates);
    }
}

/// For each round, the connections that a second of CPU time gives each of the two servers of a load test.
fn server_rates(flags: &str) -> Vec<[f64; 2]> {
    let round = |_| {
        let results = Folder::new().results(&format!("load --kex X25519MLKEM768 {flags}"));
        [0, 1].map(|server| 1e6 / number(&results[server], "cpu_us/server"))
    };
    (0..ROUNDS).map(round).collect()
}

pub fn builtin_against_nginx() {
    println!("Connections for each second of server CPU time, median of {ROUNDS} runs of both (target: 1)");
    let flags = format!("--server builtin,nginx --server-binary {:?} --duration 1s", web().join("bin/nginx"));
    show(["serving", "nginx"], &server_rates(&flags));
}

fn show([how, peer]: [&str; 2], rounds: &[[f64; 2]]) {
    let ratios = || rounds.iter().map(|[own, peer]| own / peer);
    let [own, theirs] = [0, 1].map(|side| median(rounds.iter().map(|round| round[side])).unwrap());
    let (least, most) = (ratios().fold(f64::MAX, f64::min), ratios().fold(0.0, f64::max));
    println!(
        "  pqshake {how} {own:.0}, {peer} {theirs:.0}: {:.3} times ({least:.3} to {most:.3})",
        median(ratios()).unwrap()
    );
}
