//! Compiles wolfSSL with `c/user_settings.h`. The build script of `wolfssl-sys`, which holds the sources, is not used:
//! it needs libclang and autotools, and leaves ML-DSA out.

#[path = "../crypto/build/sources.rs"]
mod sources;

use std::fs;

use sources::{folders, variable};

const DEFINES: [&str; 7] = [
    "WOLFSSL_USER_SETTINGS",
    "WITH_ASSEMBLY",
    "WITH_ML_KEM",
    "WITH_KYBER",
    "WITH_ML_DSA",
    "WITH_FALCON",
    "WITH_SLH_DSA",
];

const X86_64_ASSEMBLY: &str =
    "aes aes_gcm aes_x86_64 chacha fe_x25519 poly1305 sha256 sha3 sha512 sp_x86_64 wc_mldsa wc_mlkem";

const OUR_SOURCES: [&str; 3] = ["c/internals.c", "c/primitives.c", "c/tls13.c"];

fn main() {
    for file in OUR_SOURCES.into_iter().chain(["c/user_settings.h"]) {
        println!("cargo::rerun-if-changed={file}");
    }
    if !cfg!(feature = "wolfssl") {
        return;
    }
    let [source] = folders(["wolfssl-sys"], &["--all-features"]).map(|folder| folder.join("wolfssl-src"));
    let mut build = cc::Build::new();
    build.include("c").include(&source).flag("-fwrapv").asm_flag("-Wa,--noexecstack").warnings(false);
    for name in DEFINES {
        build.define(name, None);
    }
    if variable("CARGO_CFG_TARGET_ARCH") == "x86_64" {
        build
            .flag("-maes")
            .files(X86_64_ASSEMBLY.split(' ').map(|name| source.join(format!("wolfcrypt/src/{name}_asm.S"))));
    }
    for folder in ["src", "wolfcrypt/src"] {
        let files = fs::read_dir(source.join(folder)).expect("it is in the crate").flatten().map(|entry| entry.path());
        let mut files: Vec<_> =
            files.filter(|file| file.extension().is_some_and(|extension| extension == "c")).collect();
        // `c/tls13.c` includes this one.
        files.retain(|file| !file.ends_with("tls13.c"));
        files.sort();
        build.files(files);
    }
    build.files(OUR_SOURCES).compile("wolfssl");
}
