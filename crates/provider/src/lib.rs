//! pqshake's algorithms as an OpenSSL provider, built in or as a loadable module. It links no
//! libcrypto: a hybrid gets its standard parts from the library that loads it.
//!
//! For measurement only. Internal to pqshake: this API changes without notice.

#![warn(missing_docs)]

pub mod abi;
mod algorithm;
mod callbacks;
pub mod constants;
mod encoding;
pub mod libcrypto;
mod module;

pub use algorithm::ProvidedAlgorithm;
pub use callbacks::{BUILT_IN_NAME, start_built_in, with_algorithms};
