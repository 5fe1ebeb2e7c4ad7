//! The adapter for rustls, on aws-lc-rs. What that lacks is borrowed through rustls's extension traits.

mod aws_lc;
mod borrowed;
mod causes;
mod client_auth;
mod connection;
mod context;
mod mailbox;
mod pss_keys;
pub mod quic;
mod verifier;
mod visitor;

use pqshake_catalogue::{Kex, KeyType, Sig, Source};
use pqshake_crypto::{Built, Code, Kem, Signature};

pub use visitor::Visitor;
pub(crate) use visitor::server_name;

use crate::openssl::OpenSsl;
use crate::{Build, Config, Context, Error, Stack};

/// rustls does not tell its own.
const VERSION: &str = "0.23.49";

pub(crate) struct Rustls;

impl Stack for Rustls {
    fn name(&self) -> &'static str {
        "rustls"
    }

    fn build(&self) -> Build {
        let options = format!("aws_lc_rs, on {}; QUIC by quinn {}", aws_lc::code().name, quic::VERSION);
        Build { version: format!("rustls {VERSION}"), vendored: true, options, cpu_settings: String::new() }
    }

    fn kem(&self, kex: &Kex, implementation: Option<&str>) -> Result<Built<dyn Kem>, Error> {
        let part = |part: &Kex| self.kem(part, implementation).ok();
        // A provider's code for one of our hybrids is taken whole.
        let is_combined = matches!(kex.about.source, Source::Stack(_)) || !crate::names_a_provider(implementation);
        match aws_lc::kem(kex).or_else(|| pqshake_crypto::hybrid_kem(kex, &part).filter(|_| is_combined)) {
            Some(built) => Ok(built),
            None => OpenSsl.kem(kex, implementation).map(borrow),
        }
    }

    fn signature(&self, sig: &Sig, implementation: Option<&str>) -> Result<Built<dyn Signature>, Error> {
        match (aws_lc::signature(sig), &sig.key_type) {
            (Some(built), _) => Ok(built),
            (None, KeyType::Rsa { .. } | KeyType::RsaPss { .. }) => Err(Error::Unsupported(format!(
                "rustls takes RSA keys of {} to {} bits, and not {}",
                aws_lc::RSA_BITS.start(),
                aws_lc::RSA_BITS.end(),
                sig.about.name
            ))),
            (None, _) => OpenSsl.signature(sig, implementation).map(borrow),
        }
    }

    fn configure(&self, config: &Config) -> Result<Box<dyn Context>, Error> {
        Ok(Box::new(context::RustlsContext::new(config)?))
    }
}

fn borrow<T: ?Sized>(built: Built<T>) -> Built<T> {
    Built { code: Code { borrowed: true, ..built.code }, ..built }
}

impl From<rustls::Error> for Error {
    fn from(error: rustls::Error) -> Self {
        Self::Protocol(error.to_string())
    }
}

#[test]
fn the_versions_that_results_name_are_those_that_are_built() {
    for (name, version) in [("rustls", VERSION), ("quinn-proto", quic::VERSION)] {
        assert!(
            include_str!("../../../../Cargo.lock").contains(&format!("name = \"{name}\"\nversion = \"{version}\""))
        );
    }
}
