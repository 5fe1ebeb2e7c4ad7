//! A certificate chain with its key, in the form that every stack takes.

use pqshake_catalogue::Sig;
use serde::{Deserialize, Serialize};

use super::Certificate;

/// All that two endpoints need to authenticate one of them, as DER, so that it serves every stack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chain {
    /// The leaf, then its intermediates.
    pub sent: Vec<Vec<u8>>,
    /// The trust anchor that the peer is given. It is not sent, unless it is also in `sent`.
    pub anchor: Vec<u8>,
    /// The intermediates that the peer already holds, and that are not sent.
    pub held: Vec<Vec<u8>>,
    /// The OCSP response that a server staples to the leaf.
    pub staple: Option<Vec<u8>>,
    /// The leaf's private key, as PKCS#8.
    pub key: Vec<u8>,
    /// The algorithm of that key.
    pub sig: Sig,
    /// The key algorithms of the intermediates and the root, as far as they are known.
    pub issuers: Vec<Sig>,
    /// The name that the client sends as SNI, and checks the leaf against.
    pub host: Option<String>,
    /// The peer checks every signature and the name, but not dates, purposes or key sizes.
    pub lenient: bool,
    /// What was assumed in building it, as sentences for the results.
    pub assumptions: Vec<String>,
    /// How it or its validation differs from a real deployment, as sentences for the results.
    pub warnings: Vec<String>,
}

impl Chain {
    /// Whether its anchor is a root, and not the highest intermediate of a chain whose root was not given.
    pub fn has_root(&self) -> bool {
        Certificate::from_der(&self.anchor).is_ok_and(|anchor| anchor.is_self_signed())
    }

    /// The key algorithms of its certificates, from the leaf to the root.
    pub fn signatures(&self) -> impl Iterator<Item = &Sig> {
        std::iter::once(&self.sig).chain(&self.issuers)
    }
}
