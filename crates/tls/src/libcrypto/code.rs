//! What is known of OpenSSL's own code for each algorithm.

use pqshake_catalogue::AlgorithmInfo;
use pqshake_crypto::Code;

const SLOW_CURVES: &str = "this OpenSSL was built without ec_nistp_64_gcc_128, so P-384 and P-521 are several times \
                           slower than they can be, which flatters what they are compared with";
const SLOW_ML_KEM: &str = "OpenSSL's ML-KEM is portable C, while its X25519 and P-256 use assembly; libraries with \
                           vector code pay less for it";

/// The name and version of the linked OpenSSL, such as `OpenSSL 4.1.0`.
pub(crate) fn short_version() -> String {
    openssl::version::version().split(' ').take(2).collect::<Vec<_>>().join(" ")
}

/// Describes OpenSSL's own implementation of an algorithm.
pub(super) fn of(algorithm: &AlgorithmInfo) -> Code {
    let name = algorithm.tls_name.to_lowercase();
    let is = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let slow = if cfg!(generic_nist_curves) && is(&["p384r1", "p521r1"]) {
        Some(SLOW_CURVES)
    } else {
        (is(&["mlkem"]) && !cfg!(target_arch = "powerpc64")).then_some(SLOW_ML_KEM)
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
    Code { name: short_version(), optimized: known.then_some(optimized), slow: slow.map(String::from), borrowed: false }
}

fn has_avx2() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::is_x86_feature_detected!("avx2");
    #[cfg(not(target_arch = "x86_64"))]
    false
}
