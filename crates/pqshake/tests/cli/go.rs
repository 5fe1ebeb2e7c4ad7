//! Builds the Go peers.

use std::path::PathBuf;

use crate::outside;
use crate::support::{Folder, Ran};

/// One of the programs in `tests/go`, built into the folder.
pub fn go_program(package: &str, folder: &Folder) -> Option<PathBuf> {
    let mut build = folder.command(outside::program("go")?, "build -buildvcs=false -o");
    build.arg(folder.path("peer")).arg(package).current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/go"));
    Ran::of(&mut build).exits(0);
    Some(folder.path("peer"))
}
