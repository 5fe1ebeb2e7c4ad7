//! Compiles liboqs's AES, SHA-2 and SHA-3 once for each variant, so that the portable schemes run portable code
//! throughout, and the AVX2 schemes run AES-NI and AVX2 Keccak.

use std::collections::BTreeSet;
use std::fs;

use super::{Compiler, Variant};

/// The files that name every global symbol of AES, SHA-2 and SHA-3.
const DECLARATIONS: [&str; 12] = [
    "aes/aes.h",
    "aes/aes_ops.h",
    "aes/aes_local.h",
    "aes/aes_impl.c",
    "sha2/sha2.h",
    "sha2/sha2_ops.h",
    "sha2/sha2_local.h",
    "sha2/sha2_impl.c",
    "sha3/sha3.h",
    "sha3/sha3_ops.h",
    "sha3/sha3.c",
    "sha3/xkcp_sha3.c",
];

/// The functions of the Keccak permutation that SHA-3 calls.
const KECCAK_CALLS: [&str; 6] = [
    "KeccakP1600_Initialize",
    "KeccakP1600_AddByte",
    "KeccakP1600_AddBytes",
    "KeccakP1600_Permute_24rounds",
    "KeccakP1600_ExtractBytes",
    "KeccakF1600_FastLoop_Absorb",
];

/// C macros that put the variant's name before each global symbol, so that both variants can be linked.
pub fn renaming(compiler: &Compiler) -> String {
    let common = compiler.source.join("common");
    let text = DECLARATIONS.map(|file| fs::read_to_string(common.join(file)).expect("it is in the crate")).concat();
    let is_symbol = |word: &&str| {
        let has_prefix = ["OQS_AES", "OQS_SHA", "oqs_aes", "oqs_sha"].iter().any(|prefix| word.starts_with(prefix));
        // Macros are in capitals.
        (has_prefix && word.contains(char::is_lowercase)) || word.ends_with("_default_callbacks")
    };
    let symbols: BTreeSet<_> = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(is_symbol).collect();
    symbols.iter().map(|symbol| format!("#define {symbol} {}_{symbol}\n", compiler.name())).collect()
}

pub fn compile(compiler: &Compiler) {
    let common = compiler.source.join("common");
    let mut build = compiler.build();
    let files =
        ["aes/aes", "aes/aes_impl", "sha2/sha2", "sha2/sha2_impl", "sha2/sha2_c", "sha3/sha3", "sha3/xkcp_sha3"];
    let aes: &[_] = compiler.choose(&["aes/aes_c"], &["aes/aes128_ni", "aes/aes256_ni"]);
    build.files(files.iter().chain(aes).map(|file| common.join(format!("{file}.c"))));
    if compiler.variant == Variant::Avx2 {
        build.define("OQS_USE_AES_INSTRUCTIONS", None);
    }
    for call in KECCAK_CALLS {
        build.define(call, format!("{call}_{}", compiler.choose("plain64", "avx2")).as_str());
    }
    build.compile(&format!("oqs_symmetric_{}", compiler.name()));
    if compiler.variant == Variant::Avx2 {
        four_way_shake(compiler);
    }

    let keccak = compiler.choose("plain-64bits/KeccakP-1600-opt64.c", "avx2/KeccakP-1600-AVX2.S");
    let mut build = compiler.build();
    build.define("ADD_SYMBOL_SUFFIX", None).file(common.join("sha3/xkcp_low/KeccakP-1600").join(keccak));
    build.compile(&format!("oqs_keccak_{}", compiler.name()));
}

/// The SHAKE that hashes four inputs at once, with which FrodoKEM generates its matrix.
fn four_way_shake(compiler: &Compiler) {
    let folder = compiler.source.join("common/sha3");
    let mut build = compiler.build();
    for call in ["InitializeAll", "AddByte", "AddBytes", "PermuteAll_24rounds", "ExtractBytes"] {
        build.define(&format!("KeccakP1600times4_{call}"), format!("KeccakP1600times4_{call}_avx2").as_str());
    }
    build.files(["sha3x4.c", "xkcp_sha3x4.c"].map(|file| folder.join(file))).compile("oqs_shake_x4");
    let keccak = folder.join("xkcp_low/KeccakP-1600times4/avx2/KeccakP-1600-times4-SIMD256.c");
    let mut build = compiler.build();
    build.include(folder.join("xkcp_low/KeccakP-1600/avx2")).define("ADD_SYMBOL_SUFFIX", None);
    build.file(keccak).compile("oqs_keccak_x4");
}
