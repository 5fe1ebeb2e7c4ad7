//! Learns how the OpenSSL that is being linked was built.

use std::{env, fs, path::Path};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(vendored_openssl, generic_nist_curves, openssl_compression, openssl_ech)");

    let version = env::var("DEP_OPENSSL_VERSION_NUMBER").ok().and_then(|hex| u64::from_str_radix(&hex, 16).ok());
    if version < Some(0x3050_0000) {
        println!(
            "cargo::error=pqshake needs OpenSSL 3.5 or later; point OPENSSL_DIR at one, or unset OPENSSL_NO_VENDOR"
        );
    }
    if env::var_os("DEP_OPENSSL_VENDORED").is_some() {
        println!("cargo::rustc-cfg=vendored_openssl");
    }

    let include = env::var("DEP_OPENSSL_INCLUDE").unwrap_or_default();
    println!("cargo::rustc-env=LINKED_OPENSSL_HEADERS={include}");

    // Debian keeps this header in a folder for the architecture.
    let arch = format!("{}-linux-gnu", env::var("CARGO_CFG_TARGET_ARCH").unwrap_or_default());
    let header = ["", &arch]
        .into_iter()
        .find_map(|folder| fs::read_to_string(Path::new(&include).join(folder).join("openssl/configuration.h")).ok());
    let lacks = |feature: &str| header.iter().flat_map(|text| text.split_whitespace()).any(|word| word == feature);
    if lacks("OPENSSL_NO_EC_NISTP_64_GCC_128") {
        println!("cargo::rustc-cfg=generic_nist_curves");
    }
    if !lacks("OPENSSL_NO_COMP") {
        println!("cargo::rustc-cfg=openssl_compression");
    }
    if version >= Some(0x4000_0000) && !lacks("OPENSSL_NO_ECH") {
        println!("cargo::rustc-cfg=openssl_ech");
    }
}
