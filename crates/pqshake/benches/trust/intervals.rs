//! Whether intervals hold what they claim to.

use std::sync::atomic::{AtomicBool, Ordering};

use pqshake_analysis::stats::{median, sorted};

use crate::support::{number, results};

/// The second cell's ratio and the ends of its interval, in each of several runs of 5 s.
fn ratios(runs: usize, words: &str) -> Vec<[f64; 3]> {
    let run = |_| {
        let results = results(&format!("run {words} --precision 0.0001% --budget 5s"));
        ["ratio", "ci/0", "ci/1"].map(|field| number(&results[1]["vs_baseline"], field))
    };
    (0..runs).map(run).collect()
}

fn holding(ratios: &[[f64; 3]], truth: f64) -> String {
    let held = ratios.iter().filter(|[_, low, high]| (low..=high).contains(&&truth)).count();
    let width = median(ratios.iter().map(|[ratio, low, high]| 50.0 * (high - low) / ratio)).unwrap();
    format!("{held} of {} intervals hold {truth:.3}, typically ±{width:.2}% wide", ratios.len())
}

pub fn identical_cells() {
    println!("Two identical cells on loopback (target: 34 of 40, and ±1.5%)");
    let coverage = || holding(&ratios(40, "--kex X25519MLKEM768,X25519MLKEM768"), 1.0);
    println!("  idle: {}", coverage());
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                std::hint::spin_loop()
            }
        });
        let busy = std::panic::catch_unwind(coverage);
        done.store(true, Ordering::Relaxed);
        println!("  beside a busy process: {}", busy.unwrap());
    });
}

pub fn drift() {
    println!("X25519MLKEM768 against X25519 on loopback, and the median of all runs");
    for repeat in [1, 5] {
        let ratios = ratios(12, &format!("--kex X25519,X25519MLKEM768 --repeat {repeat}"));
        let all = sorted(ratios.iter().map(|[ratio, ..]| *ratio));
        let centre = median(all.iter().copied()).unwrap();
        println!("  --repeat {repeat}: from {:.3} to {:.3}; {}", all[0], all[all.len() - 1], holding(&ratios, centre));
    }
}
