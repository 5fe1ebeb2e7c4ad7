//! How overheads fall with reuse, in the report and in advice.

use serde_json::Value;

use crate::support::{Folder, assert_says, number, rows};

/// Gives every sample the time of its round trips at 100 ms, so that the figures are exact.
fn idealise(folder: &Folder) {
    let cells = folder.results("report run");
    folder.copy_run("run", "ideal", |record| {
        let Some(cell) = record["cell"].as_u64().filter(|_| record["kind"] == "samples").map(|at| &cells[at as usize])
        else {
            return;
        };
        let handshake = if cell["sig"] == "ML-DSA-65" && cell["handshake"] == "full" { 3.0 } else { 2.0 };
        for sample in record["samples"].as_array_mut().unwrap() {
            sample["last_byte_ns"] = Value::from(((handshake + number(cell, "requests")) * 1e8) as u64);
        }
    });
}

#[test]
fn the_overhead_falls_with_requests_and_resumption_and_advice_says_where_it_meets_the_limit() {
    let folder = Folder::new();
    let sweep = "--requests 1,8,38 --response 0B,1kB --handshake full,resumed";
    folder.results(&format!("run --sig ML-DSA-65 --baseline X25519+ECDSA-P256 {sweep} --samples 6 --out run"));
    idealise(&folder);

    let page = folder.pqshake("report ideal --details").out;
    for words in [
        "+33% (33 to 33) +10% (10 to 10) +2.5% (2.5 to 2.5)",
        "by response size",
        "Predicted time added",
        "+33% (33 to 33) +17% (17 to 17) +3.3% (3.3 to 3.3)",
    ] {
        assert_says(&page, words);
    }
    let html = folder.read("ideal/report.html");
    assert!(
        ["requests", "response-bytes", "resumed-percent"]
            .iter()
            .all(|lever| html.contains(&format!("id=\"overhead-by-{lever}-1\"")))
    );

    let from = |policy: &str, lever: &str| {
        let advice = folder.results(&format!("advise ideal {policy}")).remove(1);
        let own = advice["break_even"].as_array().unwrap().iter().find(|one| one["lever"] == lever).cloned();
        rows(&[own.unwrap()], &["from", "predicted"]).remove(0)
    };
    folder.write("lax.toml", "max-overhead = '12%'");
    folder.write("strict.toml", "max-overhead = '1%'");
    assert_eq!(
        ["", "--policy lax.toml", "--policy strict.toml"].map(|policy| from(policy, "requests")),
        ["38.0 false", "8.0 false", "null false"]
    );
    assert_eq!(from("--policy lax.toml", "resumed_percent"), "65.0 true");
    assert_says(folder.pqshake("advise ideal").out, "from +33% with 1 request to within 5%, at +2.5% with 38 requests");
}

#[test]
fn without_a_sweep_advice_gives_the_command_that_makes_one() {
    let folder = Folder::new();
    folder.results("run --sig ML-DSA-65 --baseline X25519+ECDSA-P256 --samples 6 --out run");
    idealise(&folder);
    let advice = folder.results("advise ideal").remove(1);
    let command = advice["break_even"][0]["sentence"].as_str().unwrap().split('`').nth(1).unwrap();
    let planned = folder.results(&format!("{} --dry-run", command.strip_prefix("pqshake ").unwrap()));
    assert_eq!(planned.len(), 2 * 4 * 2);
}
