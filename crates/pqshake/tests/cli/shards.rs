//! `--shard`, and what `report` makes of shards.

use std::process::Stdio;

use serde_json::json;

use crate::servers::Server;
use crate::support::{Folder, PQSHAKE, Ran, assert_says, number, numbers, rows, wait_until};

const RUN: &str = "run --kex X25519,P-256,ML-KEM-512,ML-KEM-768 --sig Ed25519 --network memory --samples 12";

#[test]
fn shards_are_even_by_expected_time_and_each_has_the_baseline() {
    let (folder, cells) = (Folder::new(), "run --kex X25519,P-256,ML-KEM-512,ML-KEM-768 --samples 100 --dry-run");
    let words = format!("{cells} --sig Ed25519,ML-DSA-44,SLH-DSA-SHA2-128f");
    let shards = [1, 2].map(|number| folder.results(&format!("{words} --shard {number}/2")));
    let mut all = Vec::new();
    for shard in &shards {
        assert_eq!(rows(shard, &["kex", "sig", "baseline"])[0], "X25519 Ed25519 0");
        all.extend(rows(&shard[1..], &["kex", "sig"]));
    }
    let mut whole = rows(&folder.results(&words)[1..], &["kex", "sig"]);
    all.sort();
    whole.sort();
    assert_eq!(all, whole);
    let [first, second] = shards.map(|shard| numbers(&shard, "expected_s").iter().sum::<f64>());
    assert!((first / second - 1.0).abs() < 0.05, "{first} s and {second} s");
    for (shard, words) in [("0/2", "--shard"), ("3/2", "--shard"), ("2", "write it as I/N"), ("1/99999", "to 10000")] {
        assert_says(folder.refusal(&format!("{cells} --shard {shard}")), words);
    }
}

#[test]
fn a_report_merges_shards_and_names_the_missing_the_doubled_and_the_unlike() {
    let folder = Folder::new();
    let shard = |number| folder.results(&format!("{RUN} --shard {number}/3 --out o"));
    let (first, third) = (shard(1), shard(3));
    let partial = folder.pqshake("report o --format json").exits(0);
    assert_says(&partial.err, "o lacks shard 2 of 3");
    assert_says(folder.read("o/report.html"), "o lacks shard 2 of 3");
    assert_eq!(partial.results().len(), 3);

    let second = shard(2);
    let merged = folder.results("report o");
    assert_eq!(rows(&merged, &["kex", "samples"]), ["X25519 36", "P-256 12", "ML-KEM-512 12", "ML-KEM-768 12"]);
    // Each ratio is of the rounds that the cell shared with the baseline in its own shard.
    for own in [&first[1], &second[1], &third[1]] {
        let same = merged.iter().find(|other| other["kex"] == own["kex"]).unwrap();
        assert_eq!(same["vs_baseline"]["ci"], own["vs_baseline"]["ci"]);
        assert_eq!(same["handshake_ms"]["median"], own["handshake_ms"]["median"]);
    }
    assert_eq!(folder.results("compare o o").len(), 4);

    folder.copy_run("o/shard-2-of-3", "again", |_| ());
    let doubled = folder.pqshake("report o again --format json").exits(0);
    assert_says(&doubled.err, "o has shard 2 twice, and leaves out again");
    assert_eq!(numbers(&doubled.results(), "samples"), numbers(&merged, "samples"));

    folder.copy_run("o/shard-2-of-3", "other", |record| {
        record.pointer_mut("/environment/cpu").into_iter().for_each(|cpu| *cpu = json!("Another CPU"));
    });
    let unlike = folder.pqshake("report o/shard-1-of-3 other o/shard-3-of-3 --format json").exits(0);
    assert_says(&unlike.err, "unlike machines (CPU: Another CPU, not");
    assert_eq!(numbers(&unlike.results(), "samples"), [24.0, 12.0, 12.0, 12.0, 12.0]);
}

#[test]
fn shards_of_a_study_make_its_steps_even_where_one_has_nothing_to_do() {
    let folder = Folder::new();
    let steps = "[[step]]\nname = 'tls'\nkex = ['X25519', 'P-256']\n[[step]]\nname = 'alone'\ncommand = 'primitives'";
    folder.write("s.toml", format!("samples = 6\n{steps}\nkex = ['X25519', 'P-256']\n[[step]]\ncommand = 'advise'"));
    (1..=3).for_each(|number| drop(folder.pqshake(&format!("run s.toml --shard {number}/3 --out o")).exits(0)));
    let fields = ["command", "step"];
    assert_eq!(rows(&folder.results("report o"), &fields), rows(&folder.results("run s.toml"), &fields));
    assert_eq!(folder.results("run --resume --out o").len(), folder.results("report o").len());
}

#[test]
fn a_task_starts_no_load_until_the_others_are_ready() {
    let server = Server::builtin("--threads 1");
    let task = |index: &str, pace: &str| {
        let words = format!("load {} {pace} --duration 1s --timeout 1min --out o", server.url(""));
        let mut command = server.folder.command(PQSHAKE, &words);
        command.envs([("SLURM_PROCID", index), ("SLURM_STEP_NUM_TASKS", "2")]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let ended = |task: std::process::Child| Ran::from(task.wait_with_output().unwrap());
    assert_says(ended(task("0", "")).exits(2).err, "they need a load to share");

    let first = task("0", "--connections 3");
    wait_until(|| server.folder.path("o/task-1-of-2/ready").exists());
    std::thread::sleep(std::time::Duration::from_secs(3));
    assert!(pqshake_results::read(&server.folder.path("o/task-1-of-2")).unwrap().cells[0].slices.is_empty());
    let second = task("1", "--connections 3");
    ended(first).exits(0);
    ended(second).exits(0);
    let all =
        ["o/task-1-of-2", "o/task-2-of-2", "o"].map(|own| server.folder.results(&format!("report {own}")).remove(0));
    assert_eq!(numbers(&all, "connections"), [2.0, 1.0, 3.0]);
    assert_eq!(number(&all[0], "handshakes") + number(&all[1], "handshakes"), number(&all[2], "handshakes"));
}
