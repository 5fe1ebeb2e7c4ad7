//! The wolfSSL library as a whole: how it was built, and its initialisation.

use std::ffi::CStr;
use std::sync::Once;

use crate::ffi;

/// Whether the build has assembly and SIMD code.
pub const IS_OPTIMIZED: bool = cfg!(target_arch = "x86_64");

/// The version of wolfSSL, such as `5.8.4`.
pub fn version() -> &'static str {
    // SAFETY: it returns a static string.
    unsafe { CStr::from_ptr(ffi::wolfSSL_lib_version()) }.to_str().unwrap_or_default()
}

/// Whether this CPU has the AVX2 and FMA instructions that wolfSSL's Falcon uses without asking.
pub fn can_run_falcon() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::is_x86_feature_detected!("avx2") && std::is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    true
}

/// Initialises wolfSSL, once in a process.
pub(crate) fn init() {
    static INIT: Once = Once::new();
    // SAFETY: it takes no arguments. Should it fail, so does what follows.
    INIT.call_once(|| unsafe { _ = ffi::wolfSSL_Init() });
}
