//! `report`, and the page that every measuring command writes.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::support::{Folder, assert_says, number, numbers};
use crate::{browser, outside};

const MATRIX: &str = "run --kex X25519,X25519MLKEM768 --sig ECDSA-P256,ML-DSA-44 --samples 12";
const HOSTILE: &str = "=1+1</title></text><script>console.log(1)</script><img src=x>&amp;\u{1b}[2J\\input{x}%$_";

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn files(folder: &Folder, inside: &str, ending: &str) -> Vec<String> {
    let names =
        fs::read_dir(folder.path(inside)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.ends_with(ending)).map(|name| folder.read(&format!("{inside}/{name}"))).collect()
}

#[test]
fn in_chromium_every_kind_of_chart_is_drawn_with_no_error_or_request() {
    let (Some(chromium), folder) = (outside::program("chromium"), Folder::new()) else { return };
    for (words, name) in [
        MATRIX,
        "run --kex X25519,X25519MLKEM768 --rtt 2ms,6ms --loss 0%,0.01% --samples 120",
        "run --kex X25519 --response 0,1KiB,1MB --samples 6",
        "load --server builtin --kex X25519 --duration 600ms --objective p99:1s",
        "primitives Kyber-768 --impl portable,optimized --samples 60",
        "memory --kex X25519",
    ]
    .into_iter()
    .zip(1..)
    {
        folder.pqshake(&format!("{words} --out all/{name}")).exits(0);
        assert_says(folder.read(&format!("all/{name}/report.html")), "<svg");
    }
    folder.pqshake("report all").exits(0);
    for width in [1200, 500] {
        let opened = browser::open(chromium, &folder.read("report.html"), width);
        assert_eq!(opened.console, [""; 0]);
        assert_eq!([&opened.seen["requests"], &opened.seen["overflows"]], [&json!([]), &json!(false)]);
        let charts = list(&opened.seen["charts"]);
        for chart in charts {
            assert!(number(chart, "shapes") > 5.0 && chart["cut"] == json!([]), "{chart}");
        }
        let drawn: BTreeSet<_> = charts.iter().map(|chart| chart["name"].as_str().unwrap()).collect();
        let kinds = "time-by-level time-by-signature time-by-key-exchange matrix bytes-of-server bytes-of-client \
                     median-ms-by-delay p95-ms-by-loss per-s-by-delay ip-bytes-by-loss last-byte-ms-by-response-size \
                     cost-by-bytes timeline median-by-throughput primitives memory";
        for kind in kinds.split(' ') {
            assert!(drawn.iter().any(|name| name.starts_with(kind)), "{kind}: {drawn:?}");
        }
    }
}

#[test]
fn in_chromium_the_table_filters_and_sorts_and_a_request_would_be_seen() {
    let (Some(chromium), folder) = (outside::program("chromium"), Folder::new()) else { return };
    let mut bytes = numbers(&folder.results(&format!("{MATRIX} --out o")), "bytes/server");
    let seen = browser::open(chromium, &folder.read("o/report.html"), 1200).seen;
    assert_eq!([list(&seen["rows"]).len(), list(&seen["filtered"]).len()], [4, 1]);
    assert_eq!(list(&seen["filtered"][0])[..2], ["X25519MLKEM768", "ML-DSA-44"]);
    bytes.sort_by(f64::total_cmp);
    let falling = bytes.iter().rev().copied().collect();
    assert_eq!(serde_json::from_value::<[Vec<f64>; 2]>(seen["sorted"].clone()).unwrap(), [bytes, falling]);
    assert_says(seen["text"].as_str().unwrap(), "--samples 12 --out o --format json --seed ");

    let control = browser::open(chromium, &(folder.read("o/report.html") + "<script src=other.js></script>"), 1200);
    assert_says(control.console.concat(), "other.js");
}

