//! Lists C files, and precompiles a header that they share.

use std::fs;
use std::path::{Path, PathBuf};

/// The C and assembly files of a folder, in a fixed order.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).expect("it is in the crate");
    let mut files: Vec<_> = entries.map(|entry| entry.expect("it is in the crate").path()).collect();
    files
        .retain(|file| file.extension().is_some_and(|extension| ["c", "s", "S"].iter().any(|kind| extension == *kind)));
    files.sort();
    files
}

/// Reading the AVX2 intrinsics takes GCC longer than compiling most of these files, so it reads them once. If this
/// fails, GCC uses the plain header.
pub fn precompile(build: &cc::Build, header: &Path) {
    let (tool, precompiled) = (build.get_compiler(), header.with_extension("h.gch"));
    fs::remove_file(&precompiled).ok();
    if tool.is_like_gnu() {
        tool.to_command().args(["-x", "c-header"]).arg(header).arg("-o").arg(precompiled).status().ok();
    }
}
