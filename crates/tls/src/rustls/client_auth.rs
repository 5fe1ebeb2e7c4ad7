//! Answers a server's CertificateRequest.

use std::sync::Arc;

use rustls::client::ResolvesClientCert;
use rustls::sign::{CertifiedKey, Signer, SigningKey};
use rustls::{SignatureAlgorithm, SignatureScheme};

use super::hook_state::refuse;
use crate::remote::ClientAuth;

/// Gives rustls the client's certificate, if it has one, and tells `state` of each request.
#[derive(Debug)]
pub(super) struct ClientCertResolver {
    pub identity: Option<Arc<CertifiedKey>>,
    pub state: Arc<ClientAuth>,
}

impl ResolvesClientCert for ClientCertResolver {
    /// rustls calls this for each CertificateRequest, and at no other time.
    fn resolve(&self, _issuers: &[&[u8]], requested: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        self.state.note_request();
        let identity = self.identity.as_ref()?;
        Some(match self.state.check_schemes(requested.iter().map(|&scheme| scheme.into())) {
            Ok(()) => identity.clone(),
            Err(cause) => {
                Arc::new(CertifiedKey::new(identity.cert.clone(), Arc::new(UnusableKey { cause: cause.into() })))
            }
        })
    }

    fn has_certs(&self) -> bool {
        self.identity.is_some()
    }
}

/// A key that fails the handshake when it is to sign, since a resolver has no other way to fail it.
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
        Err(refuse(rustls::Error::General(self.cause.clone())))
    }

    fn scheme(&self) -> SignatureScheme {
        SignatureScheme::Unknown(0)
    }
}
