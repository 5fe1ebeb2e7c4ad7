//! Studies of several commands, and a small version of each built-in one.

use std::collections::BTreeSet;
use std::process::Stdio;

use serde_json::Value;

use crate::outside;
use crate::support::{Folder, PQSHAKE, Ran, Running, assert_says, numbers, rows, wait_until};

/// Runs a study and gives its results, which must all be measured and be in its report.
fn run_small(folder: &Folder, words: &str, steps: &[&str]) -> Vec<Value> {
    let results = folder.results(&format!("run {words} --out o"));
    for result in results.iter().filter(|result| result["command"] != "advise") {
        assert_eq!(result["status"], "ok", "{result:#}");
    }
    let mut found = rows(&results, &["command", "step"]);
    found.dedup();
    assert_eq!(found, steps);
    let page = folder.read("o/report.html");
    for step in steps {
        assert_says(&page, step.split_once(' ').unwrap().1);
    }
    results
}

fn of_step(results: &[Value], step: &str) -> Vec<Value> {
    results.iter().filter(|result| result["step"] == step).cloned().collect()
}

#[test]
fn quantum_safe_web_has_the_papers_matrix_and_labels_what_it_extrapolates() {
    let folder = Folder::new();
    let steps = ["level-1", "level-3", "level-5", "delay", "loss", "mutual", "hybrids", "finalist-and-standard"];
    let steps = steps.map(|step| format!("run {step}"));
    let words = "quantum-safe-web --samples 3 --budget 30s --timeout 10min";
    let results = run_small(&folder, words, &steps.each_ref().map(String::as_str));
    assert_eq!(["level-1", "level-3", "level-5"].map(|step| of_step(&results, step).len()), [15, 8, 10]);
    assert_eq!(rows(&results[..1], &["chain/intermediates", "window/seconds", "window/extrapolated"]), ["0 10.0 true"]);
    assert_says(folder.read("o/report.html"), "Connections per 10 s, one at a time (extrapolated)");
    let full = folder.results("run quantum-safe-web --full --step level-1,level-3,level-5 --dry-run");
    assert_eq!(numbers(&full, "expected_s").iter().map(|seconds| seconds.round()).collect::<Vec<_>>(), [1000.0; 33]);
}

#[test]
fn kem_suitability_ends_in_a_verdict() {
    let steps = ["primitives primitives", "run handshakes", "timing timing", "advise verdict"];
    let results = run_small(&Folder::new(), "kem-suitability --samples 6", &steps);
    let verdict = of_step(&results, "verdict");
    let failing: BTreeSet<_> =
        verdict.iter().filter(|result| result["verdict"] == "fail").map(|result| result["kex"].as_str()).collect();
    let too_large = "HQC-128 HQC-192 HQC-256 HQC-RMRS-128 HQC-RMRS-192 HQC-RMRS-256 Kyber-1024 ML-KEM-1024".split(' ');
    assert_eq!(failing, too_large.chain(["Kyber-512", "Kyber-768"]).map(Some).collect());
}

#[test]
fn real_web_ends_in_measured_remedies_for_the_round_trip_that_ml_dsa_costs() {
    let folder = Folder::new();
    let results =
        run_small(&folder, "real-web --samples 3 --jitter 0ms --rtt 200ms", &["run tcp", "run quic", "advise advice"]);
    assert_eq!(numbers(&of_step(&results, "tcp"), "round_trips"), [2.0, 2.0, 3.0, 3.0, 2.0, 2.0, 2.0]);
    let advice = folder.results("advise o");
    let advice = advice.iter().find(|advice| advice["sig"] == "ML-DSA-44").unwrap();
    assert_eq!(rows(std::slice::from_ref(advice), &["sig", "verdict", "accepted_by"]), ["ML-DSA-44 fail [Chrome 156]"]);
    for (index, words) in [
        (0, "(--compress brotli) saves"),
        (0, "does not remove the extra round trip"),
        (1, "(--suppress-intermediates) saves 4,"),
        (1, "removes the extra round trip: it takes 2 round trips"),
        (2, "(--sct-sig ECDSA-P256) saves 4,"),
        (2, "removes the extra round trip: it takes 2 round trips"),
    ] {
        assert_says(&advice["remedies"][index], words);
    }

    // The command for a larger window works, on a default route in a namespace of our own.
    let command = advice["remedies"][3].as_str().unwrap().split('`').nth(1).unwrap();
    let route = "ip link set lo up && ip route add default via 127.0.0.2 dev lo initcwnd 10";
    let script = format!("PATH=$PATH:/usr/sbin:/sbin; {route} && {command} && ip route");
    let mut shell = folder.command("unshare", "--user --map-root-user --net sh -c");
    assert_says(Ran::of(shell.arg(script)).exits(0).out, "dev lo initcwnd 20");
}

