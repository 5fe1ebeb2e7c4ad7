//! `--client-stack chromium` and `firefox`: a real browser as the client on an emulated path.

use crate::har::{PAGE_BYTES, page};
use crate::outside;
use crate::support::{Folder, assert_says, number, rows};

const CELLS: &str = "--like web --kex X25519MLKEM768 --rtt 100ms --samples 3 --timeout 2min";

#[test]
fn chromium_takes_the_round_trips_and_the_bytes_of_its_imitation() {
    let (Some(_), folder) = (outside::program("chromium"), Folder::new()) else { return };
    let sigs = "--sig ECDSA-P256,ML-DSA-44,ML-DSA-65";
    let results = folder.results(&format!("run {CELLS} {sigs} --offer chrome --client-stack openssl,chromium"));
    let (imitated, real) = results.split_at(3);
    assert_eq!(
        rows(real, &["client_stack", "round_trips", "cpu_us/client"]),
        ["chromium 2 null", "chromium 3 null", "chromium 3 null"]
    );
    for (imitated, real) in imitated.iter().zip(real) {
        assert_eq!(imitated["round_trips"], real["round_trips"]);
        assert!((number(imitated, "bytes/server") - number(real, "bytes/server")).abs() <= 8.0);
        assert!(number(real, "handshake_ms/min") >= 100.0 * number(real, "round_trips"));
        assert!(number(real, "first_byte_ms/min") >= 99.0 * (number(real, "round_trips") + 1.0));
        assert_says(&real["assumptions"], "the client is Chromium");
    }
}

#[test]
fn chromium_loads_a_page_from_all_its_origins() {
    let (Some(_), folder) = (outside::program("chromium"), Folder::new()) else { return };
    folder.write("shop.har", page().to_string());
    let result = &folder.results(&format!("run {CELLS} --sig ML-DSA-44 --client-stack chromium --page shop.har"))[0];
    assert!(number(result, "connection_bytes/server") >= PAGE_BYTES as f64 + 5.0 * number(result, "bytes/server"));
    assert!(number(result, "last_byte_ms/min") >= 3.0 * 4.0 * 100.0);
}

#[test]
fn firefox_connects_with_ecdsa_and_a_signature_that_it_lacks_is_unsupported() {
    let (Some(_), folder) = (outside::program("firefox-esr"), Folder::new()) else { return };
    let results = folder.results(&format!("run {CELLS} --sig ECDSA-P256,ML-DSA-44 --client-stack firefox --http 2"));
    assert_eq!(rows(&results, &["offer", "status", "round_trips"]), ["firefox ok 2", "firefox unsupported null"]);
    assert_says(&results[1]["reason"], "firefox does not complete this handshake");
}
