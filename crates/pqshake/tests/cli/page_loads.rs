//! `--page`: the replay of a HAR file.

use crate::har::{PAGE_BYTES, SECRET, page};
use crate::support::{Folder, assert_says, number, numbers, rows};

#[test]
fn a_page_is_loaded_in_its_order_on_a_connection_for_each_origin_and_nothing_of_its_visitor_is_stored() {
    let folder = Folder::new();
    folder.write("shop.har", page().to_string());
    let cells = "--kex X25519MLKEM768 --sig ECDSA-P256,ML-DSA-65 --transport tcp,quic";
    let results = folder.results(&format!("run {cells} --page shop.har --rtt 40ms --samples 2 --out o"));
    assert_eq!(
        rows(&results, &["page", "http", "samples"]),
        ["shop.har 2 2", "shop.har 2 2", "shop.har 3 2", "shop.har 3 2"]
    );
    for result in &results {
        // Three connections follow each other, each with its handshake and a request.
        let round_trips = 3.0 * (number(result, "round_trips") + 1.0);
        assert!(number(result, "last_byte_ms/min") >= 40.0 * round_trips, "{result:#}");
        let beyond_bodies = number(result, "connection_bytes/server") - PAGE_BYTES as f64;
        assert!(beyond_bodies >= 5.0 * number(result, "bytes/server") - 20.0, "{result:#}");
    }
    let [classical, ml_dsa] = [0, 1].map(|index| &results[index..=index]);
    let added = |path| numbers(ml_dsa, path)[0] - numbers(classical, path)[0];
    assert_eq!((added("connection_bytes/server") / added("bytes/server")).round(), 5.0);
    for file in ["results.jsonl", "study.toml", "report.html"] {
        let stored = folder.read(&format!("o/{file}"));
        assert!(!stored.contains(SECRET) && !stored.contains("shop.test"), "{file}");
    }
}

#[test]
fn a_connection_that_fails_ends_its_page_load_as_one_failure() {
    let folder = Folder::new();
    folder.write("shop.har", page().to_string());
    let ran = folder.pqshake("run --kex X25519 --page shop.har --loss 100% --timeout 200ms --samples 2 --format json");
    assert_eq!(rows(&ran.exits(1).results(), &["samples", "failures", "last_byte_ms"]), ["0 2 null"]);
}

#[test]
fn a_har_of_100_mb_is_read_and_one_past_the_limit_is_refused() {
    let (folder, mut large) = (Folder::new(), page());
    large["log"]["entries"][0]["response"]["content"]["text"] = "x".repeat(100_000_000).into();
    folder.write("large.har", large.to_string());
    let results = folder.results("run --kex X25519 --page large.har --network loopback --samples 1");
    assert!(number(&results[0], "connection_bytes/server") > PAGE_BYTES as f64);

    std::fs::File::create(folder.path("huge.har")).unwrap().set_len(257 << 20).unwrap();
    assert_says(folder.refusal("run --page huge.har"), "huge.har is larger than the limit of 256 MiB");
    folder.write("cut.har", &page().to_string()[..300]);
    assert_says(folder.refusal("assess --page cut.har"), "--page: cut.har: it is no HAR file");
}
