//! Flags, variables and study files as the binary reads them. The rules of planning are tested in the `plan` crate.

use serde_json::Value;

use crate::support::{Folder, PQSHAKE, Ran, assert_says, numbers};

fn pairs(results: &[Value]) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let pair =
        |cell: &Value| format!("{}+{} {}", text(&cell["kex"]), text(&cell["sig"]), text(&cell["network"]["name"]));
    results.iter().map(pair).collect()
}

#[test]
fn with_no_arguments_the_plan_is_the_ladder_within_45_s() {
    let folder = Folder::new();
    let plan = folder.results("run --dry-run");
    assert_eq!(plan.len(), 16);
    assert!(numbers(&plan, "expected_s").iter().sum::<f64>() < 42.0);
    assert!(!folder.path("pqshake-results").exists());

    folder.write("copy.toml", folder.pqshake("list studies ladder").exits(0).out);
    assert_eq!(folder.results("run copy.toml --dry-run"), plan);
}

#[test]
fn a_study_as_windows_saves_it_is_read_and_flags_override_it() {
    let folder = Folder::new();
    folder.write("w.TOML", "\u{feff}[[step]]\r\n[[step]]\r\nname = 'far'\r\nnetwork = '3g'\r\nkex = 'X448'\r\n");
    assert_eq!(pairs(&folder.results("run w.TOML --step far --kex 0x17 --dry-run")), ["P-256+ECDSA-P256 3g"]);
}

#[test]
fn bad_input_is_refused_with_its_place_and_remedy_and_leaves_no_folder() {
    let folder = Folder::new();
    folder.write("s.toml", "kex = 'X25519'\nsampels = 5");
    for (words, message) in [
        ("s.toml", r#"s.toml, line 2: unknown key "sampels"; did you mean samples?"#),
        ("--kex mlkem786", "did you mean ML-KEM-768?"),
        ("--sampels 5", "--samples"),
        ("--rtt -5ms", "is negative"),
        ("--loss -1%", "is negative"),
    ] {
        assert_says(folder.refusal(&format!("run {words}")), message);
    }
    assert!(!folder.path("pqshake-results").exists());
}

#[test]
fn a_file_past_its_limit_is_refused() {
    for words in ["run /dev/zero", "run --like /dev/zero", "certs show /dev/zero"] {
        assert_says(Folder::new().refusal(words), "limit of 16 MiB");
    }
}

#[test]
fn variables_are_defaults_and_the_run_says_when_it_took_one() {
    let folder = Folder::new();
    let variables = [("KEM_ALG", "mlkem512"), ("SIG_ALG", "mldsa44"), ("TC_DELAY", "25ms"), ("TC_LOSS", "2%")];
    let ran = Ran::of(folder.command(PQSHAKE, "run --sig Ed25519 --dry-run --format json").envs(variables)).exits(0);
    let plan = ran.results();
    assert_eq!(pairs(&plan), ["ML-KEM-512+Ed25519 custom"]);
    assert_eq!([numbers(&plan, "network/rtt_ms"), numbers(&plan, "network/loss_percent")], [[50.0], [2.0]]);
    assert_eq!(variables.map(|(name, _)| ran.err.contains(name)), [true, false, true, true]);
}
