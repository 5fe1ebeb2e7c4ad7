//! Builds wolfSSL and binds the part of it that pqshake uses. It is empty without the `wolfssl` feature.
//!
//! Internal to pqshake: this API changes without notice.

#![cfg(feature = "wolfssl")]
#![allow(unsafe_code)]

mod connection;
mod context;
mod error;
pub mod ffi;
mod primitive;

use std::ffi::CStr;
use std::sync::Once;

pub use connection::{Connection, Session, Stream};
pub use context::{Context, SecretLog};
pub use error::Error;
pub use primitive::{Family, Key};

/// Whether the build has assembly and vector code.
pub const IS_OPTIMIZED: bool = cfg!(target_arch = "x86_64");

pub fn version() -> &'static str {
    // SAFETY: it returns a static string.
    unsafe { CStr::from_ptr(ffi::wolfSSL_lib_version()) }.to_str().unwrap_or_default()
}

/// wolfSSL does not ask the CPU before it runs Falcon's vector code.
pub fn can_run_falcon() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::is_x86_feature_detected!("avx2") && std::is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    true
}

fn start() {
    static STARTED: Once = Once::new();
    // SAFETY: it takes no arguments. Should it fail, so does what follows.
    STARTED.call_once(|| unsafe { _ = ffi::wolfSSL_Init() });
}
