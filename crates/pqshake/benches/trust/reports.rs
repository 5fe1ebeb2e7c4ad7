//! How well the gate of `compare` decides, and how long a large report takes.

use std::fmt::Write;
use std::time::Instant;

use pqshake_results::stats::median;
use serde_json::Value;

use crate::support::{Folder, PQSHAKE, Ran, number};

const PAIRS: usize = 20;

/// Hides BMI2 and ADX from OpenSSL on x86-64, which really slows its curves.
const SLOWER_CODE: (&str, &str) = ("OPENSSL_ia32cap", ":~0x80100");

pub fn gate() {
    println!("compare --fail-above 5%, {PAIRS} pairs of runs (target: 1 false alarm, and 20% is caught)");
    let cells = "run --kex X25519,X25519MLKEM768 --sig ECDSA-P256,ML-DSA-44 --precision 0.0001% --budget 5s";
    let (mut alarms, mut ratios) = ([0; 3], [Vec::new(), Vec::new(), Vec::new()]);
    for _ in 0..PAIRS {
        let folder = Folder::new();
        folder.results(&format!("{cells} --out before"));
        folder.results(&format!("{cells} --out same"));
        Ran::of(folder.command(PQSHAKE, &format!("{cells} --out slower")).envs([SLOWER_CODE])).exits(0);
        folder.copy_run("same", "stretched", |record| {
            for sample in record.get_mut("samples").and_then(Value::as_array_mut).into_iter().flatten() {
                for path in ["/handshake_ns", "/cpu_ns/client", "/cpu_ns/server"] {
                    *sample.pointer_mut(path).unwrap() = ((1.2 * number(sample, &path[1..])) as u64).into();
                }
            }
        });
        for (index, name) in ["same", "stretched", "slower"].into_iter().enumerate() {
            let ran = folder.pqshake(&format!("compare before {name} --fail-above 5% --format json"));
            alarms[index] += usize::from(ran.status == Some(1));
            ratios[index].push(number(&ran.results()[0], "changes/1/ratio"));
        }
    }
    for (index, what) in ["identical", "every time 20% longer", "without BMI2 and ADX"].into_iter().enumerate() {
        let ratio = median(ratios[index].iter().copied()).unwrap();
        println!("  {what}: {} alarms; the first cell's CPU time was {ratio:.3} times as long", alarms[index]);
    }
}

pub fn large() {
    println!("A report on 2,000 cells and a million samples (target: 10 s and 15 MB)");
    let kex = "X25519,X448,P-256,P-384,ML-KEM-512,ML-KEM-768,ML-KEM-1024,X25519MLKEM768,SecP256r1MLKEM768,Kyber-768";
    let sig = "ECDSA-P256,ECDSA-P384,Ed25519,Ed448,RSA-2048,ML-DSA-44,ML-DSA-65,ML-DSA-87,Falcon-512,Dilithium3";
    let others = "--response 0,1kB,4kB,16kB,64kB --handshake full,resumed --cipher aes128,aes256";
    let folder = Folder::new();
    folder.results(&format!("run --kex {kex} --sig {sig} {others} --samples 10 --out o"));

    // Each cell's ten samples come 50 times, in later rounds.
    let (text, mut all) = (folder.read("o/results.jsonl"), String::new());
    let records = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let (mut batches, others): (Vec<_>, Vec<_>) = records.partition(|record| record["kind"] == "samples");
    let rounds = batches.iter().map(|batch| number(batch, "round") as u64).max().unwrap() + 1;
    others.iter().for_each(|record| writeln!(all, "{record}").unwrap());
    for _ in 0..50 {
        for batch in &mut batches {
            writeln!(all, "{batch}").unwrap();
            batch["round"] = (number(batch, "round") as u64 + rounds).into();
        }
    }
    folder.write("o/results.jsonl", all);

    let start = Instant::now();
    folder.pqshake("report o").exits(0);
    let (seconds, results) = (start.elapsed().as_secs_f64(), folder.results("report o"));
    let samples: f64 = results.iter().map(|result| number(result, "samples")).sum();
    let megabytes = folder.read("o/report.html").len() as f64 / 1e6;
    println!("  {} cells, {samples} samples: {seconds:.1} s, {megabytes:.1} MB", results.len());
}
