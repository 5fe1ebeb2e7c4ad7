//! `run --jobs`: rounds on several cores at once.

use std::collections::{BTreeMap, BTreeSet};

use pqshake_results::Run;

use crate::servers::Server;
use crate::support::{Folder, PQSHAKE, Ran, assert_says, number, numbers};

/// The sets of cores that the batches of each round ran on.
fn cores_by_round(run: &Run) -> BTreeMap<u32, BTreeSet<&[usize]>> {
    let mut rounds: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for batch in run.cells.iter().flat_map(|data| &data.batches) {
        rounds.entry(batch.round).or_default().insert(batch.cores.as_slice());
    }
    rounds
}

fn stored(folder: &Folder) -> Run {
    pqshake_results::read(&folder.path("o")).unwrap()
}

#[test]
fn each_round_runs_with_its_baseline_on_the_cores_of_one_job() {
    let folder = Folder::new();
    let words = "run --kex X25519,P-384,X25519MLKEM768 --network memory,loopback --samples 101 --jobs 2 --out o";
    let results = folder.results(words);
    assert_eq!(numbers(&results, "samples"), [101.0; 6]);
    assert!(number(&results[1], "vs_baseline/ratio") > 1.2, "{:#}", results[1]);

    let run = stored(&folder);
    let rounds = cores_by_round(&run);
    assert!(rounds.values().all(|cores| cores.len() == 1), "{rounds:?}");
    let jobs = Vec::from_iter(BTreeSet::from_iter(rounds.into_values().flatten()));
    assert!(jobs.len() == 2 && jobs[0].iter().all(|core| !jobs[1].contains(core)), "{jobs:?}");
    for data in &run.cells {
        assert!(data.batches.is_sorted_by(|a, b| a.round < b.round));
    }
    for result in &results {
        let shares_a_core = jobs[0].len() == 1 && result["network"]["name"] == "loopback";
        assert_eq!(result["warnings"].to_string().contains("shared one core"), shares_a_core, "{result:#}");
    }
    assert_says(folder.pqshake("report o --details").exits(0).out, "--jobs");
}

#[test]
fn a_slow_configuration_has_its_baseline_before_and_after_it_in_one_job() {
    let folder = Folder::new();
    let words = "run --sig Ed25519,SLH-DSA-SHA2-128s --intermediates 0 --precision 90% --budget 10min --jobs 2 --out o";
    let results = folder.results(words);
    assert!(number(&results[1], "vs_baseline/ci/0") > 10.0 && number(&results[1], "samples") >= 10.0, "{results:#?}");
    let run = stored(&folder);
    let rounds = |cell: usize| Vec::from_iter(run.cells[cell].batches.iter().map(|batch| (batch.round, &batch.cores)));
    assert_eq!(rounds(0), rounds(1));
    let report = folder.pqshake("report o").exits(0).out;
    assert_eq!(report.contains("overstates"), rounds(0)[0].1.len() == 1, "{report}");
}

#[test]
fn jobs_count_whole_windows_and_skip_what_is_unsupported() {
    let words = "run --kex X25519,X448 --stack s2n --window 20ms --windows 7 --jobs 2 --out o";
    let folder = Folder::new();
    assert_eq!(folder.results(words)[1]["status"], "unsupported");
    assert_eq!(stored(&folder).cells[0].batches.iter().filter(|batch| batch.window.is_some()).count(), 7);
}

#[test]
fn one_core_an_emulated_path_and_a_target_get_no_jobs() {
    let server = Server::builtin("--threads 1");
    let first_core = nix::sched::sched_getcpu().unwrap();
    let target = format!("--target 127.0.0.1:{} --insecure", server.port);
    for (prefix, flags) in
        [(format!("taskset -c {first_core}"), ""), (String::new(), "--rtt 1ms"), (String::new(), &target)]
    {
        let folder = Folder::new();
        let words = format!("{prefix} {PQSHAKE:?} run --kex X25519 --samples 6 --jobs 2 {flags} --out o");
        Ran::of(&mut folder.command("env", &words)).exits(0);
        assert!(stored(&folder).cells[0].batches.iter().all(|batch| batch.cores.is_empty()), "{words}");
    }
}
