//! For build scripts: finds the crates that are dependencies only for the C sources inside them.

use std::env;
use std::path::PathBuf;

use cargo_metadata::MetadataCommand;

/// The value of an environment variable that Cargo sets for build scripts.
pub fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"))
}

/// The folder of each named crate. `flags` go to `cargo metadata`.
pub fn folders<const N: usize>(names: [&str; N], flags: &[&str]) -> [PathBuf; N] {
    let options: Vec<_> = ["--locked"].iter().chain(flags).map(ToString::to_string).collect();
    let metadata = MetadataCommand::new().other_options(options).exec();
    let metadata = metadata.unwrap_or_else(|error| panic!("{error}; offline, run `cargo fetch` first"));
    names.map(|name| {
        let package = metadata.packages.iter().find(|package| package.name == name).expect("it is a dependency");
        package.manifest_path.with_file_name("").into()
    })
}
