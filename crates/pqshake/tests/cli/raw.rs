//! `report --raw`, read back as R or pandas would read it.

use std::collections::{HashMap, HashSet};
use std::fs;

use serde_json::{Value, json};

use crate::released::fixtures;
use crate::servers::{Server, reset};
use crate::support::{Folder, assert_says, number};

type Row = HashMap<String, String>;

fn parsed(text: &str) -> Vec<Row> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

/// Each result of a report, with its rows in the raw CSV.
fn joined(folder: &Folder, runs: &str) -> Vec<(Value, Vec<Row>)> {
    let results = folder.results(&format!("report {runs} --raw raw.csv"));
    let mut all: Vec<_> = results.into_iter().map(|result| (result, Vec::new())).collect();
    for row in parsed(&folder.read("raw.csv")) {
        all[row["result"].parse::<usize>().unwrap()].1.push(row);
    }
    all
}

fn count(row: &Row) -> usize {
    row["count"].parse().unwrap()
}

/// The values of a column in rising order, each as often as its row counts. A blank is the slowest.
fn values<'a>(rows: impl IntoIterator<Item = &'a Row>, column: &str) -> Vec<f64> {
    let repeated = |row: &Row| vec![row[column].parse().unwrap_or(f64::INFINITY); count(row)];
    let mut values: Vec<f64> = rows.into_iter().flat_map(repeated).collect();
    values.sort_by(f64::total_cmp);
    values
}

fn median<'a>(rows: impl IntoIterator<Item = &'a Row>, column: &str) -> f64 {
    let values = values(rows, column);
    (values[values.len() / 2] + values[(values.len() - 1) / 2]) / 2.0
}

#[track_caller]
fn assert_is(found: f64, result: &Value, path: &str) {
    let expected = number(result, path);
    assert!((found - expected).abs() <= 1e-12 * expected, "{path} is {expected}, and the rows give {found}");
}

/// Checks that the rows of a result give its counts and its medians.
fn assert_rows_give(result: &Value, rows: &[Row]) {
    let with = |column: &'static str, value: &'static str| rows.iter().filter(move |row| row[column] == value);
    match result["command"].as_str().unwrap() {
        "advise" => assert!(rows.is_empty()),
        _ if result["samples"] == 0 && result["failures"].as_u64().unwrap_or(0) == 0 => assert!(rows.is_empty()),
        "run" => {
            for time in ["handshake_ms", "server_handshake_ms", "first_byte_ms", "last_byte_ms"] {
                if !result[time].is_null() {
                    assert_is(median(rows, time), result, &format!("{time}/median"));
                }
            }
            let cpu = values(with("failure_cause", ""), "cpu_us_client");
            assert_is(cpu.iter().sum::<f64>() / cpu.len() as f64, result, "cpu_us/client");
            assert_eq!(rows[0]["cpu_us_server"].is_empty(), result["cpu_us"]["server"].is_null());
            if result["network"]["emulated"] == true {
                let packets = values(with("failure_cause", ""), "packets_server");
                assert_is(packets[(packets.len() - 1) / 2], result, "packets/server");
                assert_is(median(with("failure_cause", ""), "link_late_ms"), result, "link_late_ms");
            }
            if result["window"]["extrapolated"] != false {
                assert_is(cpu.len() as f64, result, "samples");
                assert_is((rows.len() - cpu.len()) as f64, result, "failures");
            }
        }
        "primitives" => {
            assert_is(rows.len() as f64, result, "samples");
            assert_is(1e3 * median(rows, "time_ms"), result, "time_us/median");
        }
        "timing" => {
            assert_is(1e3 * median(with("fixed_input", "true"), "time_ms"), result, "fixed_median_us");
            assert_is(1e3 * median(with("fixed_input", "false"), "time_ms"), result, "random_median_us");
        }
        "memory" => {
            for side in ["client", "server"] {
                for figure in result[side].as_object().unwrap().keys() {
                    assert_is(
                        values(rows, &format!("{side}_{figure}"))[rows.len() / 2],
                        result,
                        &format!("{side}/{figure}"),
                    );
                }
            }
        }
        _ => {
            assert_is(with("histogram", "handshake_ms").map(count).sum::<usize>() as f64, result, "handshakes");
            assert_is(with("histogram", "failures").map(count).sum::<usize>() as f64, result, "failures");
            let counted = with("load_phase", "main")
                .filter(|row| row["ramp_state"] != "ramp" || !row["offered_per_s"].is_empty())
                .filter(|row| ["handshake_ms", "failures"].contains(&row["histogram"].as_str()));
            assert_is(median(counted, "handshake_ms"), result, "handshake_ms/median");
        }
    }
}

const EVERY_KIND: &str = "run emulated quic windows target memory primitives timing load objective shards study";

