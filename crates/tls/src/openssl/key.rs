//! Private keys that OpenSSL makes, reads and signs with.

use openssl::error::ErrorStack;
use openssl::pkey::{PKey, Private};
use pqshake_catalogue::{KeyType, Sig};

use super::{OWN, reasons};
use crate::pki::{PkiError, Signer};

pub(crate) struct Key(PKey<Private>);

impl Key {
    pub fn generate(sig: &Sig) -> Result<Self, PkiError> {
        let key = match &sig.key_type {
            KeyType::Rsa { bits } => OWN.generate("RSA", Some((c"rsa_keygen_bits", &bits.to_string()))),
            KeyType::Ecdsa { curve, .. } => OWN.generate("EC", Some((c"ec_paramgen_curve", curve))),
            KeyType::Named => OWN.generate(&sig.about.name, None),
        };
        Ok(Self(key?))
    }

    pub fn from_der(der: &[u8]) -> Result<Self, PkiError> {
        Ok(Self(OWN.private_key(der)?))
    }

    /// Whether this is the private half of the certificate's key.
    pub fn belongs_to(&self, certificate: &[u8]) -> bool {
        OWN.certificate(certificate)
            .and_then(|certificate| certificate.public_key())
            .is_ok_and(|public| public.public_eq(&self.0))
    }
}

impl Signer for Key {
    fn public_key(&self) -> Result<Vec<u8>, PkiError> {
        Ok(self.0.public_key_to_der()?)
    }

    fn private_key(&self) -> Result<Vec<u8>, PkiError> {
        Ok(self.0.private_key_to_pkcs8()?)
    }

    fn sign(&self, sig: &Sig, message: &[u8]) -> Result<Vec<u8>, PkiError> {
        let digest = match &sig.key_type {
            KeyType::Rsa { .. } => Some("SHA256"),
            KeyType::Ecdsa { hash, .. } => Some(hash.as_str()),
            KeyType::Named => None,
        };
        Ok(OWN.sign(&self.0, digest, message)?)
    }
}

impl From<ErrorStack> for PkiError {
    fn from(errors: ErrorStack) -> Self {
        Self::Library(reasons(&errors))
    }
}
