//! For build scripts: finds crates that are listed only for the C sources inside them.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"))
}

/// `flags` go to `cargo metadata`.
pub fn folders<const N: usize>(names: [&str; N], flags: &[&str]) -> [PathBuf; N] {
    let mut command = Command::new(variable("CARGO"));
    let output = command.args(["metadata", "--format-version=1", "--locked"]).args(flags).output().expect("Cargo runs");
    assert!(output.status.success(), "{}; offline, run `cargo fetch` first", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).expect("Cargo prints JSON");
    let packages = metadata["packages"].as_array().expect("Cargo lists the packages");
    names.map(|name| {
        let package = packages.iter().find(|package| package["name"] == name).expect("it is a dependency");
        Path::new(package["manifest_path"].as_str().expect("it is a path")).with_file_name("")
    })
}
