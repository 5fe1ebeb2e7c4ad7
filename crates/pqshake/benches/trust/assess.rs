//! The figures behind `assess`: its time and precision, audiences against single paths, and its model against Chromium.

use std::time::Instant;

use crate::har;
use crate::support::{Folder, number};

pub fn time_and_precision() {
    println!("`pqshake assess` (targets: under 60 s, and each added time at p75 within ±10% or ±2 ms)");
    for seed in 1..=5 {
        let start = Instant::now();
        let options = Folder::new().results(&format!("assess --seed {seed}"));
        print!("  seed {seed}, {:.0} s:", start.elapsed().as_secs_f64());
        for option in &options[1..] {
            let [value, low, high] =
                ["value", "ci/0", "ci/1"].map(|field| number(option, &format!("added_ms/p75/{field}")));
            let within = (high - value).max(value - low);
            print!(" {value:.1} ±{within:.1}{}", if within > 2.0_f64.max(0.1 * value) { " (MISSED)" } else { "" });
        }
        println!();
    }
}

pub fn audiences() {
    println!("p25, median, p75 and p95 in ms of ML-DSA-65, on two paths alone and as audiences (60% near, 40% far)");
    let folder = Folder::new();
    folder.write("near.csv", "rtt_ms,bandwidth_mbps\n30,20\n");
    folder.write("both.csv", "rtt_ms,bandwidth_mbps,weight\n30,20,60\n200,2,40\n");
    for path in
        ["--rtt 30ms --bandwidth 20Mbit", "--rtt 200ms --bandwidth 2Mbit", "--audience near.csv", "--audience both.csv"]
    {
        let result = &folder.results(&format!("run --kex X25519MLKEM768 --sig ML-DSA-65 {path} --samples 300"))[0];
        println!(
            "  {path}: {:.1?}",
            ["p25", "median", "p75", "p95"].map(|p| number(result, &format!("handshake_ms/{p}")))
        );
    }
}

pub fn against_chromium() {
    let folder = Folder::new();
    let cells = "--like web --kex X25519MLKEM768 --offer chrome --client-stack openssl,chromium --rtt 50ms,150ms";
    println!("`--offer chrome` and Chromium (targets: the same round trips, and median handshakes within 10%)");
    let results = folder.results(&format!("run {cells} --sig ECDSA-P256,ML-DSA-44,ML-DSA-65 --samples 30"));
    for (imitated, real) in results.chunks(6).flat_map(|on_a_path| on_a_path.iter().zip(&on_a_path[3..])) {
        let [ours, theirs] = [imitated, real].map(|result| number(result, "handshake_ms/median"));
        print!(
            "  {} ms, {}: {} and {} round trips",
            real["network"]["rtt_ms"], real["sig"], imitated["round_trips"], real["round_trips"]
        );
        println!(", {ours:.1} and {theirs:.1} ms ({:+.1}%)", 100.0 * (ours / theirs - 1.0));
    }

    println!("The time that ML-DSA adds to a page of five origins, replayed and in Chromium (target: within 20%)");
    folder.write("shop.har", har::page().to_string());
    let sigs = "--sig ECDSA-P256,ML-DSA-44,ML-DSA-65 --bandwidth 20Mbit";
    let results = folder.results(&format!("run {cells} {sigs} --page shop.har --samples 12"));
    for (replayed, real) in results.chunks(6).flat_map(|on_a_path| on_a_path[1..].iter().zip(&on_a_path[4..])) {
        let both = |path| [replayed, real].map(|result| number(result, path));
        let ([ours, theirs], loads) = (both("vs_baseline/last_byte_difference_ms"), both("last_byte_ms/median"));
        print!("  {} ms, {}: {ours:.0} and {theirs:.0} ms", real["network"]["rtt_ms"], real["sig"]);
        println!(" ({:+.1}%), of loads that take {loads:.0?} ms", 100.0 * (ours / theirs - 1.0));
    }
}
