//! The files and macros of each parameter set, as liboqs's CMake files give them.

use std::fs;
use std::path::Path;

use super::{Compiler, Variant};
use crate::c_files::files_in;

pub fn compile(compiler: &Compiler, old_source: &Path) {
    hqc(compiler, old_source);
    if compiler.variant == Variant::Avx2 {
        frodo(compiler);
    }
    for level in ["1", "3", "5"] {
        bike(compiler, level);
    }
    pqclean(compiler, "ntruprime", "sntrup761");
    for set in ["mceliece348864", "mceliece460896", "mceliece6688128"] {
        pqclean(compiler, "classic_mceliece", set);
    }
    for set in ["1", "2", "3", "5"] {
        mayo(compiler, set);
    }
    for (set, dimensions) in [("Is", "_OV16_160_64"), ("Ip", "_OV256_112_44")] {
        uov(compiler, set, [dimensions, "_OV_CLASSIC"]);
        uov(compiler, &format!("{set}_pkc"), [dimensions, "_OV_PKC"]);
    }
}

/// The three parameter sets of round 3.
fn hqc(compiler: &Compiler, old_source: &Path) {
    let (name, shims) = (format!("hqc_rmrs_{}", compiler.name()), old_source.join("common/pqclean_shims"));
    let mut build = compiler.build();
    build.include(&shims).file(shims.join("nistseedexpander.c"));
    for call in ["seedexpander", "seedexpander_init"] {
        build.define(call, format!("{name}_{call}").as_str());
    }
    for set in ["128", "192", "256"] {
        let folder = old_source.join(format!("kem/hqc/pqclean_hqc-rmrs-{set}_{}", compiler.choose("clean", "avx2")));
        // The AVX2 encapsulation keeps a vector in a static variable, which two threads would overwrite for each other.
        // So the headers come first, and the file itself is read without that keyword.
        let (kem, wrapper) = (folder.join("kem.c"), compiler.generated.join(format!("hqc_{set}_kem.c")));
        let headers = "#include <string.h>\n#include <fips202.h>\n#include <sha2.h>\n";
        let text = format!("{headers}#define static\n#include \"{}\"\n", kem.display());
        fs::write(&wrapper, text).expect("the folder is ours");
        build.files(files_in(&folder).into_iter().filter(|file| *file != kem)).file(wrapper);
    }
    build.compile(&name);
}

fn frodo(compiler: &Compiler) {
    let sets = ["640aes", "640shake", "976aes", "976shake", "1344aes", "1344shake"];
    let files = sets.map(|set| compiler.source.join(format!("kem/frodokem/external/frodo{set}_avx2.c")));
    // Its copies read 16-bit words as 32-bit ones.
    compiler.build().flag("-fno-strict-aliasing").files(files).compile("frodo_avx2");
}

fn bike(compiler: &Compiler, level: &str) {
    let (folder, name) = (compiler.source.join("kem/bike"), format!("bike_l{level}_{}", compiler.name()));
    let mut build = compiler.build();
    build.flag("-include").flag(folder.join("functions_renaming.h"));
    build.define("LEVEL", level).define("FUNC_PREFIX", name.as_str()).define("DISABLE_VPCLMUL", None);
    let mut left_out = vec!["noop_main", "avx512", "vpclmul"];
    match compiler.variant {
        Variant::Portable => left_out.extend(["avx2", "pclmul"]),
        Variant::Avx2 => {
            for switch in ["X86_64", "OQS_USE_AVX2_INSTRUCTIONS", "OQS_USE_PCLMULQDQ_INSTRUCTIONS"] {
                build.define(switch, None);
            }
        }
    }
    let mut files = files_in(&folder.join("additional_r4"));
    files.retain(|file| !left_out.iter().any(|ending| file.to_string_lossy().ends_with(&format!("{ending}.c"))));
    build.files(files).compile(&name);
}

/// A KEM that liboqs took from PQClean.
fn pqclean(compiler: &Compiler, family: &str, set: &str) {
    let name = format!("pqclean_{set}_{}", compiler.choose("clean", "avx2"));
    let folder = compiler.source.join("kem").join(family).join(&name);
    compiler.build().files(files_in(&folder)).compile(&name);
}

fn mayo(compiler: &Compiler, set: &str) {
    let name = format!("pqmayo_mayo-{set}_{}", compiler.choose("opt", "avx2"));
    let folder = compiler.source.join("sig/mayo").join(&name);
    let mut build = compiler.build();
    build.include(&folder).define("MAYO_VARIANT", format!("MAYO_{set}").as_str());
    let switches: &[_] = match (compiler.variant, set) {
        (Variant::Portable, "2") => &["MAYO_BUILD_TYPE_OPT"],
        (Variant::Portable, _) => &["MAYO_BUILD_TYPE_OPT", "HAVE_STACKEFFICIENT"],
        (Variant::Avx2, _) => &["MAYO_BUILD_TYPE_AVX2", "MAYO_AVX"],
    };
    for switch in switches.iter().chain(&["HAVE_RANDOMBYTES_NORETVAL"]) {
        build.define(switch, None);
    }
    build.files(files_in(&folder)).compile(&name);
}

fn uov(compiler: &Compiler, set: &str, parameters: [&str; 2]) {
    let name = format!("pqov_ov_{set}_{}", compiler.choose("ref", "avx2"));
    let mut build = compiler.build();
    let switches: &[_] = compiler.choose(&["_UTILS_OQS_"], &["_UTILS_OQS_", "_BLAS_AVX2_", "_MUL_WITH_MULTAB_"]);
    for switch in parameters.iter().chain(switches) {
        build.define(switch, None);
    }
    let files = files_in(&compiler.source.join("sig/uov").join(&name));
    build.files(files).compile(&name);
}
