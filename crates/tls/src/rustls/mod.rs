//! The adapter for rustls, on aws-lc-rs. The algorithms that it lacks are added through rustls's extension traits.

mod added_algorithms;
mod algorithms;
mod client_auth;
mod compression;
mod connection;
mod context;
mod errors;
mod hook_state;
mod key_schedule;
mod mtc;
mod primitives;
mod pss_keys;
mod quic;
mod verifier;

use pqshake_catalogue::{Kex, Sig};
use pqshake_crypto::{Implementation, Kem, Signature};

use crate::settings::Settings;
use crate::{Build, Context, Error, Stack, aws_lc};

/// The version of rustls, which has no call that tells it.
const VERSION: &str = "0.23.49";

/// rustls as a [`Stack`].
pub(crate) struct Rustls;

impl Stack for Rustls {
    fn name(&self) -> &'static str {
        "rustls"
    }

    fn build(&self) -> Build {
        let options = format!("aws_lc_rs, on {}; QUIC by quinn {}", aws_lc::info().name, crate::quic::VERSION);
        Build { version: format!("rustls {VERSION}"), vendored: true, options, cpu_settings: String::new() }
    }

    fn kem(&self, kex: &Kex, implementation: Option<&str>) -> Result<Implementation<dyn Kem>, Error> {
        primitives::kem(kex, implementation)
    }

    fn signature(&self, sig: &Sig, implementation: Option<&str>) -> Result<Implementation<dyn Signature>, Error> {
        primitives::signature(sig, implementation)
    }

    fn can_skip_handshake_signature(&self) -> bool {
        true
    }

    fn can_reuse_key_shares(&self) -> bool {
        true
    }

    fn context(&self, settings: &Settings) -> Result<Box<dyn Context>, Error> {
        Ok(Box::new(context::RustlsContext::new(settings)?))
    }
}

#[test]
fn the_versions_that_results_name_are_those_that_are_built() {
    for (name, version) in [("rustls", VERSION), ("quinn-proto", crate::quic::VERSION)] {
        assert!(
            include_str!("../../../../Cargo.lock").contains(&format!("name = \"{name}\"\nversion = \"{version}\""))
        );
    }
}
