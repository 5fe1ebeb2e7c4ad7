//! Decides which of a server's chains need validation, and keeps those that passed.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use pqshake_catalogue::Compression;
use rustls::client::verify_server_name;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::server::ParsedCertificate;

use super::{ClientAuth, causes};
use crate::pki::Certificate;
use crate::{ClientConfig, Error, Savings, Trust};

/// A cluster may present several chains. Any beyond this many are validated each time.
const MAX_CHAINS: usize = 16;

/// What all the connections of one client know of their server. A chain is DER, the leaf first.
#[derive(Debug)]
pub(crate) struct RemoteServer {
    pub client_auth: Arc<ClientAuth>,
    /// The algorithm of the first CompressedCertificate.
    pub compression: OnceLock<Compression>,
    /// The first OCSP response that it stapled.
    pub staple: OnceLock<Vec<u8>>,
    name: ServerName<'static>,
    is_insecure: bool,
    /// The roots, any of which the server may present as its leaf.
    pinned: Vec<Vec<u8>>,
    /// What the client leaves out, if it is a load generator.
    pub savings: Option<Savings>,
    accepted: Mutex<Vec<Vec<Vec<u8>>>>,
}

/// What a stack must check of a chain that has just arrived.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Check {
    /// Nothing, because it was accepted before.
    AlreadyAccepted,
    /// Nothing, because the client is insecure.
    Nothing,
    /// The name alone, because the leaf is pinned.
    Name,
    /// The path to a root, and the name.
    Everything,
}

impl RemoteServer {
    pub fn new(config: &ClientConfig) -> Result<Self, Error> {
        Ok(Self {
            client_auth: Arc::new(ClientAuth::new(config.identity)),
            compression: OnceLock::new(),
            staple: OnceLock::new(),
            name: server_name(config.name)?,
            is_insecure: matches!(config.trust, Trust::Insecure),
            pinned: if let Trust::Roots(roots) = config.trust { roots.into() } else { Vec::new() },
            savings: config.savings,
            accepted: Mutex::default(),
        })
    }

    /// What must be checked of this chain.
    pub fn check_for(&self, chain: &[impl AsRef<[u8]>]) -> Check {
        if self.savings.is_some() && contains(&self.accepted(), chain) {
            Check::AlreadyAccepted
        } else if self.is_insecure {
            Check::Nothing
        } else if chain.first().is_some_and(|leaf| self.pinned.iter().any(|root| root == leaf.as_ref())) {
            Check::Name
        } else {
            Check::Everything
        }
    }

    /// Notes that a chain passed its check.
    pub fn accept(&self, chain: &[impl AsRef<[u8]>]) {
        let mut accepted = self.accepted();
        if accepted.len() < MAX_CHAINS && !contains(&accepted, chain) {
            accepted.push(chain.iter().map(|der| der.as_ref().into()).collect());
        }
    }

    /// Notes how the server sent its chain. `staple` is empty if it stapled nothing.
    pub fn note_delivery(&self, compression: Compression, staple: &[u8]) {
        if !compression.is_none() {
            self.compression.get_or_init(|| compression);
        }
        if !staple.is_empty() {
            self.staple.get_or_init(|| staple.into());
        }
    }

    /// Whether any chain has been accepted.
    pub fn has_accepted_a_chain(&self) -> bool {
        !self.accepted().is_empty()
    }

    /// The first chain that was accepted.
    pub fn first_chain(&self) -> Option<Vec<Vec<u8>>> {
        self.accepted().first().cloned()
    }

    /// Checks that the leaf's subjectAltName has the server's name.
    pub fn verify_name(&self, leaf: &[u8]) -> Result<(), rustls::Error> {
        verify_server_name(&ParsedCertificate::try_from(&CertificateDer::from(leaf))?, &self.name)
    }

    /// The mistake in the leaf that keeps it from matching the server's name, unless it is simply for other hosts.
    pub fn naming_mistake(&self, leaf: &Certificate) -> Option<String> {
        Some(format!("its certificate {}", leaf.naming_mistake(&self.name.to_str())?))
    }

    /// The error for a leaf that is not valid for the server's name.
    pub fn wrong_name(&self, leaf: &[u8]) -> Error {
        let leaf = Certificate::from_der(leaf).ok();
        if let Some(mistake) = leaf.as_ref().and_then(|leaf| self.naming_mistake(leaf)) {
            return causes::refused_chain(mistake);
        }
        let others = leaf.and_then(|leaf| leaf.host()).map(|host| format!(", but for names such as {host}"));
        causes::wrong_name(format!(
            "its certificate is not valid for {}{}",
            self.name.to_str(),
            others.unwrap_or_default()
        ))
    }

    fn accepted(&self) -> MutexGuard<'_, Vec<Vec<Vec<u8>>>> {
        self.accepted.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn contains(chains: &[Vec<Vec<u8>>], chain: &[impl AsRef<[u8]>]) -> bool {
    chains.iter().any(|known| known.iter().map(Vec::as_slice).eq(chain.iter().map(AsRef::as_ref)))
}

/// Checks that `name` is a valid host name or IP address.
pub fn check_name(name: &str) -> Result<(), Error> {
    server_name(name).map(drop)
}

/// Parses a host name or an IP address.
pub(crate) fn server_name(name: &str) -> Result<ServerName<'static>, Error> {
    name.to_owned().try_into().map_err(|_| Error::Unsupported(format!("{name:?} is not a host name or an address")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn server(trust: Trust, validates_once: bool) -> RemoteServer {
        let config = ClientConfig {
            groups: Vec::new(),
            key_shares: 0,
            ciphers: &[],
            schemes: Vec::new(),
            sigs: Vec::new(),
            identity: None,
            name: "localhost",
            trust,
            savings: validates_once.then(Savings::default),
            implementation: None,
            alpn: Vec::new(),
            early_data: false,
            extensions: Default::default(),
        };
        RemoteServer::new(&config).unwrap()
    }

    #[test]
    fn only_the_very_chain_that_was_accepted_skips_validation_and_only_if_that_was_asked_for() {
        for (validates_once, again) in [(true, Check::AlreadyAccepted), (false, Check::Everything)] {
            let server = server(Trust::Roots(&[]), validates_once);
            assert_eq!(server.check_for(&["leaf", "issuer"]), Check::Everything);
            server.accept(&["leaf", "issuer"]);
            assert_eq!(server.check_for(&["leaf", "issuer"]), again);
            assert_eq!(server.check_for(&["leaf"]), Check::Everything);
        }
    }

    #[test]
    fn a_root_is_pinned_only_as_the_leaf() {
        let server = server(Trust::Roots(&["root".into()]), false);
        assert_eq!(server.check_for(&["root"]), Check::Name);
        assert_eq!(server.check_for(&["leaf", "root"]), Check::Everything);
    }

    #[test]
    fn a_server_with_ever_new_chains_does_not_fill_the_memory() {
        let server = server(Trust::Insecure, true);
        for number in 0..=u8::MAX {
            server.accept(&[[number]]);
        }
        assert_eq!(server.accepted().len(), MAX_CHAINS);
        assert_eq!(server.first_chain(), Some(vec![vec![0]]));
    }
}
