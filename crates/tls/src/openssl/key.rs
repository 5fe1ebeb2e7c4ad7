//! Private keys that OpenSSL makes, reads and signs with.

use openssl::error::ErrorStack;
use openssl::pkey::{PKey, Private};
use pqshake_catalogue::{KeyType, Sig};

use super::ffi::Library;
use super::reasons;
use super::suite::Suite;
use crate::Error;
use crate::pki::{Chain, PkiError, Signer, Signing};

pub(crate) struct Key {
    key: PKey<Private>,
    library: &'static Library,
}

fn library(sig: Option<&Sig>) -> Result<&'static Library, PkiError> {
    let suite = Suite::choose(None, sig.map(|sig| &sig.about));
    Ok(&suite.map_err(|error| PkiError::Library(error.to_string()))?.library)
}

impl Key {
    pub fn generate(sig: &Sig) -> Result<Self, PkiError> {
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
        let library = library(Some(sig))?;
        Ok(Self { key: library.generate(sig.about.key_name(), &settings)?, library })
    }

    /// `sig` is the algorithm that the key declares, where that may need a provider.
    pub fn from_der(der: &[u8], sig: Option<&Sig>) -> Result<Self, PkiError> {
        let library = library(sig)?;
        Ok(Self { key: library.private_key(der)?, library })
    }

    /// For another stack to sign with.
    pub fn lent(chain: &Chain, implementation: Option<&str>) -> Result<Self, Error> {
        let library = &Suite::choose(implementation, [&chain.sig.about])?.library;
        Ok(Self { key: library.private_key(&chain.key)?, library })
    }

    /// Whether this is the private half of the certificate's key.
    pub fn belongs_to(&self, certificate: &[u8]) -> bool {
        self.library
            .certificate(certificate)
            .and_then(|certificate| certificate.public_key())
            .is_ok_and(|public| public.public_eq(&self.key))
    }
}

impl Signer for Key {
    fn public_key(&self) -> Result<Vec<u8>, PkiError> {
        Ok(self.key.public_key_to_der()?)
    }

    fn private_key(&self) -> Result<Vec<u8>, PkiError> {
        Ok(self.key.private_key_to_pkcs8()?)
    }

    fn sign(&self, signing: Signing, message: &[u8]) -> Result<Vec<u8>, PkiError> {
        Ok(self.library.sign(&self.key, signing, message)?)
    }
}

impl From<ErrorStack> for PkiError {
    fn from(errors: ErrorStack) -> Self {
        Self::Library(reasons(&errors))
    }
}
