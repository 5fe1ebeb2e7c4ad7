//! The adapter for OpenSSL.

mod code;
mod connection;
pub(crate) mod containers;
mod context;
mod ffi;
mod key;
mod lent;
mod outside;
mod suite;

use openssl::error::ErrorStack;
use pqshake_catalogue::{AlgorithmInfo, Kex, Sig};
use pqshake_crypto::{Built, Host, Kem, Signature};
use pqshake_provider::constants::SSL_MAX_CERT_LIST_DEFAULT;

pub(crate) use key::Key;
pub use outside::{Provider, ProviderError};

use crate::{Build, Config, Context, Error, Stack};
use suite::Suite;

pub(crate) struct OpenSsl;

impl Stack for OpenSsl {
    fn name(&self) -> &'static str {
        "openssl"
    }

    fn build(&self) -> Build {
        Suite::own();
        // Paths in the compiler's flags say where it was built, not how.
        let flags: Vec<_> =
            openssl::version::c_flags().split_whitespace().skip(1).filter(|flag| !flag.contains('/')).collect();
        let curves = if cfg!(generic_nist_curves) { " no-ec_nistp_64_gcc_128" } else { "" };
        Build {
            version: short_version(),
            vendored: cfg!(vendored_openssl),
            options: flags.join(" ") + curves,
            cpu_settings: ffi::cpu_settings(),
        }
    }

    fn kem(&self, kex: &Kex, implementation: Option<&str>) -> Result<Built<dyn Kem>, Error> {
        Suite::choose(implementation, [&kex.about])?.kem(kex).ok_or_else(|| missing(&kex.about, "key exchange"))
    }

    fn signature(&self, sig: &Sig, implementation: Option<&str>) -> Result<Built<dyn Signature>, Error> {
        Suite::choose(implementation, [&sig.about])?
            .signature(sig, None)
            .ok_or_else(|| missing(&sig.about, "signature"))
    }

    fn lifted_limit(&self, message: &str, bytes: u64) -> Option<String> {
        (message == "Certificate" && bytes > SSL_MAX_CERT_LIST_DEFAULT)
            .then(|| "OpenSSL's default limit of 102,400 B; a peer must raise max_cert_list, as pqshake does".into())
    }

    fn configure(&self, config: &Config) -> Result<Box<dyn Context>, Error> {
        let sigs = config.signatures().map(|sig| &sig.about);
        let suite = Suite::choose(config.implementation, config.groups.iter().map(|kex| &kex.about).chain(sigs))?;
        Ok(Box::new(context::OpenSslContext::new(suite, config)?))
    }
}

fn missing(about: &AlgorithmInfo, what: &str) -> Error {
    Error::Unsupported(format!("{} has no {what} {}", short_version(), about.name))
}

/// `OpenSSL 4.1.0`, without the date.
fn short_version() -> String {
    openssl::version::version().split(' ').take(2).collect::<Vec<_>>().join(" ")
}

/// OpenSSL's reasons, without its file names and line numbers.
fn reasons(errors: &ErrorStack) -> String {
    let mut reasons: Vec<_> = errors.errors().iter().filter_map(|error| error.reason()).collect();
    reasons.dedup();
    if reasons.is_empty() { "OpenSSL gave no reason".into() } else { reasons.join("; ") }
}

impl From<ErrorStack> for Error {
    fn from(errors: ErrorStack) -> Self {
        Self::Protocol(reasons(&errors))
    }
}
