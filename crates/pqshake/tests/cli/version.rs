//! The commit that `--version` and every result name.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::released::fixtures;
use crate::support::Folder;

fn environment(folder: &Folder, words: &str) -> Value {
    let printed = folder.pqshake(&format!("{words} --format json")).exits(0).out;
    serde_json::from_str::<Value>(&printed).unwrap()["environment"].take()
}

/// The commit of this checkout, if it is one.
fn head() -> Option<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let output = Command::new("git").args(["rev-parse", "--short=7", "HEAD"]).current_dir(&root).output().ok()?;
    (output.status.success() && root.join(".git").exists())
        .then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

#[test]
fn the_version_and_a_stored_run_name_the_commit_of_the_checkout() {
    let folder = Folder::new();
    folder.results("run --kex X25519 --samples 1 --out o");
    let (stored, version) = (environment(&folder, "report o"), env!("CARGO_PKG_VERSION"));
    let commit = stored["pqshake_commit"].as_str();
    assert_eq!(commit.map(|commit| commit.trim_end_matches("-dirty").to_owned()), head());
    assert_eq!(stored["pqshake_version"], version);
    let suffix = commit.map(|commit| format!(" ({commit})")).unwrap_or_default();
    assert_eq!(folder.pqshake("--version").exits(0).out, format!("pqshake {version}{suffix}\n"));
}

#[test]
fn the_commit_of_a_run_that_an_earlier_release_stored_is_null() {
    assert_eq!(environment(&fixtures(), "report run").get("pqshake_commit"), Some(&Value::Null));
}

#[test]
fn a_shard_of_another_commit_is_resumed_and_merged() {
    let folder = Folder::new();
    for shard in ["1/2", "2/2"] {
        folder.results(&format!("run --kex X25519,P-256,X448 --samples 2 --shard {shard} --out o"));
    }
    let shard = "o/shard-2-of-2";
    folder.copy_run(shard, shard, |record| {
        if record["kind"] == "run" {
            record["environment"]["pqshake_commit"] = "0000000".into();
        }
    });
    let file = format!("{shard}/results.jsonl");
    folder.write(&file, format!("{}\n", folder.read(&file).lines().next().unwrap()));
    folder.results(&format!("run --resume --out {shard}"));
    let merged = folder.results("report o");
    assert!(merged.len() == 3 && merged.iter().all(|result| result["run"] == 0 && result["status"] == "ok"));
}
