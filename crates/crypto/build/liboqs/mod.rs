//! Compiles BIKE, NTRU Prime, Classic McEliece, MAYO and UOV from the sources of liboqs 0.13.0, without its CMake
//! files and its table of algorithms. Each is compiled as portable C and, for x86-64, as AVX2 code. So is the HQC of
//! liboqs 0.7.1. Of FrodoKEM, only the AVX2 matrix products are compiled.

mod schemes;
mod symmetric;

use std::fs;
use std::path::{Path, PathBuf};

use crate::c_files::precompile;
use crate::sources::{folders, variable};

/// What every file is compiled with, in place of the header that CMake would write.
const CONFIGURATION: &str = "\
#define OQS_VERSION_TEXT \"0.13.0\"
#define OQS_USE_PTHREADS 1
#define OQS_HAVE_POSIX_MEMALIGN 1
#define OQS_randombytes pqshake_randombytes
#if defined(__AVX2__) && !defined(__ASSEMBLER__)
#include <immintrin.h>
#endif
";

/// The headers that liboqs includes as `<oqs/NAME>`, by their path in `src/common`.
const PUBLIC_HEADERS: [&str; 10] = [
    "common.h",
    "aes/aes.h",
    "aes/aes_ops.h",
    "rand/rand.h",
    "sha2/sha2.h",
    "sha2/sha2_ops.h",
    "sha3/sha3.h",
    "sha3/sha3_ops.h",
    "sha3/sha3x4.h",
    "sha3/sha3x4_ops.h",
];

/// `old_source` is the folder `src` of liboqs 0.7.1.
pub fn compile(old_source: &Path) {
    println!("cargo::rerun-if-changed=sources/Cargo.lock");
    let [oqs] = folders(["oqs-sys"], &["--manifest-path", "sources/Cargo.toml"]);
    let source = oqs.join("liboqs/src");
    let variants: &[_] = match variable("CARGO_CFG_TARGET_ARCH").as_str() {
        "x86_64" => &[Variant::Portable, Variant::Avx2],
        _ => &[Variant::Portable],
    };
    let compilers: Vec<_> = variants.iter().map(|&variant| Compiler::new(&source, variant)).collect();
    // A static library must be linked after those that call it.
    compilers.iter().for_each(|compiler| schemes::compile(compiler, old_source));
    compilers.iter().for_each(symmetric::compile);
    compilers[0].build().file(source.join("common/common.c")).compile("oqs_memory");
}

#[derive(Clone, Copy, PartialEq)]
enum Variant {
    Portable,
    Avx2,
}

/// The settings that all code of one variant shares.
struct Compiler {
    /// liboqs's folder `src`.
    source: PathBuf,
    /// The folder of the files that are written for this variant.
    generated: PathBuf,
    variant: Variant,
}

impl Compiler {
    fn new(source: &Path, variant: Variant) -> Self {
        let mut compiler = Self { source: source.into(), generated: variable("OUT_DIR").into(), variant };
        compiler.generated.push(format!("liboqs_{}", compiler.name()));
        let folder = compiler.generated.join("oqs");
        fs::create_dir_all(&folder).expect("the folder is ours");
        let write = |name: &str, text: &str| fs::write(folder.join(name), text).expect("the folder is ours");
        for header in PUBLIC_HEADERS {
            let name = header.rsplit('/').next().expect("it has a name");
            write(name, &format!("#include \"{}\"\n", source.join("common").join(header).display()));
        }
        write("oqs.h", "#include <oqs/common.h>\n#include <oqs/rand.h>\n");
        write("kem_frodokem.h", "");
        write("oqsconfig.h", &(CONFIGURATION.to_owned() + &symmetric::renaming(&compiler)));
        if variant == Variant::Avx2 {
            precompile(&compiler.without_configuration(), &compiler.configuration());
        }
        compiler
    }

    fn name(&self) -> &'static str {
        self.choose("portable", "avx2")
    }

    /// The one of two values that is for this variant.
    fn choose<T>(&self, portable: T, avx2: T) -> T {
        if self.variant == Variant::Portable { portable } else { avx2 }
    }

    fn configuration(&self) -> PathBuf {
        self.generated.join("oqs/oqsconfig.h")
    }

    fn build(&self) -> cc::Build {
        let mut build = self.without_configuration();
        build.flag("-include").flag(self.configuration());
        build
    }

    fn without_configuration(&self) -> cc::Build {
        let mut build = cc::Build::new();
        build.include(&self.generated).include(self.source.join("common/pqclean_shims"));
        build.asm_flag("-Wa,--noexecstack").define("NDEBUG", None).warnings(false).cargo_warnings(false);
        if self.variant == Variant::Avx2 {
            build.flags(["-mavx2", "-maes", "-mbmi", "-mpclmul", "-mpopcnt"]);
        }
        build
    }
}
