//! Runs that are cut short, and what is left of them.

use std::fs;
use std::process::{Child, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use pqshake_results::Run;

use crate::support::{Folder, PQSHAKE, Ran, assert_says, number, numbers, rows, wait_until};

/// Starts a run, and returns once it has stored a few rounds.
fn under_way(folder: &Folder, words: &str) -> Child {
    let mut command = folder.command(PQSHAKE, &format!("run {words} --out o --format json"));
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| pqshake_results::read(&folder.path("o")).is_ok_and(|run| run.rounds > 2));
    child
}

fn stored(folder: &Folder) -> Run {
    pqshake_results::read(&folder.path("o")).unwrap()
}

/// The process's worker.
fn worker(parent: &Child) -> Pid {
    let is_child =
        |stat: &String| stat.rsplit(") ").next().unwrap().split(' ').nth(1) == Some(&parent.id().to_string());
    let stats =
        fs::read_dir("/proc").unwrap().filter_map(|entry| fs::read_to_string(entry.ok()?.path().join("stat")).ok());
    Pid::from_raw(stats.into_iter().find(is_child).unwrap().split(' ').next().unwrap().parse().unwrap())
}

/// Resumes, and checks that no stored round was lost or changed.
fn assert_resumes(folder: &Folder, samples: f64) {
    let before = stored(folder);
    assert!(!before.complete && before.rounds > 0);
    assert_eq!(numbers(&folder.results("run --resume --out o"), "samples"), [samples; 2]);
    for (before, after) in before.cells.iter().zip(stored(folder).cells) {
        assert!(after.batches.starts_with(&before.batches));
    }
}

#[test]
fn ctrl_c_prints_what_was_measured() {
    let folder = Folder::new();
    let child = under_way(&folder, "--kex X25519 --samples 1000000 --budget 2min");
    kill(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap()).exits(130);
    assert_eq!(number(&ran.results()[0], "samples"), stored(&folder).cells[0].attempts() as f64);
    assert_says(ran.err, "`pqshake run --resume --out o` completes the run");
}

#[test]
fn after_kill_9_nothing_is_left_running_and_resume_completes_the_run() {
    let folder = Folder::new();
    let mut child = under_way(&folder, "--kex X25519,P-256 --rtt 50ms --sequential --samples 20");
    let worker = worker(&child);
    child.kill().unwrap();
    child.wait().unwrap();
    // The namespaces have no names, so they end with the worker. Nobody may be there to reap it.
    wait_until(|| fs::read_link(format!("/proc/{worker}/ns/net")).is_err());
    assert_resumes(&folder, 20.0);
}

#[test]
fn after_a_full_disk_resume_completes_the_run() {
    let folder = Folder::new();
    let script = "ulimit -f 40; exec \"$0\" run --kex X25519,P-256 --samples 200 --out o";
    let ran = Ran::of(folder.command("bash", "-c").args([script, PQSHAKE])).exits(1);
    assert_says(ran.err, "Every finished round is kept");
    assert_resumes(&folder, 200.0);
}

#[test]
fn a_crash_of_the_worker_fails_a_cell_and_not_the_run() {
    for jobs in [1, 2] {
        let folder = Folder::new();
        let child = under_way(&folder, &format!("--kex X25519,P-256 --samples 2000 --jobs {jobs}"));
        kill(worker(&child), Signal::SIGABRT).unwrap();
        let mut results = Ran::from(child.wait_with_output().unwrap()).exits(1).results();
        results.sort_by_key(|result| result["status"] == "ok");
        assert_says(&results[0]["reason"], "the worker process ended unexpectedly");
        assert_eq!((&results[1]["status"], number(&results[1], "samples")), (&"ok".into(), 2000.0));
    }
}

