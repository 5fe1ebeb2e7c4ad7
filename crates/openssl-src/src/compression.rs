//! Compiles the three compression libraries of RFC 8879. Each function returns the folder of its library's headers.

use std::fs;
use std::path::{Path, PathBuf};

pub fn zlib(source: &Path) -> PathBuf {
    let files =
        ["adler32", "compress", "crc32", "deflate", "inffast", "inflate", "inftrees", "trees", "uncompr", "zutil"];
    compiler().files(files.map(|name| source.join(format!("{name}.c")))).compile("pqshake_zlib");
    source.into()
}

pub fn brotli(source: &Path) -> PathBuf {
    let include = source.join("include");
    compiler().include(&include).files(c_files(source, &["common", "dec", "enc"])).compile("pqshake_brotli");
    include
}

pub fn zstd(source: &Path) -> PathBuf {
    let files = c_files(source, &["common", "compress", "decompress"]);
    compiler().define("ZSTD_DISABLE_ASM", None).files(files).compile("pqshake_zstd");
    source.into()
}

fn compiler() -> cc::Build {
    let mut build = cc::Build::new();
    // Distributions build these libraries at this level.
    build.opt_level(2).warnings(false).cargo_warnings(false);
    build
}

fn c_files(source: &Path, folders: &[&str]) -> Vec<PathBuf> {
    let entries = folders.iter().flat_map(|folder| fs::read_dir(source.join(folder)).expect("it is in the crate"));
    let paths = entries.map(|entry| entry.expect("the crate is readable").path());
    let mut files: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "c")).collect();
    files.sort();
    files
}
