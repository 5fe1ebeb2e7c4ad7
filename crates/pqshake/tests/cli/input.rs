//! Flags, variables and study files, good and bad.

use serde_json::Value;

use crate::support::{Folder, PQSHAKE, Ran, assert_says, numbers, results};

const STUDY: &str = r#"title = "Two steps"
kex = ["X25519", "X25519MLKEM768"]

[networks.office]
rtt = "30ms"
loss = "1%"

[[step]]
name = "near"
samples = 5

[[step]]
name = "far"
network = "office"
sig = "ML-DSA-44"
"#;

fn pairs(results: &[Value]) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let pair =
        |cell: &Value| format!("{}+{} {}", text(&cell["kex"]), text(&cell["sig"]), text(&cell["network"]["name"]));
    results.iter().map(pair).collect()
}

#[test]
fn with_no_arguments_the_plan_is_the_ladder_on_loopback_and_4g_within_45_s() {
    let folder = Folder::new();
    let plan = folder.results("run --dry-run");
    let ladder = "X25519+ECDSA-P256 X25519+RSA-2048 X25519MLKEM768+ECDSA-P256 X25519MLKEM768+ML-DSA-44 \
                  X25519MLKEM768+ML-DSA-65 X25519MLKEM768+Falcon-512 X25519MLKEM768+SLH-DSA-SHA2-128f \
                  ML-KEM-1024+ML-DSA-87";
    let on = |network| ladder.split(' ').map(move |pair| format!("{pair} {network}"));
    assert_eq!(pairs(&plan), on("loopback").chain(on("4g")).collect::<Vec<_>>());
    assert!(numbers(&plan, "expected_s").iter().sum::<f64>() < 42.0);
    assert!(!folder.path("pqshake-results").exists());

    folder.write("empty.toml", "# Nothing yet\n");
    assert_says(folder.refusal("run empty.toml"), "the study is empty");
    folder.write("copy.toml", folder.pqshake("list studies ladder").exits(0).out);
    assert_eq!(folder.results("run copy.toml --dry-run"), plan);
}

#[test]
fn a_study_has_steps_and_networks_of_its_own_and_flags_override_it() {
    let folder = Folder::new();
    folder.write("s.toml", STUDY);
    let plan = folder.results("run s.toml --dry-run");
    let wanted = [
        "X25519+ECDSA-P256 loopback",
        "X25519MLKEM768+ECDSA-P256 loopback",
        "X25519+ML-DSA-44 office",
        "X25519MLKEM768+ML-DSA-44 office",
    ];
    assert_eq!(pairs(&plan), wanted);
    assert_eq!(numbers(&plan, "baseline"), [0.0, 0.0, 2.0, 2.0]);
    assert_eq!(numbers(&plan, "network/rtt_ms"), [0.0, 0.0, 30.0, 30.0]);
    assert_eq!(pairs(&folder.results("run s.toml --step far --kex P-256 --dry-run")), ["P-256+ML-DSA-44 office"]);
}

#[test]
fn code_points_name_algorithms_in_flags_and_as_numbers_in_a_study() {
    let folder = Folder::new();
    folder.write("s.toml", "kex = [0x11ec]\nsig = 0x0904\nbaseline = \"0x001d+0x0403\"\n");
    let wanted = ["X25519+ECDSA-P256 loopback", "X25519MLKEM768+ML-DSA-44 loopback"];
    assert_eq!(pairs(&folder.results("run s.toml --dry-run")), wanted);
    assert_eq!(pairs(&folder.results("run --kex 0x11EC --sig 0x904 --baseline 0x1d+0x403 --dry-run")), wanted);
}

#[test]
fn a_study_as_windows_saves_it_gives_the_same_plan() {
    let folder = Folder::new();
    folder.write("s.toml", STUDY);
    let untidy = STUDY.replace("kex", " KEX").replace("\"ML-DSA-44", "\" mldsa44").replace("30ms", "30 MS");
    folder.write("w.TOML", format!("\u{feff}{}", untidy.replace('\n', " \r\n")));
    assert_eq!(folder.results("run w.TOML --dry-run"), folder.results("run s.toml --dry-run"));
}

#[test]
fn a_mistake_in_a_study_is_given_with_its_line() {
    let folder = Folder::new();
    for (right, wrong, message) in [
        ("samples", "sampels", r#"line 10: unknown key "sampels"; did you mean samples?"#),
        ("ML-DSA-44", "ML-DSA-45", r#"line 15: unknown signature "ML-DSA-45"; did you mean ML-DSA-44?"#),
        ("\"30ms\"", "30", r#"line 5: "30" needs a unit, as in 30ms"#),
        ("\"1%\"", "1%", "line 6:"),
    ] {
        folder.write("s.toml", STUDY.replace(right, wrong));
        assert_says(folder.refusal("run s.toml"), &format!("s.toml, {message}"));
    }
    assert!(!folder.path("pqshake-results").exists());
}

#[test]
fn a_bad_flag_is_refused_with_its_cause_and_remedy() {
    let folder = Folder::new();
    for (words, message) in [
        ("--kex mlkem786", "did you mean ML-KEM-768?"),
        ("--network 5g", "did you mean"),
        ("--sampels 5", "--samples"),
        ("--rtt 100", "needs a unit, as in 100ms"),
        ("--rtt -5ms", "is negative"),
        ("--rtt 100mss", "did you mean ms?"),
        ("--loss 101%", "over 100%"),
        ("--mtu 100", "from 576 to 9216"),
        ("--response 1GB", "over the limit of 100MiB"),
        ("--samples 0", "from 1 to"),
        ("--network loopback --loss 1%", "no emulated path"),
        ("--baseline X25519", "write KEX+SIG"),
    ] {
        assert_says(folder.refusal(&format!("run {words}")), message);
    }
    assert!(!folder.path("pqshake-results").exists());
}

#[test]
fn a_plan_or_a_file_past_its_limit_is_refused() {
    let folder = Folder::new();
    let list = |unit| (1..=999).map(|value| format!("{value}{unit}")).collect::<Vec<_>>().join(",");
    let words = format!("run --kex X25519 --rtt {} --response {} --upload {}", list("ms"), list("B"), list("B"));
    assert_says(folder.refusal(&words), "997,002,999 cells, and the limit is 100,000");
    for words in ["run /dev/zero", "run --like /dev/zero", "certs show /dev/zero"] {
        assert_says(folder.refusal(words), "limit of 16 MiB");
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

#[test]
fn levels_pair_alike_algorithms_and_a_named_baseline_is_added() {
    let cells = "--kex ML-KEM-512,X25519MLKEM768 --sig ML-DSA-44,ML-DSA-65,ML-DSA-87 --level 1,3";
    let plan = results(&format!("run {cells} --baseline P-256+RSA-2048 --dry-run"));
    let wanted = ["P-256+RSA-2048 loopback", "ML-KEM-512+ML-DSA-44 loopback", "X25519MLKEM768+ML-DSA-65 loopback"];
    assert_eq!(pairs(&plan), wanted);
}
