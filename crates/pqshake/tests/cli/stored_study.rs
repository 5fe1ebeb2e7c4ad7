//! The `study.toml` that every run stores, and that repeats it.

use std::fs;
use std::path::Path;

use pqshake_results::{Plan, read_header};

use crate::servers::Server;
use crate::support::{Folder, PQSHAKE, Ran, assert_says};

/// The plans that are stored in a folder, or else in the folders of its steps.
fn plans(folder: &Path) -> Vec<Plan> {
    let mut folders: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    folders.insert(0, folder.into());
    folders.iter().filter(|folder| folder.is_dir()).filter_map(|folder| Some(read_header(folder).ok()?.plan)).collect()
}

/// Runs a stored study from another working directory, in which a variable asks for another signature.
fn repeated(study: &Path, words: &str) -> Vec<Plan> {
    let elsewhere = Folder::new();
    let mut command = elsewhere.command(PQSHAKE, &format!("run {words} --out again"));
    Ran::of(command.arg(study).env("SIG_ALG", "Ed448")).exits(0);
    plans(&elsewhere.path("again"))
}

#[track_caller]
fn assert_repeats(folder: &Folder, out: &str) {
    let (original, study) = (plans(&folder.path(out)), format!("{out}/study.toml"));
    assert!(!original.is_empty() && original == repeated(&folder.path(&study), ""), "{}", folder.read(&study));
}

#[test]
fn every_command_stores_a_study_that_plans_it_again_from_any_folder() {
    let server = Server::builtin("");
    let folder = &server.folder;
    fs::create_dir(folder.path("a,b")).unwrap();
    folder.write("a,b/body.json", "{}");
    let commands = [
        "run --network memory --samples 1",
        "run --like chain.pem --kex X25519 --mutual=false,true --samples 1 --repeat 2 --format csv",
        "run --like web --sig ECDSA-P256 --compress none,zlib --samples 1",
        "run --cert chain.pem --key key.pem --ca ca.pem --upload @a,b/body.json --method PUT --samples 1",
        &format!("run --target {} --samples 1", server.trusted()),
        &format!("load {} --rate 50 --duration 200ms", server.trusted()),
        "load --server builtin --kex X25519 --rate 50 --duration 200ms",
        "memory --kex X25519 --handshake full,resumed --samples 1",
        "primitives Ed25519 X25519 --sig ML-DSA-44 --samples 3 --budget 20s",
        "primitives --samples 1",
        "timing ML-KEM-512 --samples 100",
    ];
    for (out, words) in commands.iter().enumerate() {
        folder.pqshake(&format!("{words} --out {out}")).exits(0);
        assert_repeats(folder, &out.to_string());
    }
    assert!(!folder.read("1/study.toml").contains("format"));
}

