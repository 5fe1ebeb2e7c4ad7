//! OpenSSL's errors, in words for the user.

use openssl::error::ErrorStack;
use pqshake_catalogue::AlgorithmInfo;

use super::short_version;
use crate::Error;

/// The error for an algorithm that this OpenSSL lacks. `what` is its kind, such as `key exchange`.
pub(crate) fn missing(about: &AlgorithmInfo, what: &str) -> Error {
    Error::Unsupported(format!("{} has no {what} {}", short_version(), about.name))
}

/// OpenSSL's reasons, without its file names and line numbers.
pub(crate) fn reasons(errors: &ErrorStack) -> String {
    let mut reasons: Vec<_> = errors.errors().iter().filter_map(|error| error.reason()).collect();
    reasons.dedup();
    if reasons.is_empty() { "OpenSSL gave no reason".into() } else { reasons.join("; ") }
}

impl From<ErrorStack> for Error {
    fn from(errors: ErrorStack) -> Self {
        Self::Protocol(reasons(&errors))
    }
}
