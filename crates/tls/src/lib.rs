//! TLS 1.3 endpoints without sockets or clocks, one adapter for each stack; keys and chains.
//!
//! Internal to pqshake: this API changes without notice.

pub mod dissect;
mod early;
mod endpoint;
mod openssl;
pub mod pki;
mod rustls;
pub mod text_file;
mod visitor;
#[cfg(feature = "wolfssl")]
mod wolfssl;

use pqshake_catalogue::{choose, fold};

pub use endpoint::{
    Build, Config, Context, Endpoint, Error, KeyLog, Negotiated, OPTIMIZED, PORTABLE, Role, Stack, Ticket, Transport,
};

pub use self::rustls::{Visitor, quic};
pub use openssl::{Provider, ProviderError};
pub use visitor::{Trust, VisitorConfig, check_name, system_roots};

/// The stacks in this build, the default first.
pub fn stacks() -> &'static [&'static dyn Stack] {
    &[
        &openssl::OpenSsl,
        &rustls::Rustls,
        #[cfg(feature = "wolfssl")]
        &wolfssl::WolfSsl,
    ]
}

pub fn stack(name: &str) -> Result<&'static dyn Stack, String> {
    among(stacks(), name)
}

fn among(stacks: &[&'static dyn Stack], name: &str) -> Result<&'static dyn Stack, String> {
    choose("stack", name, stacks.iter().map(|&stack| (stack.name(), stack))).map_err(|error| match &*fold(name) {
        "wolfssl" => "this build has no wolfSSL, which is under the GPL, version 3; `cargo build --release --features \
                      wolfssl` makes one that has, and `cargo install` takes the same flag"
            .into(),
        _ => error.to_string(),
    })
}

fn names_a_provider(implementation: Option<&str>) -> bool {
    implementation.is_some_and(|name| ![PORTABLE, OPTIMIZED].contains(&name))
}

#[test]
fn a_build_without_wolfssl_gives_the_command_that_builds_it() {
    let refusal = among(&stacks()[..2], "wolfSSL").err().unwrap();
    assert!(refusal.contains("`cargo build --release --features wolfssl`"), "{refusal}");
}
