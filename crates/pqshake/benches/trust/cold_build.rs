//! The time of a first build on two cores, against that of the last release.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use crate::support::{Folder, Ran};

const RELEASE: &str = "62bf467";

pub fn against_the_release() {
    println!("A cold `cargo build --release` on two cores, with the crates downloaded (target: under 6 minutes)");
    let [own, released] = ["HEAD", RELEASE].map(minutes);
    println!("  HEAD {own:.1} min, {RELEASE} {released:.1} min: {:.2} times", own / released);
}

fn minutes(commit: &str) -> f64 {
    let (folder, repository) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    let run = |words: &[&str]| {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(folder.path("")).env("CARGO_TARGET_DIR", folder.path("target"));
        Ran::of(command.env_remove("CARGO_MAKEFLAGS")).exits(0)
    };
    run(&["git", "clone", "--quiet", repository.to_str().unwrap(), "."]);
    run(&["git", "checkout", "--quiet", commit]);
    run(&["cargo", "fetch", "--locked"]);
    let start = Instant::now();
    run(&["taskset", "--cpu-list", "0,1", "cargo", "build", "--release", "--locked", "--bin", "pqshake"]);
    start.elapsed().as_secs_f64() / 60.0
}
