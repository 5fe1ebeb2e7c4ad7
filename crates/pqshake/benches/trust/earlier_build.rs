//! This build against an earlier one, such as the last release, in alternating rounds on one machine.

use std::path::PathBuf;
use std::time::Instant;

use pqshake_analysis::stats::{Round, compare, median};

use crate::generator::{Client, nginx_for_a_contest};
use crate::support::{Folder, PQSHAKE, Ran, number};

const VARIABLE: &str = "PQSHAKE_EARLIER";

/// The earlier build's command, if the environment names one.
pub fn binary() -> Option<PathBuf> {
    let earlier = std::env::var_os(VARIABLE).map(|path| std::path::absolute(path).unwrap());
    if earlier.is_none() {
        println!("Skipped the comparison with an earlier build: set {VARIABLE} to its pqshake binary");
    }
    earlier
}

pub fn side_by_side() {
    let Some(earlier) = binary() else { return };
    println!("This build over the earlier one, with the 95% confidence interval of the ratio");
    let builds = [PQSHAKE.into(), earlier];
    overhead(&builds);
    overlap(&builds);
    generator(&builds);
}

/// The first result of a command.
fn result(build: &PathBuf, words: &str) -> serde_json::Value {
    Ran::of(&mut Folder::new().command(build, &format!("{words} --format json"))).exits(0).results().remove(0)
}

/// Takes figures from both builds in each round, and prints their medians and their ratio under `names`.
fn alternate<const N: usize>(
    builds: &[PathBuf; 2],
    rounds: u32,
    names: [&str; N],
    take: impl Fn(&PathBuf) -> [f64; N],
) {
    let mut taken = [Vec::new(), Vec::new()];
    for round in 0..rounds {
        for build in if round % 2 == 0 { [0, 1] } else { [1, 0] } {
            taken[build].push(take(&builds[build]));
        }
    }
    for (index, name) in names.iter().enumerate() {
        let figures = |build: usize| taken[build].iter().map(move |figures| figures[index]);
        let round = |(figure, number)| Round { number, repeat: 0, values: vec![figure] };
        let [own, earlier] = [0, 1].map(|build| Vec::from_iter(figures(build).zip(0..).map(round)));
        let compared = compare(&own, &earlier).unwrap();
        let [own, earlier] = [0, 1].map(|build| median(figures(build)).unwrap());
        println!("  {name}: {own:.3} against {earlier:.3}, {:.3} {:.3?}", compared.ratio, compared.ratio_ci.unwrap());
    }
}

fn overhead(builds: &[PathBuf; 2]) {
    let tcp = pqshake_tls::stacks().iter().map(|stack| format!("--stack {}", stack.name()));
    for stack in tcp.chain(["--transport quic".into()]) {
        for network in ["memory", "loopback"] {
            let words = format!("run --kex X25519 --sig ECDSA-P256 {stack} --network {network} --samples 200");
            let name = format!("ms for a handshake, {stack}, {network}");
            alternate(builds, 40, [&name], |build| [number(&result(build, &words), "handshake_ms/median")]);
        }
    }
}

fn overlap(builds: &[PathBuf; 2]) {
    alternate(builds, 9, ["s for 500 overlapping samples", "their median in ms"], |build| {
        let start = Instant::now();
        let result = result(build, "run --kex X25519MLKEM768 --sig ML-DSA-65 --rtt 200ms --samples 500");
        [start.elapsed().as_secs_f64(), number(&result, "handshake_ms/median")]
    });
}

fn generator(builds: &[PathBuf; 2]) {
    let nginx = nginx_for_a_contest("off");
    for flags in ["--insecure", "--requests 0 --ca ca.pem --server-name localhost"] {
        alternate(builds, 15, [&format!("handshakes for a second of client CPU, {flags}")], |build| {
            [Client::pqshake(build.clone(), &nginx, flags).per_cpu_second(&nginx.folder)]
        });
    }
    alternate(builds, 15, ["µs of the built-in server's CPU for a connection"], |build| {
        [number(&result(build, "load --server builtin --kex X25519MLKEM768 --duration 1s"), "cpu_us/server")]
    });
}
