//! The adapter for OpenSSL.

mod connection;
mod context;
mod ffi;
mod key;
mod lent;

use std::sync::LazyLock;

use openssl::error::ErrorStack;
use pqshake_catalogue::About;

pub(crate) use key::Key;

use crate::{Build, Code, Config, Context, Error, Stack};
use ffi::Library;

/// OpenSSL's own algorithms, in a library context that no configuration file has touched.
static OWN: LazyLock<Library> = LazyLock::new(|| Library::new().expect("OpenSSL's default provider is built in"));

/// The default of `SSL_CTX_set_max_cert_list`.
const DEFAULT_CHAIN_LIMIT: u64 = 102_400;

pub(crate) struct OpenSsl;

impl Stack for OpenSsl {
    fn name(&self) -> &'static str {
        "openssl"
    }

    fn build(&self) -> Build {
        LazyLock::force(&OWN);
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

    fn code(&self, algorithm: &About) -> Code {
        let name = algorithm.tls_name.to_lowercase();
        let slow = if cfg!(generic_nist_curves) && ["p384r1", "p521r1"].iter().any(|curve| name.contains(curve)) {
            Some(
                "this OpenSSL was built without ec_nistp_64_gcc_128, so P-384 and P-521 are several times slower than they can be, which flatters what they are compared with",
            )
        } else if name.contains("mlkem") && !cfg!(target_arch = "powerpc64") {
            Some(
                "OpenSSL's ML-KEM is portable C, while its X25519 and P-256 use assembly; libraries with vector code pay less for it",
            )
        } else {
            None
        };
        Code { implementation: short_version(), slow: slow.map(String::from) }
    }

    fn lifted_limit(&self, message: &str, bytes: u64) -> Option<String> {
        (message == "Certificate" && bytes > DEFAULT_CHAIN_LIMIT)
            .then(|| "OpenSSL's default limit of 102,400 B; a peer must raise max_cert_list, as pqshake does".into())
    }

    fn configure(&self, config: &Config) -> Result<Box<dyn Context>, Error> {
        Ok(Box::new(context::OpenSslContext::new(&OWN, config)?))
    }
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
