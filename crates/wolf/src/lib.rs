//! Builds wolfSSL and binds the part of it that pqshake uses. It is empty without the `wolfssl` feature.
//!
//! Internal to pqshake: this API changes without notice.

#![warn(missing_docs)]
#![cfg(feature = "wolfssl")]
#![allow(unsafe_code)]

mod connection;
mod context;
mod error;
pub mod ffi;
mod hooks;
mod io;
mod library;
mod primitive;

pub use connection::{Connection, Session};
pub use context::{Context, SecretLog};
pub use error::{Error, codes};
pub use hooks::{ChainCheck, ChainPolicy};
pub use io::Stream;
pub use library::{IS_OPTIMIZED, can_run_falcon, version};
pub use primitive::{Family, Key};
