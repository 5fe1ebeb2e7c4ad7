//! Data about algorithms: names, aliases, code points, OIDs, sizes, levels and standing.
//!
//! Internal to pqshake: this API changes without notice.

mod algorithm;
mod cipher;
mod hybrids;
mod kem_candidates;
mod key_exchanges;
mod names;
mod signature_candidates;
mod signatures;

use serde::{Deserialize, Serialize};

pub use algorithm::{About, Algorithm, Kex, KeyType, Kind, Sig, Source, Standing};
pub use cipher::Cipher;
pub use names::{UnknownName, choose, fold};

/// A set of algorithms. It is a value, not a global, because providers add to it at run time and
/// stored results carry the part that they used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalogue {
    pub key_exchanges: Vec<Kex>,
    pub signatures: Vec<Sig>,
}

impl Catalogue {
    pub fn builtin() -> Self {
        let mut all = Self { key_exchanges: key_exchanges::all(), signatures: signatures::all() };
        all.key_exchanges.extend(kem_candidates::all());
        all.signatures.extend(signature_candidates::all());
        all.key_exchanges.extend(hybrids::key_exchanges(&all));
        all.signatures.extend(hybrids::signatures(&all));
        all
    }

    /// Finds a key exchange by any of its spellings.
    pub fn kex(&self, name: &str) -> Result<&Kex, UnknownName> {
        let spellings = self.key_exchanges.iter().map(|kex| (kex.about.spellings(), kex));
        names::find("key exchange", name, spellings)
    }

    /// Finds a signature algorithm by any of its spellings.
    pub fn sig(&self, name: &str) -> Result<&Sig, UnknownName> {
        let spellings = self.signatures.iter().map(|sig| (sig.about.spellings(), sig));
        names::find("signature", name, spellings)
    }

    /// Finds an algorithm of either kind. `P-256` is the key exchange.
    pub fn algorithm(&self, name: &str) -> Result<Algorithm<'_>, UnknownName> {
        names::find("algorithm", name, self.algorithms().map(|algorithm| (algorithm.about().spellings(), algorithm)))
    }

    /// Like [`Self::algorithm`], for a name that is known to be in its standard spelling.
    pub fn algorithm_named(&self, name: &str) -> Option<Algorithm<'_>> {
        self.algorithms().find(|algorithm| algorithm.about().name == name)
    }

    pub fn add(&mut self, algorithm: Algorithm) {
        match algorithm {
            Algorithm::Kex(kex) => self.add_kex(kex),
            Algorithm::Sig(sig) => self.add_sig(sig),
        }
    }

    /// The key exchanges, then the signatures.
    pub fn algorithms(&self) -> impl Iterator<Item = Algorithm<'_>> {
        self.key_exchanges.iter().map(Algorithm::Kex).chain(self.signatures.iter().map(Algorithm::Sig))
    }

    /// Adds a key exchange unless one of that name is present.
    pub fn add_kex(&mut self, kex: &Kex) {
        if !self.key_exchanges.iter().any(|known| known.about.name == kex.about.name) {
            self.key_exchanges.push(kex.clone());
        }
    }

    /// Adds a signature algorithm unless one of that name is present.
    pub fn add_sig(&mut self, sig: &Sig) {
        if !self.signatures.iter().any(|known| known.about.name == sig.about.name) {
            self.signatures.push(sig.clone());
        }
    }
}
