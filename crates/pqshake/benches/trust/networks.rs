//! Handshakes on emulated paths, against published figures, against their predictions and against themselves.

use std::collections::BTreeMap;
use std::time::Instant;

use pqshake_analysis::stats::{quantile, sorted};

use crate::random_cells::{Agreement, compare, compare_all, draw};
use crate::support::{Folder, number, results};

/// Paquin, Stebila and Tamvada, "Benchmarking Post-Quantum Cryptography in TLS" (PQCrypto 2020):
/// the loss in percent, and p50, p75, p85 and p95 in milliseconds.
const PUBLISHED: [(u32, [f64; 4]); 3] =
    [(0, [63.7, 64.1, 64.2, 64.6]), (3, [63.7, 64.0, 64.3, 1069.0]), (10, [64.1, 340.0, 1072.0, 1312.0])];

pub fn published_loss_table() {
    println!("P-256 + ECDSA-P256 at 31.2 ms: p50, p75, p85 and p95 of 4,000 samples, and the published ones");
    for (loss, published) in PUBLISHED {
        let folder = Folder::new();
        let path = format!("--rtt 31.2ms --loss {loss}%");
        folder.results(&format!("run --kex P-256 --intermediates 0 {path} --samples 4000 --seed 1 --out o"));
        let run = pqshake_results::read(&folder.path("o")).unwrap();
        let ms = run.cells[0].samples().map(|sample| sample.handshake_ns.map_or(f64::INFINITY, |ns| ns as f64 / 1e6));
        let times = sorted(ms);
        let ours = [0.5, 0.75, 0.85, 0.95].map(|p| quantile(&times, p).unwrap());
        println!("  {loss:>2}%: {ours:.1?} and {published:.1?}");
    }
}

pub fn jitter() {
    println!("1,000 samples at 100 ms, without jitter and with 50 ms of it");
    println!("  (targets: medians within 3%, and a ratio within 1.5% of 1 where the round trips are equal)");
    for seed in 1..=3 {
        let cells = "--kex X25519MLKEM768 --sig ECDSA-P256,ML-DSA-44,ML-DSA-65 --rtt 100ms --jitter 0ms,50ms";
        let all = results(&format!("run {cells} --samples 1000 --seed {seed}"));
        let (steady, jittery) = all.split_at(all.len() / 2);
        let median = |result| number(result, "handshake_ms/median");
        for (without, with) in steady.iter().zip(jittery) {
            let (sig, round_trips) = (&with["sig"], &with["round_trips"]);
            let (before, after) = (median(without), median(with));
            print!("  seed {seed}, {sig}, {round_trips} round trips: {before:.1} and {after:.1} ms");
            print!(" ({:+.1}%)", 100.0 * (after / before - 1.0));
            if with["is_baseline"] == false {
                let (stated, of_medians) = (number(with, "vs_baseline/ratio"), after / median(&jittery[0]));
                let steady_ratio = before / median(&steady[0]);
                print!(", ratio {stated:.4}, of the medians {of_medians:.4}, without jitter {steady_ratio:.4}");
            }
            println!();
        }
    }
}

pub fn predictions() {
    println!("Predicted against counted round trips in 800 random lossless cells (target: none differs)");
    let cells = draw(2, 800, "1ms 5ms 10ms 20ms 40ms 50ms 80ms 100ms 150ms 250ms");
    let mut counts = BTreeMap::new();
    for (cell, agreement) in compare_all(&cells, |cell| compare(cell, 5)) {
        let transport = if cell.contains("--http 3") { "QUIC" } else { "TCP" };
        let cc = if cell.contains("bbr") { "BBR" } else { "CUBIC or Reno" };
        *counts.entry((transport, cc, agreement)).or_insert(0) += 1;
        if agreement == Agreement::Differs {
            println!("  differs: {cell}");
        }
    }
    for ((transport, cc, agreement), count) in counts {
        println!("  {transport}, {cc}, {agreement:?}: {count}");
    }
}

pub fn overlap() {
    println!("X25519MLKEM768 + ML-DSA-65 at 200 ms (target: 150 times faster, medians within 1%)");
    let [overlapped, sequential] = [(1000, ""), (100, "--sequential")].map(|(samples, flag)| {
        let start = Instant::now();
        let results =
            results(&format!("run --kex X25519MLKEM768 --sig ML-DSA-65 --rtt 200ms --samples {samples} {flag}"));
        let (seconds, median) = (start.elapsed().as_secs_f64(), number(&results[0], "handshake_ms/median"));
        println!("  {samples} samples {flag}: {seconds:.1} s, median {median:.2} ms");
        (seconds / f64::from(samples), median)
    });
    let (faster, apart) = (sequential.0 / overlapped.0, 100.0 * (overlapped.1 / sequential.1 - 1.0));
    println!("  {faster:.0} times faster for each sample, medians {apart:+.2}% apart");
}
