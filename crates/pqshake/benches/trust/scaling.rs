//! How time and memory grow with the size of a run.

use std::process::Command;
use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};

use crate::support::{Folder, Ran};

/// The kernel keeps one peak for all children, so each run is made by a fresh copy of this program.
pub const CHILD: &str = "--measure-here";

pub fn measure_here(words: &str) {
    let start = Instant::now();
    Folder::new().pqshake(words).exits(0);
    let peak_mib = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss() as f64 / 1024.0;
    print!("[{}, {peak_mib}]", start.elapsed().as_secs_f64());
}

pub fn tenfold() {
    println!("Ten times the work (target: at most about ten times the time and memory)");
    let in_memory = "run --kex X25519 --network memory";
    let cells = |count: u32| {
        let sizes: Vec<_> = (0..count).map(|size| size.to_string()).collect();
        format!("{in_memory} --response {} --samples 6", sizes.join(","))
    };
    let samples = |count: u32| format!("{in_memory} --samples {count}");
    let load = "load --server builtin --kex X25519MLKEM768";
    let connections = |seconds: u32| format!("{load} --rate 2000 --duration {seconds}s");
    // On loopback a connection ends so soon that the client could not keep thousands open.
    let open = |count: u32| format!("{load} --connections {count} --rtt 1s --duration 10s");
    let folder = Folder::new();
    let audience = |rows: u32| {
        let row = |row: u32| format!("{},{}\n", 10.0 + 40.0 * f64::from(row) / f64::from(rows), 1 + row % 7);
        folder.write(&rows.to_string(), "rtt_ms,weight\n".to_owned() + &String::from_iter((0..rows).map(row)));
        format!("run --sig ECDSA-P256,ML-DSA-65 --audience {:?} --samples 200", folder.path(rows.to_string()))
    };
    for (what, words) in [
        ("400 and 4,000 cells", [400, 4000].map(cells)),
        ("400 and 4,000 cells with two jobs", [400, 4000].map(|count| cells(count) + " --jobs 2")),
        ("4,000 and 40,000 samples", [4000, 40_000].map(samples)),
        ("4,000 and 40,000 connections at a fixed rate", [2, 20].map(connections)),
        ("400 and 4,000 open connections", [400, 4000].map(open)),
        ("10,000 and 100,000 rows of an audience", [10_000, 100_000].map(audience)),
    ] {
        let [small, large] = words.map(|words| {
            let out = Ran::of(Command::new(std::env::current_exe().unwrap()).args([CHILD, &words])).exits(0).out;
            serde_json::from_str::<[f64; 2]>(&out).unwrap()
        });
        let [time, memory] = [0, 1].map(|index| {
            format!("{:.1} to {:.1} ({:.1} times)", small[index], large[index], large[index] / small[index])
        });
        println!("  {what}: seconds {time}, MiB {memory}");
    }
}
