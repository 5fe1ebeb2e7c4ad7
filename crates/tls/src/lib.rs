//! TLS 1.3 endpoints without sockets or clocks, one adapter for each stack; keys and chains.
//!
//! Internal to pqshake: this API changes without notice.

pub mod dissect;
mod endpoint;
mod openssl;
pub mod pki;
pub mod text_file;

pub use endpoint::{
    Build, Config, Context, Endpoint, Error, KeyLog, Negotiated, OPTIMIZED, PORTABLE, Role, Stack, Ticket, Transport,
};

pub use openssl::{Provider, ProviderError};

/// The stacks in this build, the default first.
pub fn stacks() -> &'static [&'static dyn Stack] {
    &[&openssl::OpenSsl]
}

pub fn stack(name: &str) -> Result<&'static dyn Stack, pqshake_catalogue::UnknownName> {
    pqshake_catalogue::choose("stack", name, stacks().iter().map(|&stack| (stack.name(), stack)))
}
