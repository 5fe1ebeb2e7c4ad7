//! pqshake's algorithms as an OpenSSL provider, built in or as a loadable module. It links no
//! libcrypto: a hybrid gets its standard parts from the library that loads it.
//!
//! For measurement only. Internal to pqshake: this API changes without notice.

pub mod abi;
pub mod constants;
mod encoding;
pub mod libcrypto;
mod module;
mod offer;
mod server;

pub use offer::Offer;
pub use server::{BUILT_IN_NAME, start_built_in, with_offers};
