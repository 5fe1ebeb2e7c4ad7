//! A program written against the released Rust API. It uses every item of that API, and nothing else of pqshake.

use std::path::{Path, PathBuf};

use pqshake::{CellResult, Error, Estimate, Results};

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/format-1/stored").join(name)
}

fn can_be_shared<T: Clone + std::fmt::Debug + Send + Sync + 'static>(value: &T) -> T {
    value.clone()
}

#[test]
fn a_program_reads_every_field_of_a_stored_run() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let results: Results = can_be_shared(&pqshake::read(stored("run"))?);
    let cells: Vec<CellResult> = results.cells();
    assert!(can_be_shared(&cells[1]) == cells[1] && cells[0] != cells[1]);

    let CellResult {
        kex, sig, network, status, reason, samples, failures, handshake_ms, vs_baseline, warnings, ..
    } = cells[1].clone();
    let words: (String, String, String, &'static str, Option<String>) = (kex, sig, network, status, reason);
    assert_eq!(words, ("X25519MLKEM768".into(), "ECDSA-P256".into(), "loopback".into(), "ok", None));
    assert_eq!([samples, failures], [12u64, 0]);

    let json: String = results.to_json();
    let json: serde_json::Value = serde_json::from_str(&json)?;
    let printed = &json["results"][1];
    let [median, ratio]: [Estimate; 2] = [handshake_ms, vs_baseline].map(Option::unwrap);
    assert!(median == can_be_shared(&median) && median != ratio);
    for (Estimate { value, ci, .. }, field, name) in
        [(median, "handshake_ms", "median"), (ratio, "vs_baseline", "ratio")]
    {
        let (value, ci): (f64, Option<[f64; 2]>) = (value, ci);
        assert_eq!(serde_json::json!([value, ci]), serde_json::json!([printed[field][name], printed[field]["ci"]]));
    }
    let warnings: Vec<String> = warnings;
    assert_eq!(printed["warnings"], serde_json::json!(warnings));
    Ok(())
}

#[test]
fn a_failed_cell_has_its_reason_and_other_commands_have_no_cells() -> Result<(), Error> {
    let failed = pqshake::read(stored("target"))?.cells().remove(1);
    assert_eq!((failed.status, failed.handshake_ms), ("failed", None));
    assert!(failed.reason.is_some_and(|reason| reason.contains("shares no key exchange")));

    let memory = pqshake::read(stored("memory").to_str().unwrap())?;
    assert!(memory.cells().is_empty() && memory.to_json().contains("heap_peak_bytes"));
    Ok(())
}

#[test]
fn an_error_names_the_file() {
    let error: Error = pqshake::read(stored("absent")).unwrap_err();
    assert!(error.to_string().contains("absent/results.jsonl"), "{error:?}");
}
