//! Private keys that OpenSSL makes, reads and signs with.

use openssl::pkey::{PKey, Private};
use pqshake_catalogue::{Hash, KeyType, Sig};

use super::{Library, backend_for};
use crate::Error;

/// A private key, in the library context that has its algorithm.
pub(crate) struct Key {
    key: PKey<Private>,
    library: &'static Library,
}

impl Key {
    /// Generates a key for this algorithm.
    pub fn generate(sig: &Sig) -> Result<Self, Error> {
        let settings = match &sig.key_type {
            KeyType::Rsa { bits } | KeyType::RsaPss { bits, hash: None } => {
                vec![(c"rsa_keygen_bits", bits.to_string())]
            }
            KeyType::RsaPss { bits, hash: Some(hash) } => vec![
                (c"rsa_keygen_bits", bits.to_string()),
                (c"rsa_pss_keygen_md", hash.name().into()),
                (c"rsa_pss_keygen_mgf1_md", hash.name().into()),
                (c"rsa_pss_keygen_saltlen", hash.output_bytes().to_string()),
            ],
            KeyType::Ecdsa { curve, .. } => vec![(c"ec_paramgen_curve", curve.clone())],
            KeyType::Named => Vec::new(),
        };
        let library = &backend_for(None, [&sig.about])?.library;
        Ok(Self { key: library.generate(sig.about.key_name(), &settings)?, library })
    }

    /// Parses a key. `sig` is its algorithm, which must be given where that needs a provider.
    pub fn from_der(der: &[u8], sig: Option<&Sig>, implementation: Option<&str>) -> Result<Self, Error> {
        let library = &backend_for(implementation, sig.map(|sig| &sig.about))?.library;
        Ok(Self { key: library.private_key(der)?, library })
    }

    /// Whether this is the private half of the certificate's key.
    pub fn belongs_to(&self, certificate: &[u8]) -> bool {
        self.library
            .certificate(certificate)
            .and_then(|certificate| certificate.public_key())
            .is_ok_and(|public| public.public_eq(&self.key))
    }

    /// The public key, as a DER `SubjectPublicKeyInfo`.
    pub fn to_spki(&self) -> Result<Vec<u8>, Error> {
        Ok(self.key.public_key_to_der()?)
    }

    /// The private key, as PKCS#8 in DER.
    pub fn to_pkcs8(&self) -> Result<Vec<u8>, Error> {
        Ok(self.key.private_key_to_pkcs8()?)
    }

    /// Signs a message, with this hash if the algorithm takes one, and for RSA with PSS or else PKCS#1 padding.
    pub fn sign_with(&self, hash: Option<Hash>, uses_pss: bool, message: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(self.library.sign(&self.key, hash, uses_pss, message)?)
    }
}
