//! Describes the linked OpenSSL: its version, and which of its algorithms are optimised or known to be slow.

use pqshake_catalogue::AlgorithmInfo;
use pqshake_crypto::ImplementationInfo;

const SLOW_CURVES: &str = "this OpenSSL was built without ec_nistp_64_gcc_128, so P-384 and P-521 are several times \
                           slower than they can be, which favours whatever they are compared with";
const SLOW_ML_KEM: &str = "OpenSSL's ML-KEM is portable C, while its X25519 and P-256 use assembly; libraries with \
                           AVX2 or NEON code run it faster";

/// The name and version of the linked OpenSSL, such as `OpenSSL 4.1.0`.
pub(crate) fn short_version() -> String {
    openssl::version::version().split(' ').take(2).collect::<Vec<_>>().join(" ")
}

/// Describes OpenSSL's own implementation of an algorithm.
pub(super) fn of(algorithm: &AlgorithmInfo) -> ImplementationInfo {
    let name = algorithm.tls_name.to_lowercase();
    let is = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let slow_reason = if cfg!(generic_nist_curves) && is(&["p384r1", "p521r1"]) {
        Some(SLOW_CURVES)
    } else if is(&["mlkem"]) && !cfg!(target_arch = "powerpc64") {
        Some(SLOW_ML_KEM)
    } else {
        None
    };
    let optimized = if is(&["mlkem"]) {
        false
    } else if is(&["x25519"]) {
        cfg!(target_arch = "x86_64")
    } else if is(&["mldsa"]) {
        has_avx2()
    } else {
        is(&["p256r1", "rsa", "ffdhe"])
    };
    // Nothing is claimed for another version of OpenSSL, or another CPU.
    let known = cfg!(all(vendored_openssl, any(target_arch = "x86_64", target_arch = "aarch64")));
    ImplementationInfo {
        name: short_version(),
        optimized: known.then_some(optimized),
        slow_reason: slow_reason.map(String::from),
        is_external: false,
    }
}

fn has_avx2() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::is_x86_feature_detected!("avx2");
    #[cfg(not(target_arch = "x86_64"))]
    false
}
