//! A certificate chain with its key, in the form that every stack takes.

use pqshake_catalogue::Sig;
use serde::{Deserialize, Serialize};

/// All that two endpoints need to authenticate one of them, as DER, so that it serves every stack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chain {
    /// The leaf, then its intermediates.
    pub sent: Vec<Vec<u8>>,
    /// What the peer trusts. It is not sent, unless it is one of those above.
    pub anchor: Vec<u8>,
    /// The leaf's private key, as PKCS#8.
    pub key: Vec<u8>,
    /// The algorithm of that key.
    pub sig: Sig,
    /// The algorithms above it, as far as they are known.
    pub issuers: Vec<Sig>,
    /// The name that the client asks for and checks.
    pub host: Option<String>,
    /// The peer checks every signature and the name, but not dates, purposes or key sizes.
    pub lenient: bool,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
}

impl Chain {
    /// From the leaf up.
    pub fn signatures(&self) -> impl Iterator<Item = &Sig> {
        std::iter::once(&self.sig).chain(&self.issuers)
    }
}
