//! Builds OpenSSL for `openssl-sys`, in place of the published `openssl-src` crate.
//!
//! That crate leaves out certificate compression and the fast code for P-384 and P-521, and has no way to turn them
//! on. This one compiles the same source with both. Its API is the part that the build script of `openssl-sys` calls,
//! and it runs inside that script.

mod compression;
mod precompiled;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use cargo_metadata::MetadataCommand;

/// The options of OpenSSL's `Configure` that are the same on every platform.
const OPTIONS: &[&str] = &[
    "--prefix=/usr/local",
    "--libdir=lib",
    "no-shared",
    "no-module",
    "no-apps",
    "no-docs",
    "no-makedepend",
    "enable-zlib",
    "enable-brotli",
    "enable-zstd",
];

/// The parts that neither a TLS 1.3 handshake nor the reading of a key or a certificate can reach. OpenSSL's own QUIC is
/// among them, since pqshake uses only its TLS API for other QUIC libraries.
const LEFT_OUT: &str = "argon2 blake2 camellia cmac cmp cms dgram idea ikev2kdf kbkdf krb5kdf md4 mdc2 nextprotoneg ocb \
    seed siphash siv snmpkdf srp srtp srtpkdf sshkdf sskdf ssl-trace thread-pool ts whirlpool x942kdf x963kdf";

/// A build that has not run yet.
pub struct Build {
    openssl_dir: PathBuf,
}

/// The folders that a build has filled.
pub struct Artifacts {
    include_dir: PathBuf,
    lib_dir: PathBuf,
}

impl Default for Build {
    fn default() -> Self {
        Self::new()
    }
}

impl Build {
    pub fn new() -> Self {
        Self { openssl_dir: "/usr/local/ssl".into() }
    }

    /// Sets the folder in which OpenSSL looks for its configuration at run time.
    pub fn openssl_dir(&mut self, path: PathBuf) {
        self.openssl_dir = path;
    }

    /// Compiles the static libraries, and tells Cargo to link those of the compression algorithms.
    pub fn build(&mut self) -> Artifacts {
        let [openssl, zlib, brotli, zstd] = source_crates(["openssl-src", "libz-sys", "compu-brotli-sys", "zstd-sys"]);
        let out = PathBuf::from(variable("OUT_DIR")).join("openssl-build");
        let (source, install) = (out.join("source"), out.join("install"));
        if out.exists() {
            fs::remove_dir_all(&out).expect("the folder is ours");
        }
        fs::create_dir_all(&out).expect("the folder is ours");
        run(Command::new("cp").arg("-R").arg(openssl.join("openssl")).arg(&source));

        let includes = [
            ("zlib", compression::zlib(&zlib.join("src/zlib"))),
            ("brotli", compression::brotli(&brotli.join("brotli/c"))),
            ("zstd", compression::zstd(&zstd.join("zstd/lib"))),
        ];
        let mut configure = self.configure();
        for (name, folder) in includes {
            // A link inside the source keeps spaces in the folder's path out of the Makefile.
            let link = format!("{name}-include");
            std::os::unix::fs::symlink(folder, source.join(&link)).expect("the folder is ours");
            configure.arg(format!("--with-{name}-include={link}"));
        }
        run(configure.current_dir(&source));

        let make = || {
            let mut make = Command::new("make");
            make.current_dir(&source).envs(env::var_os("CARGO_MAKEFLAGS").map(|flags| ("MAKEFLAGS", flags)));
            make
        };
        run(make().arg("build_generated"));
        if cc::Build::new().get_compiler().is_like_gnu() {
            precompiled::add_to(&source);
            run(make().arg(precompiled::TARGET));
        }
        run(make().args(["libcrypto.a", "libssl.a"]));

        let (include_dir, lib_dir) = (install.join("include"), install.join("lib"));
        for (file, folder) in [("include/openssl", &include_dir), ("libcrypto.a", &lib_dir), ("libssl.a", &lib_dir)] {
            let name = Path::new(file).file_name().expect("it has one");
            fs::create_dir_all(folder)
                .and_then(|()| fs::rename(source.join(file), folder.join(name)))
                .expect("both are ours");
        }
        fs::remove_dir_all(&source).expect("the folder is ours");
        Artifacts { include_dir, lib_dir }
    }

