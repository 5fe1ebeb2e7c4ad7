//! Compiles the schemes of PQClean from the sources inside the `pqcrypto` crates, with the flags of those crates.
//!
//! Their own build scripts take over twice as long, since they compile parameter sets that pqshake lacks, and read the
//! AVX2 intrinsics again for each file.

use std::fs;
use std::path::PathBuf;

use crate::c_files::{files_in, precompile};
use crate::sources::variable;

/// Each crate, and its parameter sets. [`compile`] takes their folders in this order.
pub const FAMILIES: [(&str, &str); 7] = [
    ("pqcrypto-kyber", "kyber512 kyber768 kyber1024 kyber512-90s kyber768-90s kyber1024-90s"),
    ("pqcrypto-ntru", "ntruhps2048509 ntruhps2048677 ntruhps4096821 ntruhrss701"),
    ("pqcrypto-saber", "lightsaber saber firesaber"),
    ("pqcrypto-newhope", "newhope512cca newhope1024cca"),
    ("pqcrypto-falcon", "falcon-512 falcon-1024"),
    ("pqcrypto-dilithium", "dilithium2 dilithium3 dilithium5 dilithium2aes dilithium3aes dilithium5aes"),
    (
        "pqcrypto-sphincsplus",
        "sphincs-sha2-128f-simple sphincs-sha2-128s-simple sphincs-sha2-192f-simple sphincs-sha2-192s-simple \
         sphincs-sha2-256f-simple sphincs-sha2-256s-simple sphincs-shake-128f-simple sphincs-shake-128s-simple \
         sphincs-shake-192f-simple sphincs-shake-192s-simple sphincs-shake-256f-simple sphincs-shake-256s-simple",
    ),
];

pub fn compile(portable: &cc::Build, crates: &[PathBuf]) {
    let (out, mut sizes) = (PathBuf::from(variable("OUT_DIR")), "#include <stddef.h>\n".to_owned());
    let variants = Vec::from_iter([("clean", portable.clone())].into_iter().chain(simd(portable.clone())));
    for (folder, (_, sets)) in crates.iter().map(|folder| folder.join("pqclean")).zip(FAMILIES) {
        for (set, (variant, build)) in sets.split(' ').flat_map(|set| variants.iter().map(move |each| (set, each))) {
            // The NEON code of SPHINCS+ needs the SHA-3 instructions, which few CPUs have.
            if *variant == "aarch64" && set.starts_with("sphincs") {
                continue;
            }
            let kinds = [
                ("crypto_kem", &["PUBLICKEYBYTES", "SECRETKEYBYTES", "CIPHERTEXTBYTES", "BYTES"][..]),
                ("crypto_sign", &["PUBLICKEYBYTES", "SECRETKEYBYTES", "BYTES"]),
            ];
            let sources = kinds.map(|(kind, lengths)| (folder.join(kind).join(set).join(variant), lengths));
            let Some((source, lengths)) = sources.into_iter().find(|(source, _)| source.exists()) else { continue };
            let name = format!("PQCLEAN_{}_{variant}", set.replace('-', "")).to_uppercase();
            build.clone().include(folder.join("common")).include(&source).files(files_in(&source)).compile(&name);
            // The bindings take the sizes of their buffers from here.
            let lengths = Vec::from_iter(lengths.iter().map(|length| format!("{name}_CRYPTO_{length}"))).join(", ");
            let header = source.join("api.h");
            sizes += &format!("#include \"{}\"\nconst size_t {name}_sizes[] = {{{lengths}}};\n", header.display());
        }
    }
    fs::write(out.join("pqclean_sizes.c"), sizes).expect("the folder is ours");
    portable.clone().file(out.join("pqclean_sizes.c")).compile("pqclean_sizes");
}

/// The name of the folders that hold the target's SIMD code, and the settings for that.
fn simd(mut build: cc::Build) -> Option<(&'static str, cc::Build)> {
    match variable("CARGO_CFG_TARGET_ARCH").as_str() {
        "x86_64" => {
            let header = PathBuf::from(variable("OUT_DIR")).join("intrinsics.h");
            fs::write(&header, "#ifndef __ASSEMBLER__\n#include <immintrin.h>\n#endif\n").expect("the folder is ours");
            precompile(build.flags(["-mavx2", "-mbmi2", "-mbmi", "-maes", "-mpopcnt", "-mpclmul"]), &header);
            build.flag("-include").flag(header);
            Some(("avx2", build))
        }
        "aarch64" => Some(("aarch64", build.flag("-march=armv8-a").clone())),
        _ => None,
    }
}
