//! Finds the commit that the command is built from, and gives it to the compiler as `PQSHAKE_COMMIT`.
//!
//! The value is empty without git or outside a checkout, and ends in `-dirty` if the sources differ from the commit.

use std::path::Path;
use std::process::Command;

/// The root of the workspace, from the folder in which a build script runs.
const ROOT: &str = "../..";

/// The files that the command is built from, as git's pathspecs. A change to any other needs no new build.
const SOURCES: [&str; 6] =
    ["Cargo.toml", "Cargo.lock", "crates", ":!crates/*/tests/*", ":!crates/*/benches/*", ":!crates/*/examples/*"];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // An archive of the sources may have been unpacked inside some other repository.
    let is_a_checkout = Path::new(ROOT).join(".git").exists();
    let commit = if is_a_checkout && cfg!(feature = "cli") { commit() } else { None };
    println!("cargo::rustc-env=PQSHAKE_COMMIT={}", commit.unwrap_or_default());
}

/// Describes the commit, and tells cargo which files could change that description.
fn commit() -> Option<String> {
    let hash = git(&["rev-parse", "--short=7", "HEAD"], &[])?;
    let branch = git(&["symbolic-ref", "--quiet", "HEAD"], &[]);
    for reference in branch.as_deref().into_iter().chain(["HEAD"]) {
        watch(&git(&["rev-parse", "--git-path", reference], &[])?);
    }
    // A repository may keep its references in tables, and not in a file each.
    let tables = git(&["rev-parse", "--git-common-dir"], &[])? + "/reftable";
    if Path::new(ROOT).join(&tables).exists() {
        watch(&tables);
    }
    git(&["ls-files", "-z"], &SOURCES)?.split_terminator('\0').for_each(watch);
    let changes = git(&["status", "--porcelain", "--untracked-files=no"], &SOURCES)?;
    Some(if changes.is_empty() { hash } else { hash + "-dirty" })
}

/// Watches a file, or its folder if it is missing, since cargo would run this script in every build for a missing file.
fn watch(file: &str) {
    if let Some(path) = Path::new(ROOT).join(file).ancestors().find(|path| path.exists()) {
        println!("cargo::rerun-if-changed={}", path.display());
    }
}

/// The output of a git command that succeeded.
fn git(arguments: &[&str], paths: &[&str]) -> Option<String> {
    let mut command = Command::new("git");
    // These are set if the build runs in a hook of another repository.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    let output = command.current_dir(ROOT).arg("--no-optional-locks").args(arguments).args(paths).output().ok()?;
    let text = String::from_utf8(output.stdout).ok().filter(|_| output.status.success())?;
    Some(text.trim_end().into())
}
