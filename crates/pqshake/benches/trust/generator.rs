//! Handshakes for each second of CPU time: the load generator against its peers, and the built-in server against nginx.

use std::path::{Path, PathBuf};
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

pub fn against_s_time_and_wrk() {
    println!(
        "Handshakes for each second of client CPU time, median of {ROUNDS} alternating rounds (target: 2, in full handshakes)"
    );
    let web = web();
    let s_time = |address: &str| Client {
        program: web.join("bin/openssl"),
        words: format!("s_time -connect {address} -new -verify 3 -CAfile ca.pem -time {}", SECONDS - 1),
        count: |ran| count_before(ran, " connections in "),
    };
    let wrk = |address: &str| Client {
        program: web.join("bin/wrk"),
        words: format!("-t1 -c16 -d{SECONDS}s -H 'Connection: close' https://{address}/"),
        count: |ran| count_before(ran, " requests in "),
    };
    // wrk resumes whenever a server lets it, and does not say so.
    let [s_time, wrk]: [&dyn Fn(&str) -> Client; 2] = [&s_time, &wrk];
    let contests = [
        ("s_time", "off", "--requests 0 --ca ca.pem --server-name localhost", s_time),
        ("wrk", "off", "--insecure", wrk),
        ("wrk, both resuming", "on", "--insecure --resumed 100%", wrk),
    ];
    for (name, tickets, flags, peer) in contests {
        let nginx = nginx_for_a_contest(tickets);
        let clients = [Client::pqshake(PQSHAKE.into(), &nginx, flags), peer(&format!("127.0.0.1:{}", nginx.port))];
        show(
            name,
            &Vec::from_iter((0..ROUNDS).map(|_| clients.each_ref().map(|client| client.per_cpu_second(&nginx.folder)))),
        );
    }
}

pub fn builtin_against_nginx() {
    println!("Connections for each second of server CPU time, median of {ROUNDS} runs of both (target: 1)");
    let nginx = Path::join(&web(), "bin/nginx");
    let words = format!("load --server builtin,nginx --server-binary {nginx:?} --kex X25519MLKEM768 --duration 1s");
    let round = |_| {
        Folder::new().results(&words).iter().map(|result| 1e6 / number(result, "cpu_us/server")).collect::<Vec<_>>()
    };
    show("nginx", &(0..ROUNDS).map(round).map(|rates| [rates[0], rates[1]]).collect::<Vec<_>>());
}

fn show(peer: &str, rounds: &[[f64; 2]]) {
    let ratios = || rounds.iter().map(|[own, peer]| own / peer);
    let [own, theirs] = [0, 1].map(|side| median(rounds.iter().map(|round| round[side])).unwrap());
    let (least, most) = (ratios().fold(f64::MAX, f64::min), ratios().fold(0.0, f64::max));
    println!(
        "  pqshake {own:.0}, {peer} {theirs:.0}: {:.2} times ({least:.2} to {most:.2})",
        median(ratios()).unwrap()
    );
}
