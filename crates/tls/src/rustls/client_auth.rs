//! Answers the CertificateRequest of a server that a visitor connects to.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustls::SignatureScheme;
use rustls::client::ResolvesClientCert;
use rustls::sign::CertifiedKey;

#[derive(Debug)]
pub(super) struct ClientAuth {
    certificate: Option<Arc<CertifiedKey>>,
    requested: AtomicBool,
}

impl ClientAuth {
    pub fn new(certificate: Option<Arc<CertifiedKey>>) -> Self {
        Self { certificate, requested: AtomicBool::new(false) }
    }

    pub fn was_requested(&self) -> bool {
        self.requested.load(Ordering::Relaxed)
    }
}

impl ResolvesClientCert for ClientAuth {
    /// rustls calls this for each CertificateRequest, and at no other time.
    fn resolve(&self, _issuers: &[&[u8]], _: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        // Threads that only read the flag keep it in their caches.
        if !self.was_requested() {
            self.requested.store(true, Ordering::Relaxed);
        }
        self.certificate.clone()
    }

    fn has_certs(&self) -> bool {
        self.certificate.is_some()
    }
}
