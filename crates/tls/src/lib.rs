//! TLS 1.3 endpoints without sockets or clocks, one adapter for each stack; keys and chains.
//!
//! Internal to pqshake: this API changes without notice.

#![warn(missing_docs)]

mod aws_lc;
mod config;
pub mod dissect;
mod early_data;
mod endpoint;
mod error;
mod extensions;
mod implementation;
mod key_log;
mod libcrypto;
pub mod libssl;
mod names;
mod openssl;
pub mod pki;
pub mod quic;
mod remote;
mod rustls;
mod s2n;
mod settings;
mod stack;
pub mod text_file;
mod tls12;
#[cfg(feature = "wolfssl")]
mod wolfssl;

use pqshake_catalogue::{choose, normalize};

pub use config::{ClientConfig, Config, Savings, Trust, system_roots};
pub use endpoint::{Endpoint, Negotiated, Role, Ticket, Transport};
pub use error::Error;
pub use extensions::{EchKey, EchSetting, Extensions, read_ech_config_list};
pub use implementation::{OPTIMIZED, PORTABLE};
pub use key_log::KeyLog;
pub use libcrypto::{Provider, ProviderError};
pub use remote::check_name;
pub use stack::{Build, ClientContext, Context, Stack};
pub use tls12::tls12_chain;

/// The stacks in this build, the default first.
pub fn stacks() -> &'static [&'static dyn Stack] {
    &[
        &openssl::OpenSsl,
        &rustls::Rustls,
        #[cfg(feature = "wolfssl")]
        &wolfssl::WolfSsl,
        &s2n::S2n,
    ]
}

/// Finds a stack by name. The error is a message for the user.
pub fn stack(name: &str) -> Result<&'static dyn Stack, String> {
    find_stack(stacks(), name)
}

fn find_stack(stacks: &[&'static dyn Stack], name: &str) -> Result<&'static dyn Stack, String> {
    choose("stack", name, stacks.iter().map(|&stack| (stack.name(), stack))).map_err(|error| match &*normalize(name) {
        "wolfssl" => "this build has no wolfSSL, which is under the GPL, version 3; `cargo build --release --features \
                      wolfssl` makes one that has, and `cargo install` takes the same flag"
            .into(),
        _ => error.to_string(),
    })
}

#[test]
fn a_build_without_wolfssl_gives_the_command_that_builds_it() {
    let refusal = find_stack(&stacks()[..2], "wolfSSL").err().unwrap();
    assert!(refusal.contains("`cargo build --release --features wolfssl`"), "{refusal}");
}