#[test]
fn a_dry_run_lists_every_cell_and_operation_that_the_run_then_measures() {
    let folder = Folder::new();
    let steps = ["command = \"primitives\"\nname = \"alone\"", "name = \"tls\""];
    folder.write("s.toml", format!("kex = \"ML-KEM-768\"\nsamples = 2\n[[step]]\n{}", steps.join("\n[[step]]\n")));
    let (planned, measured) = (folder.results("run s.toml --dry-run"), folder.results("run s.toml"));
    for (step, fields) in [("alone", ["algorithm", "operation"]), ("tls", ["kex", "sig"])] {
        assert_eq!(rows(&of_step(&planned, step), &fields), rows(&of_step(&measured, step), &fields));
    }
    assert_eq!(planned.len(), 4);
    assert_says(folder.pqshake("run s.toml --dry-run").exits(0).out, " and 3 operations, expected");
}

#[test]
fn frodo_apache_loads_apache_with_each_page_size() {
    let Some(_) = outside::apache() else { return };
    let steps = ["load throughput", "load rsa", "run handshake-bytes", "primitives primitives"];
    let results = run_small(&Folder::new(), "frodo-apache --samples 3 --duration 0.1s --timeout 2min", &steps);
    let sizes: BTreeSet<_> = rows(&of_step(&results, "throughput"), &["response_bytes"]).into_iter().collect();
    assert_eq!(Vec::from_iter(sizes), ["1024", "10240", "102400"]);
}

#[test]
fn nginx_wan_loads_all_cells_at_one_rate_and_a_retry_costs_the_round_trip() {
    let Some(web) = outside::web() else { return };
    let words =
        format!("nginx-wan --samples 1 --duration 0.5s --timeout 2min --server-binary {}/bin/nginx", web.display());
    let results = run_small(&Folder::new(), &words, &["load latency", "run client-hello", "load cpu", "run transfer"]);
    let rates = numbers(&of_step(&results, "cpu"), "offered_per_s");
    assert!(rates[0] <= 1000.0 && rates == [rates[0]; 3], "{rates:?}");
    let mut hellos = rows(&of_step(&results, "client-hello"), &["handshake", "round_trips"]);
    hellos.dedup();
    assert_eq!(hellos, ["full 2", "retry 3"]);
}

#[cfg(feature = "wolfssl")]
#[test]
fn wolfssl_runs_what_it_has_dropped_on_openssl() {
    let steps = [
        "run key-exchanges",
        "run signatures",
        "run dropped-key-exchanges-on-openssl",
        "run dropped-signatures-on-openssl",
        "memory memory",
        "primitives primitives",
        "run transfer",
    ];
    for result in run_small(&Folder::new(), "wolfssl --samples 2 --timeout 2min", &steps) {
        let is_dropped = result["step"].as_str().unwrap().starts_with("dropped");
        assert_eq!(result["stack"], if is_dropped { "openssl" } else { "wolfssl" });
    }
}

#[test]
fn a_rate_that_no_server_sustains_is_lowered() {
    let words = "load --server builtin --kex X25519,P-384 --rate 1000000 --sustainable --duration 0.6s";
    let rates = numbers(&Folder::new().results(words), "offered_per_s");
    assert!(rates[0] < 100_000.0 && rates[0] == rates[1], "{rates:?}");
}

#[test]
fn whole_windows_count_the_handshakes_that_fit() {
    let folder = Folder::new();
    let results = folder.results("run --kex X25519,ML-KEM-768 --window 300ms --windows 3 --out o");
    assert_eq!(rows(&results, &["rounds", "window/extrapolated"]), ["3 false"; 2]);
    for batch in pqshake_results::read(&folder.path("o")).unwrap().cells.iter().flat_map(|cell| &cell.batches) {
        let (times, counted) =
            (batch.samples.iter().map(|sample| sample.attempt_ns()), batch.window.as_ref().unwrap().connections);
        // A window with more connections keeps only some of its samples.
        if counted < 999 {
            assert_eq!(batch.samples.len() as u64, counted + 1);
            assert!(
                times.clone().take(counted as usize).sum::<u64>() <= 300_000_000 && times.sum::<u64>() > 300_000_000
            );
        }
    }
}

