//! What is known of wolfSSL's code, and the error for an algorithm that it lacks.

use pqshake_catalogue::AlgorithmInfo;
use pqshake_crypto::Code;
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
pub(super) fn code(algorithm: &AlgorithmInfo) -> Code {
    let optimized = wolf::IS_OPTIMIZED && !["X448", "Ed448"].contains(&algorithm.name.as_str());
    let slow = (!wolf::IS_OPTIMIZED).then(|| "pqshake builds wolfSSL with its assembly only on x86-64".into());
    Code { name: version(), optimized: Some(optimized), slow, borrowed: false }
}
