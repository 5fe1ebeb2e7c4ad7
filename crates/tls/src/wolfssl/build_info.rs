//! Describes this build of wolfSSL: its version, which algorithms are optimised, and the error for one that it lacks.

use pqshake_catalogue::AlgorithmInfo;
use pqshake_crypto::ImplementationInfo;
use pqshake_wolf as wolf;

use crate::Error;

/// The library's name and version.
pub(super) fn version() -> String {
    format!("wolfSSL {}", wolf::version())
}

/// The error for an algorithm that this build of wolfSSL lacks.
pub(super) fn missing(about: &AlgorithmInfo) -> Error {
    Error::Unsupported(format!("{} has no {}", version(), about.name))
}

/// Describes wolfSSL's implementation of an algorithm.
pub(super) fn info(algorithm: &AlgorithmInfo) -> ImplementationInfo {
    let optimized = wolf::IS_OPTIMIZED && !["X448", "Ed448"].contains(&algorithm.name.as_str());
    let slow_reason = (!wolf::IS_OPTIMIZED).then(|| "pqshake builds wolfSSL with its assembly only on x86-64".into());
    ImplementationInfo { name: version(), optimized: Some(optimized), slow_reason, is_external: false }
}
