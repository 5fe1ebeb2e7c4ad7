//! What is measured in memory and on loopback.

use serde_json::Value;

use crate::support::{Folder, assert_says, number, numbers, results};

fn message_names(result: &Value, sender: &str) -> Vec<String> {
    let messages = result["messages"].as_array().unwrap().iter().filter(|message| message["sender"] == sender);
    let names = messages.map(|message| message["name"].as_str().unwrap().to_owned());
    names.filter(|name| name != "ChangeCipherSpec").collect()
}

/// The size of the part whose name starts so, in the first such message.
fn part_bytes(result: &Value, message: &str, part: &str) -> f64 {
    let message = result["messages"].as_array().unwrap().iter().find(|found| found["name"] == message).unwrap();
    let parts = message["parts"].as_array().unwrap();
    number(parts.iter().find(|found| found["name"].as_str().unwrap().starts_with(part)).unwrap(), "bytes")
}

fn listed(kind: &str) -> (Vec<Value>, String) {
    let entries: Vec<_> = results("list algorithms").into_iter().filter(|entry| entry["type"] == kind).collect();
    let names = entries.iter().map(|entry| entry["name"].as_str().unwrap()).collect::<Vec<_>>().join(",");
    (entries, names)
}

#[test]
fn every_key_exchange_completes_with_shares_of_the_listed_size() {
    let (entries, names) = listed("kex");
    let results = results(&format!("run --kex {names} --network memory --samples 1"));
    assert_eq!(results.len(), entries.len());
    for (entry, result) in entries.iter().zip(&results) {
        assert_eq!((&result["kex"], number(result, "samples")), (&entry["name"], 1.0), "{}", result["reason"]);
        assert_eq!(part_bytes(result, "ClientHello", "key share"), number(entry, "client_share_bytes"));
        assert_eq!(part_bytes(result, "ServerHello", "key share"), number(entry, "server_share_bytes"));
    }
}

#[test]
fn every_signature_completes_with_a_key_and_a_signature_of_the_listed_size() {
    let (entries, names) = listed("sig");
    let chain = "--intermediates 0 --root-sig Ed25519";
    let results =
        results(&format!("run --kex X25519 --sig {names} {chain} --network memory --samples 1 --timeout 5min"));
    assert_eq!(results.len(), entries.len());
    for (entry, result) in entries.iter().zip(&results) {
        assert_eq!((&result["sig"], number(result, "samples")), (&entry["name"], 1.0), "{}", result["reason"]);
        assert_eq!(part_bytes(result, "Certificate", "leaf: key"), number(entry, "public_key_bytes"), "{entry}");
        assert_eq!(part_bytes(result, "CertificateVerify", "signature"), number(entry, "signature_bytes"), "{entry}");
    }
}

#[test]
fn byte_differences_between_key_exchanges_are_the_published_ones() {
    for sig in ["Ed25519", "ML-DSA-44"] {
        let results = results(&format!("run --kex X25519,ML-KEM-768,X25519MLKEM768,P-256 --sig {sig} --samples 2"));
        assert_eq!(numbers(&results, "vs_baseline/bytes_difference/client"), [0.0, 1152.0, 1184.0, 33.0]);
        assert_eq!(numbers(&results, "vs_baseline/bytes_difference/server"), [0.0, 1056.0, 1088.0, 33.0]);
    }
}

/// The totals are from the post-quantum appendix of wolfSSL's manual.
#[test]
fn byte_differences_between_post_quantum_groups_are_those_that_wolfssl_published() {
    let alone = [6633, 7337, 8201, 6633, 7337, 8201, 6463, 6925, 7525, 7341, 6473, 7145, 7849];
    let hybrid = [6763, 7531, 8467, 6763, 7531, 8467, 6593, 7119, 7791, 7535, 6603, 7339, 8115];
    let families = [("KYBER", "135"), ("KYBER90S", "135"), ("NTRU_HPS", "135"), ("NTRU_HRSS", "3"), ("SABER", "135")];
    let kems = families.into_iter().flat_map(|(family, levels)| levels.chars().map(move |level| (family, level)));
    let name = |(family, level)| format!("{family}_LEVEL{level}");
    let curve = |level| {
        if level == '1' {
            "P256"
        } else if level == '3' {
            "P384"
        } else {
            "P521"
        }
    };
    let names = kems.clone().map(name).chain(kems.map(|kem| format!("{}_{}", curve(kem.1), name(kem))));
    let results = results(&format!("run --kex {} --sig RSA-2048 --samples 1", names.collect::<Vec<_>>().join(",")));
    let more =
        |result| ["client", "server"].map(|side| number(result, &format!("vs_baseline/bytes_difference/{side}")));
    let totals = results.iter().map(|result| 6633 + more(result).iter().sum::<f64>() as i32);
    assert_eq!(totals.collect::<Vec<_>>(), [alone, hybrid].concat());
}

#[test]
fn the_messages_add_up_to_the_bytes_that_crossed_the_socket() {
    let folder = Folder::new();
    let results =
        folder.results("run --sig ML-DSA-44 --handshake full,resumed,retry --mutual=no,yes --samples 2 --out o");
    let run = pqshake_results::read(&folder.path("o")).unwrap();
    assert_eq!(results.len(), 6);
    for (result, cell) in results.iter().zip(&run.cells) {
        let counted = cell.samples().next().unwrap().bytes;
        assert_eq!(result["bytes"], serde_json::json!(counted), "{} {}", result["handshake"], result["mutual"]);
    }
}

