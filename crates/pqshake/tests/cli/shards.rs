//! `--shard`, and what `report` makes of shards.

use std::process::Stdio;

use serde_json::{Value, json};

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
    assert_says(folder.pqshake("compare o o --fail-above 5%").exits(1).err, "shards that are lacking");
    for other in ["--shard 1/2 --resume", ""] {
        assert_says(folder.refusal(&format!("{RUN} {other} --out o")), "shard-1-of-3 is of a plan in 3 parts");
    }

    let second = shard(2);
    let merged = folder.results("report o");
    assert_eq!(rows(&merged, &["kex", "samples"]), ["X25519 36", "P-256 12", "ML-KEM-512 12", "ML-KEM-768 12"]);
    // Each ratio is of the rounds that the cell shared with the baseline in its own shard.
    for part in [&first[1], &second[1], &third[1]] {
        let same = merged.iter().find(|other| other["kex"] == part["kex"]).unwrap();
        for field in ["ci", "cpu_ratio", "cpu_difference_us"] {
            assert_eq!(same["vs_baseline"][field], part["vs_baseline"][field]);
        }
        assert_eq!(same["handshake_ms"]["median"], part["handshake_ms"]["median"]);
    }
    assert_eq!(folder.results("compare o o").len(), 4);

    folder.copy_run("o/shard-2-of-3", "again", |_| ());
    let doubled = folder.pqshake("report again o --format json").exits(0);
    assert_says(&doubled.err, "o has shard 2 twice, and leaves out again");
    assert_eq!(numbers(&doubled.results(), "samples"), numbers(&merged, "samples"));

    folder.copy_run("o/shard-2-of-3", "other", |record| {
        if let Some(cpu) = record.pointer_mut("/environment/cpu") {
            *cpu = json!("Another CPU");
        }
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
    for number in 1..=3 {
        folder.pqshake(&format!("run s.toml --shard {number}/3 --out o")).exits(0);
    }
    let fields = ["command", "step"];
    assert_eq!(rows(&folder.results("report o"), &fields), rows(&folder.results("run s.toml"), &fields));
    assert_eq!(folder.results("run --resume --out o").len(), folder.results("report o").len());
    assert_eq!(folder.results("compare o/1-tls o/1-tls").len(), 2);

    // The first shard has the first step's only pair, so the others get the second step.
    assert_eq!(rows(&folder.results("report o/shard-1-of-3"), &["step"])[..2], ["tls"; 2]);
    assert!(!folder.read("o/shard-1-of-3/2-alone/results.jsonl").contains("keygen"));
    assert!(folder.read("o/report.html").contains("Step alone"));
}

#[test]
fn shards_of_a_load_keep_every_count_and_their_own_ratios() {
    let (folder, words) =
        (Folder::new(), "load --server builtin --kex X25519,P-256,ML-KEM-512 --duration 600ms --out o");
    let shards = [1, 2].map(|number| folder.results(&format!("{words} --shard {number}/2")));
    let merged = folder.results("report o");
    assert_eq!(number(&merged[0], "handshakes"), shards.iter().map(|part| number(&part[0], "handshakes")).sum::<f64>());
    for (part, same) in shards.iter().zip(&merged[1..]) {
        assert_eq!(number(&part[1], "vs_baseline/extra_cores"), number(same, "vs_baseline/extra_cores"));
    }
}

#[test]
fn a_task_starts_no_load_until_the_others_are_ready() {
    let server = Server::builtin("--threads 1");
    let task = |index: &str, pace: &str| {
        let words = format!(
            "load {} {pace} --duration 1s --timeout 1min --server-pid {} --format json --out o",
            server.url(""),
            server.pid()
        );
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
    assert!(ended(first).exits(0).results()[0]["cpu_us"]["server"].is_null());
    ended(second).exits(0);
    let all =
        ["o/task-1-of-2", "o/task-2-of-2", "o"].map(|part| server.folder.results(&format!("report {part}")).remove(0));
    assert_eq!(numbers(&all, "connections"), [2.0, 1.0, 3.0]);
    assert_eq!(number(&all[0], "handshakes") + number(&all[1], "handshakes"), number(&all[2], "handshakes"));
    assert!(number(&all[2], "cpu_us/server") > 0.0);

    // A task that was killed halfway leaves the rate of the time that both covered.
    for (part, last_round) in [("task-1-of-2", u32::MAX), ("task-2-of-2", 2)] {
        let lines = server.folder.read(&format!("o/{part}/results.jsonl"));
        let is_kept = |line: &&str| {
            serde_json::from_str::<Value>(line).unwrap()["round"]
                .as_u64()
                .is_none_or(|round| round <= last_round.into())
        };
        std::fs::create_dir_all(server.folder.path(format!("cut/{part}"))).unwrap();
        server.folder.write(
            &format!("cut/{part}/results.jsonl"),
            String::from_iter(lines.split_inclusive('\n').take_while(is_kept)),
        );
    }
    let [cut, second] = ["cut", "cut/task-2-of-2"]
        .map(|part| server.folder.pqshake(&format!("report {part} --format json")).results().remove(0));
    assert!(cut["rounds"] == second["rounds"] && number(&cut, "rounds") < number(&all[2], "rounds"), "{cut:#}");
    assert_eq!(number(&cut, "handshakes"), number(&all[0], "handshakes") + number(&second, "handshakes"));
    assert_eq!(server.folder.results("report o/task-1-of-2 cut/task-2-of-2").len(), 2);
}
