//! `report` on runs that are several, cut short, failed or oddly named.

use std::fs;

use crate::support::{Folder, assert_says, numbers};

const MATRIX: &str = "run --kex X25519,X25519MLKEM768 --sig ECDSA-P256,ML-DSA-44 --samples 12";

fn files(folder: &Folder, inside: &str, ending: &str) -> Vec<String> {
    let names =
        fs::read_dir(folder.path(inside)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.ends_with(ending)).map(|name| folder.read(&format!("{inside}/{name}"))).collect()
}

#[test]
fn stored_text_stays_text_in_every_format() {
    let folder = Folder::new();
    folder.results(&format!("{MATRIX} --out clean"));
    folder.copy_with_hostile_names("clean", "odd");
    let ran = folder.pqshake("report odd clean --figures figures").exits(0);
    assert!(ran.out.contains("<script>") && !ran.out.contains('\u{1b}'));
    let [drawings, data, tables] = [".svg", ".csv", ".tex"].map(|ending| files(&folder, "figures", ending));
    assert!(drawings.iter().all(|svg| !svg.contains("<script") && !svg.contains('\u{1b}')));
    assert!(drawings.concat().contains("=1+1&lt;") && drawings.len() == data.len());
    assert!(data.concat().contains("'=1+1") && !data.concat().contains(",=1+1"));
    assert_says(tables.concat(), r"\textbackslash{}input\{x\}\%\$\_");
    assert!(!tables.concat().lines().any(|line| !line.starts_with('%') && line.contains(r"\input{x")));
    assert!(!folder.read("report.html").contains("<img"));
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
        assert!(!folder.read("o/report.html").split("<script").next().unwrap().contains("NaN"));
        folder.pqshake("advise o").exits(0);
    }
}

#[test]
fn a_single_cell_and_a_failed_one_each_make_a_report() {
    let folder = Folder::new();
    folder.results("run --kex X25519 --samples 1 --out one");
    assert_says(folder.read("one/report.html"), "X25519");
    folder.pqshake("run --kex X25519 --rtt 1ms --loss 100% --timeout 50ms --samples 2 --out lost").exits(1);
    assert_says(folder.read("lost/report.html"), "failed or is unsupported");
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
