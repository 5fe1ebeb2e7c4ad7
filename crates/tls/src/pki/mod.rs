//! Keys and certificate chains: generated, rebuilt after a user's, or the user's own.

mod blueprint;
mod certificate;
mod error;
mod files;
mod given;
mod hosts;
mod identify;
mod issue;
mod keyring;
mod order;
mod own;
mod passphrases;
mod rebuild;
mod save;
mod signing;
mod stamps;

use pqshake_catalogue::Sig;
use serde::{Deserialize, Serialize};

pub use blueprint::Blueprint;
pub use certificate::{Certificate, CertificateInfo};
pub use error::PkiError;
pub use files::{Contents, KeyInfo, read};
pub use given::GivenKey;
pub use keyring::Keyring;
pub use order::{MAX_INTERMEDIATES, Path};
pub use own::{OwnChain, load};
pub use passphrases::{PASSPHRASE_VARIABLE, Passphrases, Prompt};
pub use save::{FILE_NAMES, certificates_pem, check_vacant, save};
pub use signing::Signing;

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

/// A private key, whatever library holds it.
pub trait Signer {
    /// A DER `SubjectPublicKeyInfo`.
    fn public_key(&self) -> Result<Vec<u8>, PkiError>;

    /// PKCS#8, as DER.
    fn private_key(&self) -> Result<Vec<u8>, PkiError>;

    fn sign(&self, signing: Signing, message: &[u8]) -> Result<Vec<u8>, PkiError>;
}