#[test]
fn after_ctrl_c_with_several_jobs_resume_completes_the_run() {
    let folder = Folder::new();
    let child = under_way(&folder, "--kex X25519,P-256 --samples 4000 --jobs 2");
    kill(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    Ran::from(child.wait_with_output().unwrap()).exits(130);
    assert_resumes(&folder, 4000.0);
}

#[test]
fn a_worker_that_is_told_to_end_fails_no_cell_and_resume_completes_the_run() {
    for (signal, status) in [(Signal::SIGTERM, 130), (Signal::SIGKILL, 1)] {
        let folder = Folder::new();
        let child = under_way(&folder, "--kex X25519,P-256 --rtt 50ms --sequential --samples 20");
        kill(worker(&child), signal).unwrap();
        assert_says(Ran::from(child.wait_with_output().unwrap()).exits(status).err, "--resume --out o");
        assert_resumes(&folder, 20.0);
    }
}

#[test]
fn a_budget_that_is_not_spent_cuts_no_count_of_samples_short() {
    let folder = Folder::new();
    let words = "run --kex X25519 --network loopback,datacenter --samples 300 --budget 10min --out o";
    assert_eq!(numbers(&folder.results(words), "samples"), [300.0; 2]);

    // A run that was stored as complete, although it had time left for the samples that it lacks.
    let whole = folder.read("o/results.jsonl");
    let is_kept = |line: &&str| !line.starts_with(r#"{"kind":"samples""#) || line.contains(r#""round":0,"#);
    folder.write("o/results.jsonl", whole.split_inclusive('\n').filter(is_kept).collect::<String>());
    assert!(numbers(&folder.results("report o"), "samples").iter().all(|&samples| samples < 300.0));
    assert_eq!(numbers(&folder.results("run --resume --out o"), "samples"), [300.0; 2]);
}

#[test]
fn time_that_one_network_leaves_over_goes_to_the_cells_of_another() {
    let folder = Folder::new();
    // The second cell is expected to take hours, so the first has a tiny share. But s2n-tls has no QUIC here.
    let cells = "[[cell]]\nnetwork = 'loopback'\n[[cell]]\nrtt = '10s'\ntransport = 'quic'\n";
    folder.write(
        "s.toml",
        format!("kex = 'X25519'\nstack = 's2n'\nsamples = 2000\nbudget = '2min'\nsequential = true\n{cells}"),
    );
    assert_eq!(rows(&folder.results("run s.toml"), &["status", "samples"]), ["ok 2000", "unsupported 0"]);
}

#[test]
fn existing_results_are_never_overwritten_or_mixed_with_others() {
    let folder = Folder::new();
    folder.results("run --kex X25519 --samples 1 --out o");
    let before = folder.read("o/results.jsonl");
    assert_says(folder.refusal("run --kex X25519 --samples 1 --out o"), "never overwritten");
    assert_says(folder.refusal("run --kex P-256 --samples 1 --out o --resume"), "began with other settings");
    assert_eq!(folder.read("o/results.jsonl"), before);
}

#[test]
fn a_file_that_is_cut_anywhere_opens_with_its_whole_lines() {
    let folder = Folder::new();
    folder.results("run --kex X25519 --samples 4 --out o");
    let whole = folder.read("o/results.jsonl");
    for length in (whole.find('\n').unwrap()..whole.len()).step_by(7) {
        folder.write("o/results.jsonl", &whole[..length]);
        let lines = whole[..=length].split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let batches = lines.filter(|line| line.starts_with(r#"{"kind":"samples""#)).count();
        assert_eq!(stored(&folder).cells[0].batches.len(), batches, "cut at {length}");
    }
}

#[test]
fn a_damaged_or_newer_file_is_refused_and_left_as_it_is() {
    let folder = Folder::new();
    folder.results("run --kex X25519 --samples 4 --out o");
    let whole = folder.read("o/results.jsonl");
    for (right, wrong, message) in [
        (r#""format":1"#, r#""format":99"#, "use a newer pqshake"),
        (r#""trial""#, "trial", "line 2: not a pqshake record"),
    ] {
        let changed = whole.replacen(right, wrong, 1);
        folder.write("o/results.jsonl", &changed);
        assert_says(folder.refusal("run --resume --out o"), message);
        assert_eq!(folder.read("o/results.jsonl"), changed);
    }
}

/// The results of a stored run apart from their warnings, and what was said about its file.
fn reported(folder: &Folder, name: &str) -> (Vec<serde_json::Value>, String) {
    let ran = folder.pqshake(&format!("report {name} --format json")).exits(0);
    let mut results = ran.results();
    for result in &mut results {
        result["warnings"].take();
    }
    (results, ran.err)
}

#[test]
fn lines_that_were_stored_twice_count_once_in_every_kind_of_run() {
    for name in ["run", "emulated", "load", "memory", "primitives", "timing"] {
        let folder = crate::released::fixtures();
        let file = format!("{name}/results.jsonl");
        let ((expected, _), whole) = (reported(&folder, name), folder.read(&file));
        for doubled in [whole.lines().map(|line| format!("{line}\n{line}\r\n")).collect(), whole.repeat(2)] {
            folder.write(&file, doubled);
            let (results, said) = reported(&folder, name);
            assert_eq!(results, expected, "{name}");
            assert_says(said, "as stored twice; every record counts once");
        }
    }
}

#[test]
fn after_a_power_cut_whole_records_are_kept_and_resume_completes_the_run() {
    let folder = Folder::new();
    folder.results("run --kex X25519,P-256 --samples 20 --out o");
    let whole = folder.read("o/results.jsonl");
    let lines: Vec<_> = whole.split_inclusive('\n').collect();
    let (kept, next, nul) = (lines[..10].concat(), lines[10], "\0".repeat(4096));
    for (tail, samples) in [
        (format!("{nul}\n"), 7),
        (format!("{}{nul}", &next[..50]), 7),
        (format!("{}{nul}", next.trim_end()), 8),
        (format!("{}{nul}{}{}", &next[..50], &lines[11][50..], lines[12]), 8),
    ] {
        folder.write("o/results.jsonl", format!("{kept}{tail}"));
        let (results, said) = reported(&folder, "o");
        assert_eq!(numbers(&results, "samples").iter().sum::<f64>(), f64::from(samples));
        assert_says(said, "left out NUL bytes, such as a power cut leaves, in line 11 of results.jsonl");
        assert_resumes(&folder, 20.0);
        assert!(stored(&folder).complete);
    }
}

#[test]
fn an_enormous_line_is_left_out_without_being_held_in_memory() {
    let folder = crate::released::fixtures();
    let (expected, _) = reported(&folder, "run");
    let lengthen = |name: &str| {
        let file = fs::File::options().append(true).create(true).open(folder.path(name)).unwrap();
        file.set_len(3 << 30).unwrap();
    };
    let limited = |name: &str| {
        let script = format!("ulimit -d 1500000; exec \"$0\" report {name} --format json");
        Ran::of(folder.command("bash", "-c").args([&script, PQSHAKE]))
    };
    lengthen("run/results.jsonl");
    let ran = limited("run").exits(0);
    assert_eq!(numbers(&ran.results(), "samples"), numbers(&expected, "samples"));
    assert_says(&ran.results()[0]["warnings"], "as longer than the limit of 64 MiB");

    lengthen("results.jsonl");
    assert_says(limited(".").exits(2).err, "line 1: not a pqshake record (it is longer than the limit of 256 MiB)");
}
