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
    println!("Ten times the work, in memory (target: about ten times the time and memory)");
    let cells = |count: u32| {
        let sizes: Vec<_> = (0..count).map(|size| size.to_string()).collect();
        format!("--response {} --samples 6", sizes.join(","))
    };
    let samples = |count: u32| format!("--samples {count}");
    for (what, words) in
        [("400 and 4,000 cells", [400, 4000].map(cells)), ("4,000 and 40,000 samples", [4000, 40_000].map(samples))]
    {
        let [small, large] = words.map(|words| {
            let words = format!("run --kex X25519 --network memory {words}");
            let out = Ran::of(Command::new(std::env::current_exe().unwrap()).args([CHILD, &words])).exits(0).out;
            serde_json::from_str::<[f64; 2]>(&out).unwrap()
        });
        let [time, memory] = [0, 1].map(|index| {
            format!("{:.1} to {:.1} ({:.1} times)", small[index], large[index], large[index] / small[index])
        });
        println!("  {what}: seconds {time}, MiB {memory}");
    }
}