#[test]
fn beside_a_slow_cell_each_round_is_one_cell_and_its_baseline_and_quick_cells_get_more() {
    let folder = Folder::new();
    let words = "run --kex X25519 --sig Ed25519,ECDSA-P256,SLH-DSA-SHA2-192s --network memory --precision 0.001%";
    let mut command = folder.command(PQSHAKE, &format!("{words} --budget 1h --timeout 10min --out o"));
    let running = Running(command.stdout(Stdio::null()).spawn().unwrap());
    let stored = || pqshake_results::read(&folder.path("o"));
    for rounds in 1..=3 {
        wait_until(|| stored().is_ok_and(|run| run.cells[2].batches.len() >= rounds));
    }
    drop(running);
    let run = stored().unwrap();
    let [base, quick, slow] =
        [0, 1, 2].map(|cell| BTreeSet::from_iter(run.cells[cell].batches.iter().map(|batch| batch.round)));
    assert_eq!(&quick & &slow, [0].into());
    assert!((&quick | &slow).iter().rev().skip(1).all(|round| base.contains(round)));
    assert!(quick.len() > 3 * slow.len(), "{quick:?} {slow:?}");

    let (lines, round) = (folder.read("o/results.jsonl"), run.cells[2].batches[1].round);
    let records = lines.lines().map_while(|line| serde_json::from_str::<Value>(line).ok());
    let slices: Vec<_> = records.filter(|record| record["round"] == round).collect();
    assert_eq!(numbers(&slices, "cell"), [0.0, 2.0, 0.0]);
    let of_the_baseline = run.cells[0].batches.iter().filter(|batch| batch.round == round);
    let on_both_sides = [0, 2].map(|slice| slices[slice]["samples"].as_array().unwrap().len()).iter().sum::<usize>();
    assert_eq!(Vec::from_iter(of_the_baseline.map(|batch| batch.samples.len())), [on_both_sides]);
}

#[test]
fn a_killed_study_is_resumed_without_its_file_and_keeps_its_policy() {
    let folder = Folder::new();
    folder.write("small.toml", "max-key-share = '100B'");
    let steps = "[[step]]\nname = 'far away'\nrtt = '200ms'\nsequential = true\n[[step]]\ncommand = 'Memory'";
    let advice = "[[step]]\nname = 'verdict'\ncommand = 'advise'\npolicy = 'small.toml'";
    folder.write("s.toml", format!("kex = ['X25519', 'ML-KEM-512']\nsamples = 4\n{steps}\n{advice}"));
    let running = Running(folder.command(PQSHAKE, "run s.toml --out o").stderr(Stdio::null()).spawn().unwrap());
    wait_until(|| pqshake_results::read(&folder.path("o/1-far-away")).is_ok_and(|run| run.rounds > 0));
    drop(running);
    assert_says(folder.refusal("run s.toml --out o"), "already holds results");
    assert_says(folder.refusal("run --kex X25519 --out o"), "already holds results");
    assert_says(folder.refusal("run s.toml --samples 5 --resume --out o"), "began with other settings");
    for name in ["s.toml", "small.toml"] {
        std::fs::remove_file(folder.path(name)).unwrap();
    }
    let results = folder.results("run --resume --out o");
    assert_eq!(numbers(&results[..4], "samples"), [4.0; 4]);
    assert_eq!(rows(&results[4..], &["kex", "verdict"]), ["X25519 pass", "ML-KEM-512 fail"]);
    assert_eq!(folder.results("report o"), results);
}

#[test]
fn a_fault_in_any_step_is_refused_before_the_first_one_runs() {
    let folder = Folder::new();
    for (step, words) in [
        ("command = 'load'", "there is no server to load"),
        ("command = 'advise'\npolicy = 'none.toml'", "line 5"),
        ("command = 'timing'\nkex = 'X2551'", "X25519"),
    ] {
        folder.write("s.toml", format!("[[step]]\nkex = 'X25519'\n[[step]]\n{step}"));
        assert_says(folder.refusal("run s.toml --out o"), words);
        assert!(!folder.path("o").exists());
    }
    assert_says(folder.refusal("run ladder --full"), "the study has no [full]");
    assert_eq!(folder.results("run nginx-wan --step cpu --server builtin --dry-run")[0]["server"], "builtin");
}
