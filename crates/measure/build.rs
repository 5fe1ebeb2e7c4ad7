//! Tells the code whether it is optimised, which only a build script can see, and builds `c/watch.c`.

use std::env;
use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=c/watch.c");
    println!("cargo::rustc-check-cfg=cfg(unoptimized, glibc)");
    let is = |name: &str, wanted: &str| env::var(name).is_ok_and(|value| value == wanted);
    if is("OPT_LEVEL", "0") || is("OPT_LEVEL", "1") {
        println!("cargo::rustc-cfg=unoptimized");
    }
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        println!("cargo::rustc-cfg=glibc");
        let library = Path::new(&env::var_os("OUT_DIR").expect("Cargo sets it")).join("watch.so");
        let mut compiler = cc::Build::new().flag("-fno-builtin").get_compiler().to_command();
        let status = compiler.args(["-shared", "c/watch.c", "-o"]).arg(library).status();
        assert!(status.is_ok_and(|status| status.success()), "c/watch.c did not compile");
    }
}
