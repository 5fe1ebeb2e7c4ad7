//! Keeps what became of the CertificateRequests that a client received.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use pqshake_catalogue::{Catalogue, Scheme};

use crate::pki::Chain;

/// A longer list of schemes is cut short in a message.
const MAX_SCHEMES_NAMED: usize = 12;

/// The state of client authentication (mTLS) that all the connections of one client share.
#[derive(Debug)]
pub(crate) struct ClientAuth {
    /// The algorithm of the client's key, and the schemes that it can sign with.
    key: Option<(String, Vec<Scheme>)>,
    requested: AtomicBool,
    mismatch: OnceLock<String>,
}

impl ClientAuth {
    pub fn new(identity: Option<&Chain>) -> Self {
        let key = identity.map(|chain| (chain.sig.about.name.clone(), chain.sig.schemes()));
        Self { key, requested: AtomicBool::new(false), mismatch: OnceLock::new() }
    }

    /// Notes that a CertificateRequest arrived.
    pub fn note_request(&self) {
        // Threads that only read the flag keep it in their caches.
        if !self.was_requested() {
            self.requested.store(true, Ordering::Relaxed);
        }
    }

    /// Checks that a CertificateRequest lists a scheme for the client's key, if it has one. Otherwise the handshake
    /// must fail with this message: a stack would go on without a certificate, and a server that allows that would seem
    /// to have completed mTLS.
    pub fn check_schemes(&self, requested: impl Iterator<Item = u16> + Clone) -> Result<(), &str> {
        match &self.key {
            Some((algorithm, schemes))
                if !requested
                    .clone()
                    .any(|code_point| schemes.iter().any(|scheme| scheme.code_point == code_point)) =>
            {
                Err(self.mismatch.get_or_init(|| describe_mismatch(algorithm, &Vec::from_iter(requested))))
            }
            _ => Ok(()),
        }
    }

    /// Whether any CertificateRequest has arrived.
    pub fn was_requested(&self) -> bool {
        self.requested.load(Ordering::Relaxed)
    }

    /// The message of [`Self::check_schemes`], once that has failed.
    pub fn mismatch(&self) -> Option<&str> {
        self.mismatch.get().map(String::as_str)
    }
}

fn describe_mismatch(algorithm: &str, requested: &[u16]) -> String {
    let known = Scheme::chrome_extended_with(&Catalogue::builtin().signatures, false);
    let name = |&scheme: &u16| match known.iter().find(|known| known.code_point == scheme) {
        Some(known) => known.name.clone(),
        None => format!("0x{scheme:04x}"),
    };
    let mut names: Vec<_> = requested.iter().take(MAX_SCHEMES_NAMED).map(name).collect();
    if requested.len() > names.len() {
        names.push(format!("and {} more", requested.len() - names.len()));
    }
    format!(
        "the server's CertificateRequest has no signature scheme for the client's {algorithm} key, only {}; give \
         --cert and --key for one of those, or allow this one on the server",
        names.join(", ")
    )
}
