//! Random cells on lossless paths, and how their predicted round trips compare with the counted ones.

use std::sync::Mutex;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{Folder, every_stack};

/// Most of a cell's time is spent waiting for its path.
const PARALLEL_RUNS: usize = 6;

/// A flag with its values. One that is listed twice is drawn twice as often, and `-` leaves the flag out.
type Axis = (&'static str, &'static str);

const COMMON: &[Axis] = &[
    (
        "--kex",
        "X25519 P-256 X25519MLKEM768 X25519MLKEM768 ML-KEM-512 ML-KEM-1024 SecP384r1MLKEM1024 NTRU-HRSS-701 HQC-128 \
         HQC-192 HQC-256 FrodoKEM-640-AES FrodoKEM-976-AES FrodoKEM-1344-AES",
    ),
    (
        "--sig",
        "ECDSA-P256 Ed25519 RSA-2048 ML-DSA-44 ML-DSA-44 ML-DSA-65 ML-DSA-65 ML-DSA-87 Falcon-512 Falcon-1024 \
         SLH-DSA-SHA2-128f",
    ),
    ("--intermediates", "0 1 1 1 2 3 5"),
    ("--root-sig", "- - - - ECDSA-P384 ML-DSA-87"),
    ("--scts", "0 0 1 2 3"),
    ("--handshake", "full full full full resumed retry retry early"),
    ("--client-sig", "- - - - - - ECDSA-P256 ML-DSA-65"),
    ("--offer", "single single browser"),
    ("--cipher", "aes128 aes256 chacha20"),
    ("--upload", "- - - - 1kB 30kB"),
    ("--response", "- - - - 1kB 30kB"),
    ("--jitter", "- - - - 1ms"),
    ("--bandwidth", "- - - - - - 1Mbit 5Mbit 20Mbit 100Mbit"),
    ("--initcwnd", "2 3 4 6 10 10 10 10 10 14 20 32 60 100"),
    ("--cc", "cubic cubic cubic cubic reno reno bbr"),
];
const TCP: &[Axis] = &[("--http", "1.1 2"), ("--mtu", "576 1280 1500 1500 1500 4000 9000")];
const QUIC: &[Axis] = &[("--http", "3"), ("--validation", "none none token retry"), ("--mtu", "1280 1500 9000")];

/// The flags of `count` cells, on TCP and on QUIC in turn.
pub fn draw(seed: u64, count: usize, rtts: &'static str) -> Vec<String> {
    let (mut random, stacks) = (ChaCha8Rng::seed_from_u64(seed), every_stack().replace(',', " "));
    let mut cell = |index: usize| {
        let mut axes: Vec<(&str, &str)> = [COMMON, [TCP, QUIC][index % 2], &[("--rtt", rtts)]].concat();
        if index.is_multiple_of(2) && random.random_bool(0.7) {
            axes.extend([("--client-stack", stacks.as_str()), ("--server-stack", stacks.as_str())]);
        }
        let mut flags = Vec::new();
        for (flag, values) in axes {
            let value = *Vec::from_iter(values.split_whitespace()).choose(&mut random).unwrap();
            if value != "-" {
                flags.push(format!("{flag} {value}"));
            }
        }
        flags.join(" ")
    };
    (0..count).map(&mut cell).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    /// The stacks cannot do the cell, or a queue of its path overflowed.
    NotCompared,
    Equal,
    /// The result gives a range, with a warning, and the count lies within it.
    InStatedRange,
    Differs,
}

pub fn compare(cell: &str, samples: u32) -> Agreement {
    let ran = Folder::new().pqshake(&format!("run {cell} --samples {samples} --seed 1 --format json"));
    let result = &ran.results()[0];
    if result["status"] == "unsupported" || result["lost_packets_percent"].as_f64().is_some_and(|lost| lost > 0.0) {
        return Agreement::NotCompared;
    }
    let counted = result["round_trips"].as_u64().unwrap_or_else(|| panic!("{cell}: {result:#}"));
    let predicted = |field: &str| result["predicted"][field].as_u64();
    let is_warned = result["warnings"].to_string().contains("predicted round trips and bytes to spare are not exact");
    match (predicted("min_round_trips"), predicted("max_round_trips")) {
        (None, _) if predicted("round_trips") == Some(counted) => Agreement::Equal,
        (Some(min), max) if is_warned && (min..=max.unwrap_or(u64::MAX)).contains(&counted) => Agreement::InStatedRange,
        _ => Agreement::Differs,
    }
}

/// In no particular order.
pub fn compare_all(cells: &[String], compare: impl Fn(&str) -> Agreement + Sync) -> Vec<(&str, Agreement)> {
    let (waiting, compared) = (Mutex::new(cells.iter()), Mutex::new(Vec::new()));
    let next = || waiting.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..PARALLEL_RUNS {
            scope.spawn(|| {
                while let Some(cell) = next() {
                    let agreement = compare(cell);
                    compared.lock().unwrap().push((cell.as_str(), agreement));
                }
            });
        }
    });
    compared.into_inner().unwrap()
}
