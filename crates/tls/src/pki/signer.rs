//! The private keys that sign certificates.

use super::{PkiError, Signing};
use crate::libcrypto::Key;

/// A private key, whatever library holds it.
pub trait Signer: Send + Sync {
    /// The public key, as a DER `SubjectPublicKeyInfo`.
    fn public_key(&self) -> Result<Vec<u8>, PkiError>;

    /// The private key, as PKCS#8 in DER.
    fn private_key(&self) -> Result<Vec<u8>, PkiError>;

    /// Signs a message with this padding and hash.
    fn sign(&self, signing: Signing, message: &[u8]) -> Result<Vec<u8>, PkiError>;
}

impl Signer for Key {
    fn public_key(&self) -> Result<Vec<u8>, PkiError> {
        Ok(self.to_spki()?)
    }

    fn private_key(&self) -> Result<Vec<u8>, PkiError> {
        Ok(self.to_pkcs8()?)
    }

    fn sign(&self, signing: Signing, message: &[u8]) -> Result<Vec<u8>, PkiError> {
        Ok(self.sign_with(signing.hash(), matches!(signing, Signing::Pss(_)), message)?)
    }
}