    /// The `Configure` command, with the C toolchain that Cargo's target needs.
    fn configure(&self) -> Command {
        let mut configure = Command::new("perl");
        configure.arg("./Configure").args(OPTIONS).arg(format!("--openssldir={}", self.openssl_dir.display()));
        configure.args(LEFT_OUT.split(' ').map(|part| format!("no-{part}")));
        // That code needs a 128-bit integer type, and little-endian words.
        if variable("CARGO_CFG_TARGET_POINTER_WIDTH") == "64" && variable("CARGO_CFG_TARGET_ENDIAN") == "little" {
            configure.arg("enable-ec_nistp_64_gcc_128");
        }
        if variable("CARGO_CFG_TARGET_ENV") == "musl" {
            configure.args(["no-async", "-DOPENSSL_NO_SECURE_MEMORY"]);
        }
        configure.args(platform());

        let mut toolchain = cc::Build::new();
        let compiler = toolchain.warnings(false).opt_level(2).get_compiler();
        // Configure adds the architecture's flag on macOS, and would take its value for a platform.
        let flags = compiler.args().iter().filter(|flag| *flag != "-arch" && *flag != "arm64" && *flag != "x86_64");
        configure.args(flags.filter(|flag| *flag != "-static"));
        configure.env("CC", compiler.path()).env_remove("CROSS_COMPILE");
        configure.env("AR", toolchain.get_archiver().get_program()).env("RANLIB", toolchain.get_ranlib().get_program());
        configure
    }
}

impl Artifacts {
    pub fn include_dir(&self) -> &Path {
        &self.include_dir
    }

    pub fn lib_dir(&self) -> &Path {
        &self.lib_dir
    }
}

/// OpenSSL's name for the target. Without one, `Configure` takes the machine that it runs on.
fn platform() -> Option<&'static str> {
    match (variable("CARGO_CFG_TARGET_OS").as_str(), variable("CARGO_CFG_TARGET_ARCH").as_str()) {
        ("linux", "x86_64") => Some("linux-x86_64"),
        ("linux", "aarch64") => Some("linux-aarch64"),
        ("linux", "arm") => Some("linux-armv4"),
        ("linux", "riscv64") => Some("linux64-riscv64"),
        ("macos", "x86_64") => Some("darwin64-x86_64-cc"),
        ("macos", "aarch64") => Some("darwin64-arm64-cc"),
        _ if variable("HOST") == variable("TARGET") => None,
        _ => panic!(
            "OpenSSL cannot be cross-compiled for {} here; set OPENSSL_NO_VENDOR=1, and OPENSSL_DIR to a build of it",
            variable("TARGET")
        ),
    }
}

/// The folder of each named crate in `sources/Cargo.toml`. Cargo downloads those that it lacks.
fn source_crates<const N: usize>(names: [&str; N]) -> [PathBuf; N] {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("sources");
    println!("cargo::rerun-if-changed={}", folder.join("Cargo.lock").display());
    let metadata = MetadataCommand::new().current_dir(&folder).other_options(["--locked".into()]).exec();
    let metadata = metadata
        .unwrap_or_else(|error| panic!("{error}; offline, run `cargo fetch --locked` in {} first", folder.display()));
    names.map(|name| {
        let package = metadata.packages.iter().find(|package| package.name == name).expect("it is a dependency");
        package.manifest_path.with_file_name("").into()
    })
}

fn run(command: &mut Command) {
    let program = command.get_program().to_string_lossy().into_owned();
    let status = command.status().unwrap_or_else(|error| panic!("building OpenSSL needs `{program}`: {error}"));
    assert!(status.success(), "building OpenSSL failed in {command:?}");
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"))
}