#[test]
fn the_rows_of_every_kind_of_run_share_a_file_and_give_the_medians_of_the_json() {
    let all = joined(&fixtures(), EVERY_KIND);
    for (result, rows) in &all {
        assert_rows_give(result, rows);
    }
    let commands: HashSet<_> = all.iter().flat_map(|(_, rows)| rows).map(|row| row["command"].as_str()).collect();
    assert_eq!(commands, HashSet::from(["run", "primitives", "timing", "memory", "load"]));
}

#[test]
fn a_row_has_the_configuration_of_its_result_under_the_names_of_the_summary_csv() {
    let folder = fixtures();
    let of_a_cell = "kex sig stack chain_tiers network_name network_rtt_ms quic_cc ech header";
    for (runs, columns) in [("emulated quic target load shards", of_a_cell), ("timing", "algorithm operation contrast")]
    {
        let summary = parsed(&folder.pqshake(&format!("report {runs} --format csv --raw raw.csv")).exits(0).out);
        for row in parsed(&folder.read("raw.csv")) {
            let result = &summary[row["result"].parse::<usize>().unwrap()];
            for column in columns.split(' ').chain(["run", "machine", "command"]) {
                assert_eq!(row[column], result[column], "{column}");
            }
        }
    }
    for (result, rows) in joined(&folder, "study") {
        assert!(rows.iter().all(|row| result["step"] == *row["step"]));
    }
}

#[test]
fn no_two_columns_share_a_name() {
    let folder = fixtures();
    folder.results(&format!("report {EVERY_KIND} --raw raw.csv"));
    let text = folder.read("raw.csv");
    let names: Vec<_> = text.lines().next().unwrap().split(',').collect();
    assert_eq!(HashSet::<_>::from_iter(&names).len(), names.len());
}

#[test]
fn a_failed_attempt_is_a_row_with_its_cause_and_no_times() {
    let server = Server::builtin("").behind(|number, client| {
        if number % 10 == 3 {
            reset(client);
            return None;
        }
        Some(client)
    });
    let folder = &server.folder;
    folder.results(&format!("run --kex X25519 --target {} --samples 30 --out run", server.trusted()));
    folder.results(&format!("load {} --rate 100 --duration 600ms --out load", server.trusted()));
    for (result, rows) in joined(folder, "run load") {
        assert_rows_give(&result, &rows);
        let failed = rows.iter().find(|row| !row["failure_cause"].is_empty()).unwrap();
        assert_eq!(
            ["handshake_ms", "failure_side", "failure_cause"].map(|name| &failed[name]),
            ["", "client", "network"]
        );
        assert!(!failed["failure_phase"].is_empty() && !failed["failure_detail"].is_empty());
    }
}

#[test]
fn text_from_users_and_servers_stays_text() {
    let (folder, text) = (fixtures(), "=cmd|\"a\",b\r\n\u{1b}[2J");
    folder.copy_run("run", "odd", |record| match record["kind"].as_str().unwrap() {
        "run" => {
            record["environment"]["cpu"] = text.into();
            record["plan"]["cells"][0]["step"] = text.into();
        }
        "samples" => {
            record["samples"][0]["failure"] =
                json!({"side": "client", "phase": "handshake", "cause": "protocol", "detail": text, "after_ns": 1});
        }
        _ => {}
    });
    let rows = joined(&folder, "odd").remove(0).1;
    for column in ["machine", "step", "failure_detail"] {
        assert!(rows[0][column].starts_with(r#"'=cmd|"a",b\r\n\u{1b}[2J"#), "{}", rows[0][column]);
    }
    assert_eq!(rows[0]["failure_after_ms"], "0.000001");
}

#[test]
fn it_replaces_an_earlier_csv_but_never_stored_results_a_folder_or_a_link() {
    let folder = fixtures();
    let stored = folder.read("run/results.jsonl");
    folder.write("copy.jsonl", &stored);
    std::os::unix::fs::symlink("run/results.jsonl", folder.path("link.csv")).unwrap();
    for (file, why) in [
        ("run/results.jsonl", "never overwritten"),
        ("new/results.jsonl", "never overwritten"),
        ("copy.jsonl", "never overwritten"),
        ("link.csv", "not a regular file"),
        ("run", "not a regular file"),
    ] {
        assert_says(folder.refusal(&format!("report run --raw {file}")), why);
    }
    assert!(folder.read("run/results.jsonl") == stored && folder.read("copy.jsonl") == stored);

    for run in ["run", "memory"] {
        assert_says(folder.pqshake(&format!("report {run} --raw data/raw.csv")).exits(0).err, "rows in data/raw.csv");
        assert_eq!(parsed(&folder.read("data/raw.csv"))[0]["command"], run);
    }
    assert_eq!(fs::read_dir(folder.path("data")).unwrap().count(), 1);
}