#[test]
fn stored_text_stays_text_in_every_format() {
    let folder = Folder::new();
    folder.results(&format!("{MATRIX} --out clean"));
    folder.copy_run("clean", "odd", |record| {
        if record["kind"] == "run" {
            (record["environment"]["cpu"], record["plan"]["title"]) = (HOSTILE.into(), HOSTILE.into());
        }
    });
    let ran = folder.pqshake("report odd clean --figures figures").exits(0);
    assert!(ran.out.contains("<script>") && !ran.out.contains('\u{1b}'));
    let [drawings, data, tables] = [".svg", ".csv", ".tex"].map(|ending| files(&folder, "figures", ending));
    assert!(drawings.iter().all(|svg| !svg.contains("<script") && !svg.contains('\u{1b}')));
    assert!(drawings.concat().contains("=1+1&lt;") && drawings.len() == data.len());
    assert!(data.concat().contains("'=1+1") && !data.concat().contains(",=1+1"));
    assert_says(&tables[0], r"\textbackslash{}input\{x\}\%\$\_");
    assert!(!tables[0].lines().any(|line| !line.starts_with('%') && line.contains(r"\input")));

    let Some(chromium) = outside::program("chromium") else { return };
    let opened = browser::open(chromium, &folder.read("report.html"), 1200);
    assert_eq!(opened.console, [""; 0]);
    assert_says(opened.seen["text"].as_str().unwrap(), "<script>console.log(1)</script><img src=x>&amp;");
}

#[test]
fn runs_stand_side_by_side_with_their_own_figures() {
    let folder = Folder::new();
    let alone = [folder.results(&format!("{MATRIX} --out a")), folder.results(&format!("{MATRIX} --out b"))].concat();
    let merged = folder.results("report a b a/results.jsonl --figures figures");
    assert_eq!(numbers(&merged, "handshake_ms/median"), numbers(&alone, "handshake_ms/median"));
    assert_eq!(numbers(&merged, "run"), [[0.0; 4], [1.0; 4]].concat());
    assert_ne!(merged[0]["machine"], merged[4]["machine"]);

    let text = folder.read("figures/time-by-level-1.csv");
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let column = reader.headers().unwrap().iter().position(|title| title == "median_ms").unwrap();
    let sorted = pqshake_analysis::stats::sorted;
    let drawn: Vec<f64> = reader.records().map(|row| row.unwrap()[column].parse().unwrap()).collect();
    assert_eq!(sorted(drawn), sorted(numbers(&alone, "handshake_ms/median")));
}

#[test]
fn a_run_cut_at_any_line_makes_a_report_that_says_so() {
    let folder = Folder::new();
    folder.results("run --kex X25519,X25519MLKEM768 --samples 2 --out o");
    let whole = folder.read("o/results.jsonl");
    for (end, _) in whole.trim_end().match_indices('\n') {
        folder.write("o/results.jsonl", &whole[..end + 9]);
        folder.pqshake("report o --figures f").exits(0);
        assert_says(folder.read("o/report.html"), "The run is not complete");
        assert!(!folder.read("o/report.html").split("<script>").next().unwrap().contains("NaN"));
        folder.pqshake("advise o").exits(0);
    }
}

#[test]
fn a_single_cell_and_a_failed_one_each_make_a_report() {
    let folder = Folder::new();
    folder.results("run --kex X25519 --samples 1 --out one");
    assert_says(folder.read("one/report.html"), "X25519");
    folder.pqshake("run --kex X25519 --rtt 1ms --loss 100% --timeout 50ms --samples 2 --out lost").exits(1);
    assert_says(folder.read("lost/report.html"), "failed or are unsupported");
    assert_says(folder.read("lost/report.html"), "timed out");
}

#[test]
fn a_newer_format_or_a_folder_without_results_is_refused_by_name() {
    let folder = Folder::new();
    folder.results("run --kex X25519 --samples 1 --out o");
    folder.copy_run("o", "newer", |record| record["format"] = 99.into());
    for words in ["report newer", "advise o newer", "compare o newer"] {
        assert_says(folder.refusal(words), "format 99");
    }
    assert_says(folder.refusal("report nowhere"), "give the output folder of a run");
}
