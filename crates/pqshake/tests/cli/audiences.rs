//! `--audience` and `--resumed` in `run`: what each connection draws.

use pqshake_results::Sample;

use crate::servers::Server;
use crate::support::{Folder, assert_says, number, numbers, rows};

const CELLS: &str = "--kex X25519MLKEM768 --sig ECDSA-P256,ML-DSA-65";

/// One property of each sample of each cell of the run in `o`.
fn each_sample<T>(folder: &Folder, property: fn(&Sample) -> T) -> Vec<Vec<T>> {
    let run = pqshake_results::read(&folder.path("o")).unwrap();
    run.cells.iter().map(|data| data.samples().map(property).collect()).collect()
}

#[test]
fn an_audience_of_one_row_gives_the_figures_of_that_path() {
    let folder = Folder::new();
    folder.write("one.csv", "rtt_ms,bandwidth_mbps\n60,2\n");
    let [drawn, named] = ["--audience one.csv", "--rtt 60ms --bandwidth 2Mbit"]
        .map(|path| folder.results(&format!("run {CELLS} {path} --samples 5")));
    let figures = ["round_trips", "network/rtt_ms", "network/down_bit_per_s", "predicted/round_trips"];
    assert_eq!(rows(&drawn, &figures), rows(&named, &figures));
    assert_eq!(rows(&drawn, &["audience", "round_trips"]), ["one.csv 2", "one.csv 3"]);
    // The bytes take 63 ms at this bandwidth, of which some pass while the client waits for its third round trip.
    assert!(number(&drawn[1], "handshake_ms/min") > 2.0 * 60.0 + 63.0);
}

#[test]
fn an_audience_of_two_rows_gives_the_percentiles_of_their_weighted_mix_and_every_cell_meets_the_same_draws() {
    let folder = Folder::new();
    folder.write("two.csv", "Visitors by region\r\n\r\nRegion;RTT (ms);Share\r\nnear;10,0;65\r\nfar;500,0;35\r\n");
    let results = folder.results(&format!("run {CELLS} --audience two.csv --samples 60 --out o"));
    let drawn = each_sample(&folder, |sample| sample.path.as_ref().unwrap().rtt_ms.unwrap());
    assert_eq!(drawn[0], drawn[1]);
    assert!(drawn[0].iter().filter(|&&rtt_ms| rtt_ms == 10.0).count().abs_diff(39) <= 2, "{drawn:?}");
    for (result, round_trips) in results.iter().zip([2.0, 3.0]) {
        assert!((10.0 * round_trips..500.0 * round_trips).contains(&number(result, "handshake_ms/median")));
        assert!(number(result, "handshake_ms/p75") >= 500.0 * round_trips);
    }
    let again = folder.results("run o/study.toml --dry-run");
    assert_eq!(rows(&again, &["audience"]), ["two.csv"; 2]);
}

#[test]
fn a_million_rows_are_read_and_a_bad_row_is_named_by_its_line() {
    let folder = Folder::new();
    let rows: String = (0..1_000_000).map(|row| format!("{}\n", 10.0 + f64::from(row) / 10_000.0)).collect();
    folder.write("large.csv", format!("rtt_ms\n{rows}"));
    let median = number(&folder.results("run --kex X25519 --audience large.csv --samples 1")[0], "network/rtt_ms");
    assert!((median - 60.0).abs() < 0.1, "{median}");
    folder.write("bad.csv", "rtt_ms\n20\n\nslow\n");
    assert_says(
        folder.refusal("assess --audience bad.csv"),
        "bad.csv: line 4: the round-trip time \"slow\" is not a number",
    );
}

#[test]
fn resumed_mixes_full_and_resumed_handshakes_alike_in_every_cell() {
    let folder = Folder::new();
    let mixed =
        folder.results(&format!("run {CELLS} --network memory,loopback,datacenter --resumed 60% --samples 50 --out o"));
    let resumed = each_sample(&folder, |sample| (sample.resumed, sample.bytes.server < 2000));
    assert!(resumed.iter().all(|of_cell| *of_cell == resumed[0]));
    assert!(resumed[0].iter().all(|(resumed, has_no_chain)| resumed == has_no_chain));
    assert!(numbers(&mixed, "resumed_handshakes").iter().all(|count| (count - 30.0).abs() <= 2.0));

    let each_kind = folder.results("run --kex X25519MLKEM768 --sig ML-DSA-65 --handshake full,resumed --samples 1");
    let [full, resumed] = numbers(&each_kind, "bytes/server")[..] else { panic!() };
    assert_eq!(number(&mixed[1], "bytes/server"), (0.4 * full + 0.6 * resumed).round());
}

#[test]
fn a_target_resumes_its_share_too() {
    let server = Server::builtin("");
    let results =
        server.folder.results(&format!("run --target {} --kex X25519 --resumed 50% --samples 20", server.trusted()));
    assert!((9.0..=11.0).contains(&number(&results[0], "resumed_handshakes")), "{:#}", results[0]);
}
