//! Answers a server's CertificateRequest, and keeps what became of it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use pqshake_catalogue::{Catalogue, Scheme};
use rustls::client::ResolvesClientCert;
use rustls::sign::{CertifiedKey, Signer, SigningKey};
use rustls::{SignatureAlgorithm, SignatureScheme};

use super::context::identity;
use super::mailbox::refuse;
use crate::Error;
use crate::pki::Chain;

/// A longer list of schemes is cut short in a message.
const MAX_SCHEMES_NAMED: usize = 12;

#[derive(Debug)]
pub(super) struct ClientAuth {
    certificate: Option<Certificate>,
    requested: AtomicBool,
    /// Set once a server has listed no scheme for the key.
    unusable: OnceLock<Arc<CertifiedKey>>,
}

#[derive(Debug)]
struct Certificate {
    key: Arc<CertifiedKey>,
    algorithm: String,
    schemes: Vec<SignatureScheme>,
}

impl ClientAuth {
    pub fn new(chain: Option<&Chain>, implementation: Option<&str>) -> Result<Self, Error> {
        let certificate = match chain {
            Some(chain) => Some(Certificate {
                key: identity(chain, implementation)?,
                algorithm: chain.sig.about.name.clone(),
                schemes: chain.sig.schemes().iter().map(|scheme| scheme.code_point.into()).collect(),
            }),
            None => None,
        };
        Ok(Self { certificate, requested: AtomicBool::new(false), unusable: OnceLock::new() })
    }

    pub fn was_requested(&self) -> bool {
        self.requested.load(Ordering::Relaxed)
    }

    pub fn key_was_unusable(&self) -> bool {
        self.unusable.get().is_some()
    }
}

impl ResolvesClientCert for ClientAuth {
    /// rustls calls this for each CertificateRequest, and at no other time.
    fn resolve(&self, _issuers: &[&[u8]], accepted: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        // Threads that only read the flag keep it in their caches.
        if !self.was_requested() {
            self.requested.store(true, Ordering::Relaxed);
        }
        let certificate = self.certificate.as_ref()?;
        if certificate.schemes.iter().any(|scheme| accepted.contains(scheme)) {
            return Some(certificate.key.clone());
        }
        let unusable = || {
            let key = UnusableKey { cause: mismatch(&certificate.algorithm, accepted) };
            Arc::new(CertifiedKey::new(certificate.key.cert.clone(), Arc::new(key)))
        };
        Some(self.unusable.get_or_init(unusable).clone())
    }

    fn has_certs(&self) -> bool {
        self.certificate.is_some()
    }
}

fn mismatch(algorithm: &str, accepted: &[SignatureScheme]) -> String {
    let known = Scheme::chrome_and_then(&Catalogue::builtin().signatures, false);
    let name = |&scheme: &SignatureScheme| match known.iter().find(|known| known.code_point == u16::from(scheme)) {
        Some(known) => known.name.clone(),
        None => format!("0x{:04x}", u16::from(scheme)),
    };
    let mut names: Vec<_> = accepted.iter().take(MAX_SCHEMES_NAMED).map(name).collect();
    if accepted.len() > names.len() {
        names.push(format!("and {} more", accepted.len() - names.len()));
    }
    format!(
        "the server's CertificateRequest has no signature scheme for the client's {algorithm} key, only {}; give \
         --cert and --key for one of those, or allow this one on the server",
        names.join(", ")
    )
}

/// Fails the handshake when it is to sign. rustls would go on without a certificate, and a server that allows that
/// would seem to have completed mutual TLS.
#[derive(Clone, Debug)]
struct UnusableKey {
    cause: String,
}

impl SigningKey for UnusableKey {
    fn choose_scheme(&self, _: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        Some(Box::new(self.clone()))
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::Unknown(0)
    }
}

impl Signer for UnusableKey {
    fn sign(&self, _: &[u8]) -> Result<Vec<u8>, rustls::Error> {
        let error = rustls::Error::General(self.cause.clone());
        refuse(&error);
        Err(error)
    }

    fn scheme(&self) -> SignatureScheme {
        SignatureScheme::Unknown(0)
    }
}