#[test]
fn each_kind_of_handshake_sends_its_own_messages() {
    let results = results("run --kex X25519MLKEM768 --handshake full,resumed,retry --mutual=no,yes --samples 3");
    assert_eq!(numbers(&results, "samples"), [3.0; 6]);
    assert_eq!(numbers(&results, "round_trips"), [2.0, 2.0, 2.0, 2.0, 3.0, 3.0]);
    let sent = |cell: usize, sender| message_names(&results[cell], sender).join(" ");
    assert_eq!(sent(0, "server"), "ServerHello EncryptedExtensions Certificate CertificateVerify Finished");
    assert_eq!(sent(1, "client"), "ClientHello Certificate CertificateVerify Finished");
    assert_eq!(sent(2, "server"), "ServerHello EncryptedExtensions Finished");
    assert_eq!(sent(4, "client"), "ClientHello ClientHello Finished");
    assert!(sent(4, "server").starts_with("HelloRetryRequest ServerHello"));
}

#[test]
fn a_browsers_offer_costs_the_hybrid_share_whatever_the_server_picks() {
    let results = results("run --kex X25519,X25519MLKEM768,P-256 --offer browser --samples 2");
    assert_eq!(numbers(&results, "round_trips"), [2.0, 2.0, 3.0]);
    assert_eq!(number(&results[0], "bytes/client"), number(&results[1], "bytes/client"));
    assert_says(&results[2]["warnings"], "HelloRetryRequest");
}

#[test]
fn bodies_of_any_size_arrive_under_each_cipher_suite() {
    let mut all =
        results("run --kex X25519 --cipher aes128,aes256,chacha20 --response 100KiB --upload 1kB --samples 1");
    all.extend(results("run --kex X25519 --network memory,loopback --response 100MB --samples 1"));
    assert_eq!(all.len(), 5);
    for result in all {
        for (side, body) in [("server", "response_bytes"), ("client", "upload_bytes")] {
            let sent = number(&result, &format!("connection_bytes/{side}")) - number(&result, &format!("bytes/{side}"));
            let body = number(&result, body);
            assert!((body..body * 1.01 + 500.0).contains(&sent), "{sent} B for a body of {body} B");
        }
        let times = ["handshake_ms", "first_byte_ms", "last_byte_ms"].map(|time| number(&result[time], "median"));
        assert!(times.is_sorted() && number(&result, "transfer_bytes_per_s") > 0.0, "{times:?}");
    }
}

#[test]
fn the_rate_divides_by_wall_time() {
    for result in results("run --kex X25519 --sig RSA-2048,ECDSA-P256 --samples 20") {
        let (rate, mean_ms) = (number(&result, "handshakes_per_s"), number(&result, "handshake_ms/mean"));
        assert!((rate * mean_ms / 1e3 - 1.0).abs() < 1e-9, "{rate} a second, at {mean_ms} ms each");
    }
}

#[test]
fn cpu_time_goes_to_the_side_that_spent_it() {
    let result = &results("run --kex X25519 --sig SLH-DSA-SHA2-128f --intermediates 0 --samples 5")[0];
    assert!(number(result, "cpu_us/server") > 2.0 * number(result, "cpu_us/client"), "{}", result["cpu_us"]);
}

#[test]
fn a_chain_past_openssls_limit_is_measured_and_the_limit_is_named() {
    let result = &results("run --sig SLH-DSA-SHA2-256f --intermediates 2 --samples 1")[0];
    assert_eq!(result["status"], "ok");
    assert_says(&result["warnings"], "the Certificate message of 15");
    assert_says(&result["warnings"], "passes OpenSSL's default limit of 102,400 B");
}

#[test]
fn a_cell_that_cannot_exist_is_unsupported_and_the_others_go_on() {
    let results = results("run --kex X25519,P-256 --offer browser --handshake retry --samples 2");
    assert_eq!([&results[0]["status"], &results[1]["status"]], ["unsupported", "ok"]);
    assert_says(&results[0]["reason"], "no server sends a HelloRetryRequest");
}

#[test]
fn a_cell_that_misses_its_precision_says_so() {
    let results = results("run --kex X25519,P-256 --precision 0.0001% --budget 500ms");
    assert_says(&results[1]["warnings"], "missed its precision");
}

#[test]
fn cells_take_turns_in_an_order_that_the_seed_fixes() {
    let order = |seed: u32| {
        let folder = Folder::new();
        folder.results(&format!("run --kex X25519,P-256,X448 --samples 20 --repeat 2 --seed {seed} --out o"));
        let lines = folder.read("o/results.jsonl");
        let records = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let batches = records.filter(|record| record["kind"] == "samples");
        batches.map(|batch| ["round", "repeat", "cell"].map(|field| batch[field].as_u64().unwrap())).collect::<Vec<_>>()
    };
    let batches = order(1);
    for (round, turns) in (0..).zip(batches.chunks(3)) {
        let mut turns = turns.to_vec();
        turns.sort_unstable();
        assert_eq!(turns, [0, 1, 2].map(|cell| [round, round / 10, cell]));
    }
    assert_eq!((batches.len(), &batches), (60, &order(1)));
    assert_ne!(batches, order(2));
}