#[test]
fn what_environment_variables_chose_is_in_the_study() {
    let folder = Folder::new();
    for (out, words) in
        [("run", "--samples 1"), ("memory", "--samples 1"), ("load", "--server builtin --rate 20 --duration 200ms")]
    {
        let mut command = folder.command(PQSHAKE, &format!("{out} {words} --out {out}"));
        Ran::of(command.envs([("KEM_ALG", "P-256:X448"), ("TC_DELAY", "1ms")])).exits(0);
        assert_says(folder.read(&format!("{out}/study.toml")), r#"kex = ["P-256", "X448"]"#);
        assert_repeats(&folder, out);
    }
}

const STEPS: &str = r#"
title = "\"Quotes\", a \\ and\n[[step]] # in a title"
kex = "X25519"
samples = 1
full = { samples = 2 }

[[step]]
name = "chain"
like = "chain.pem"

[[step]]
name = "heap"
command = "memory"

[[step]]
name = "verdict"
command = "advise"
policy = "policy.toml"
"#;

fn with_steps() -> Folder {
    let folder = Folder::new();
    folder.pqshake("certs new --sig ECDSA-P256 --out mine").exits(0);
    folder.write("mine/policy.toml", "min-level = 1");
    folder.write("mine/study.toml", STEPS);
    folder
}

#[test]
fn a_study_is_stored_with_the_effects_of_its_flags() {
    let folder = with_steps();
    for (out, words) in ["", "--full --kex P-256 --seed 7", "--step chain", "--step heap,verdict"].iter().enumerate() {
        folder.results(&format!("run mine/study.toml {words} --out {out}"));
        assert_repeats(&folder, &out.to_string());
    }
}

#[test]
fn the_users_own_study_in_the_output_folder_is_kept() {
    let folder = with_steps();
    for words in ["", "--resume"] {
        let ran = folder.pqshake(&format!("run mine/study.toml --out mine {words}")).exits(0);
        assert_says(ran.err, "mine/study.toml is kept as it was; mine/study-2.toml repeats this run");
    }
    assert_eq!(folder.read("mine/study.toml"), STEPS);
    assert!(!folder.path("mine/study-3.toml").exists());
    assert!(repeated(&folder.path("mine/study-2.toml"), "") == plans(&folder.path("mine")));

    // A stored study that the user has copied somewhere is theirs too.
    fs::create_dir(folder.path("copy")).unwrap();
    folder.write("copy/study.toml", folder.read("mine/study-2.toml"));
    folder.results("run copy/study.toml --samples 2 --out copy");
    assert_eq!(folder.read("copy/study.toml"), folder.read("mine/study-2.toml"));
}

#[test]
fn resuming_with_more_steps_updates_the_study_unless_it_was_edited() {
    let folder = with_steps();
    for out in ["plain", "edited"] {
        folder.results(&format!("run mine/study.toml --step chain --out {out}"));
    }
    let edited = format!("# My notes\n{}", folder.read("edited/study.toml"));
    folder.write("edited/study.toml", &edited);
    for out in ["plain", "edited"] {
        folder.results(&format!("run mine/study.toml --resume --out {out}"));
    }
    assert_eq!(folder.read("edited/study.toml"), edited);
    assert_repeats(&folder, "plain");

    let stored = folder.read("plain/study.toml");
    for words in ["", "plain/study.toml"] {
        folder.results(&format!("run {words} --resume --out plain"));
        assert_eq!(folder.read("plain/study.toml"), stored);
    }
}

#[test]
fn a_shard_stores_the_study_of_the_whole_plan() {
    let (folder, run) = (Folder::new(), "run --kex X25519,P-256,X448 --samples 1 --seed 5");
    for words in ["--out whole", "--shard 2/2 --out shards", "--shard 1/2 --out shards"] {
        folder.results(&format!("{run} {words}"));
    }
    for out in ["shards", "shards/shard-1-of-2", "shards/shard-2-of-2"] {
        assert_eq!(folder.read(&format!("{out}/study.toml")), folder.read("whole/study.toml"));
    }
    let shard = folder.path("shards/shard-2-of-2");
    assert!(repeated(&shard.join("study.toml"), "--shard 2/2") == plans(&shard));
}

#[test]
fn secrets_are_not_stored_and_the_study_says_what_to_give_again() {
    let (folder, header) = (Folder::new(), "--header 'Authorization: s3cret'");
    folder.pqshake("certs new --sig ECDSA-P256 --out .").exits(0);
    let words = format!("run --cert chain.pem --key key.pem --ca ca.pem --samples 1 {header} --out o");
    Ran::of(folder.command(PQSHAKE, &words).env("PQSHAKE_PASSPHRASE", "s3cret")).exits(0);
    let study = folder.read("o/study.toml");
    assert!(!study.contains("s3cret") && study.contains("--header") && study.contains("--passphrase-file"), "{study}");
    assert_says(folder.refusal("run o/study.toml"), "the value of this header was not stored");
    assert!(repeated(&folder.path("o/study.toml"), header) == plans(&folder.path("o")));
}
