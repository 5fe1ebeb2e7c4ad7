//! Compiles the C code whose crates cannot be linked as they are, or take long to build. PQClean's schemes and SIKE get
//! the hashes and the random numbers of `pqcrypto-internals`.

mod c_files;
mod liboqs;
mod pqclean;
mod sources;

use std::fs;
use std::path::{Path, PathBuf};

use sources::{folders, variable};

fn main() {
    println!("cargo::rerun-if-changed=build");
    pqclean::compile(&compiler(), &folders(pqclean::FAMILIES.map(|(name, _)| name), &[]));
    let [old_liboqs] = folders(["oqs-sys"], &[]).map(|folder| folder.join("liboqs/src"));
    sike(&old_liboqs.join("kem/sike"));
    liboqs::compile(&old_liboqs);
}

fn compiler() -> cc::Build {
    let mut build = cc::Build::new();
    build.include(variable("DEP_PQCRYPTO_INTERNALS_INCLUDEPATH")).warnings(false).cargo_warnings(false);
    build
}

fn sike(source: &Path) {
    let headers = PathBuf::from(variable("OUT_DIR"));
    fs::create_dir_all(headers.join("oqs")).expect("the folder is ours");
    for (name, text) in [
        ("common.h", ""),
        ("rand.h", "#include <randombytes.h>\n#define OQS_randombytes randombytes\n"),
        ("sha3.h", "#include <fips202.h>\n#define OQS_SHA3_shake256 shake256\n"),
    ] {
        fs::write(headers.join("oqs").join(name), text).expect("the folder is ours");
    }
    let arch = variable("CARGO_CFG_TARGET_ARCH");
    let base = |set: &str| {
        let mut build = compiler();
        build.include(&headers).define("COMPILER_GCC", None).file(source.join(format!("external/P{set}/P{set}.c")));
        build
    };

    // The portable build gets names of its own, so that both can be linked.
    let namespace = fs::read_to_string(source.join("oqs_namespace_sike.h")).expect("it is in the crate");
    let inner = namespace.split_whitespace().filter(|word| word.starts_with("oqs_kem_sike_"));
    let inner: Vec<_> = inner.map(String::from).collect();
    for set in ["434", "751"] {
        let mut names = inner.clone();
        names.extend(["keypair", "encaps", "decaps"].map(|call| format!("OQS_KEM_sike_p{set}_{call}")));
        for call in ["random_mod_order", "EphemeralKeyGeneration", "EphemeralSecretAgreement"] {
            names.extend(["A", "B"].map(|party| format!("oqs_kem_sidh_p{set}_{call}_{party}")));
        }
        let mut portable = base(set);
        for name in names {
            portable.define(&name, format!("portable_{name}").as_str());
        }
        // These two only choose the size of a word.
        let word = if variable("CARGO_CFG_TARGET_POINTER_WIDTH") == "64" { "_AMD64_" } else { "_X86_" };
        portable.define("_GENERIC_", None).define(word, None).compile(&format!("sike{set}_portable"));

        let (folder, file, switches): (_, _, &[_]) = match arch.as_str() {
            "x86_64" => ("AMD64", "fp_x64_asm.S", &["_AMD64_", "_MULX_", "_ADX_"]),
            "aarch64" => ("ARM64", "fp_arm64_asm.S", &["_ARM64_"]),
            _ => continue,
        };
        let mut assembly = base(set);
        for switch in switches {
            assembly.define(switch, None);
        }
        assembly.define(&format!("USE_SIKEP{set}_ASM"), None).asm_flag("-Wa,--noexecstack");
        assembly.file(source.join(format!("external/P{set}/{folder}/{file}"))).compile(&format!("sike{set}_assembly"));
    }
}
