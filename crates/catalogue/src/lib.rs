//! Data about algorithms: names, aliases, code points, OIDs, sizes, levels and standing.
//!
//! Internal to pqshake: this API changes without notice.

mod algorithm;
mod cipher;
mod key_exchanges;
mod names;
mod signatures;

use serde::{Deserialize, Serialize};

pub use algorithm::{About, Kex, KeyType, Kind, Sig, Standing};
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
        Self { key_exchanges: key_exchanges::all(), signatures: signatures::all() }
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
