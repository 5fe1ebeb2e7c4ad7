//! The traits of KEMs and signature schemes. Whatever comes from a peer is passed as bytes, and may be malformed.

use std::sync::Arc;

/// A key encapsulation mechanism. Diffie-Hellman is treated as one, whose ciphertext is the server's key share.
pub trait Kem: Send + Sync {
    /// Generates a key pair, as a TLS client does.
    fn generate(&self) -> Result<Box<dyn KemKey>, Error>;

    /// Makes a shared secret and its ciphertext for a public key, as a TLS server does.
    fn encapsulate(&self, public_key: &[u8]) -> Result<Encapsulation, Error>;
}

/// A key pair of a KEM.
pub trait KemKey: Send + Sync {
    /// The public key, encoded as a TLS key share.
    fn public_key(&self) -> &[u8];

    /// The length of the private key, or `None` if it has no fixed encoding or its library does not say.
    fn private_key_bytes(&self) -> Option<usize> {
        None
    }

    /// Recovers the shared secret. Most schemes answer a bad ciphertext of the right length with a wrong secret, not an
    /// error.
    fn decapsulate(&self, ciphertext: &[u8]) -> Result<Vec<u8>, Error>;
}

/// The result of [`Kem::encapsulate`].
pub struct Encapsulation {
    /// What is sent to the owner of the key pair.
    pub ciphertext: Vec<u8>,
    /// The shared secret.
    pub secret: Vec<u8>,
}

/// A signature scheme.
pub trait Signature: Send + Sync {
    /// Generates a key pair.
    fn generate(&self) -> Result<Box<dyn SigningKey>, Error>;

    /// Reads what [`SigningKey::export`] gave. Only the schemes in pqshake's OpenSSL provider implement the two.
    fn import(&self, _key_pair: &[u8]) -> Result<Box<dyn SigningKey>, Error> {
        Err(Error::Failed("importing a key"))
    }

    /// Checks a signature over a message. The public key is encoded as in a certificate.
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), Error>;
}

/// A key pair of a signature scheme.
pub trait SigningKey: Send + Sync {
    /// The public key, encoded as in a certificate.
    fn public_key(&self) -> &[u8];

    /// The length of the private key, or `None` if it has no fixed encoding or its library does not say.
    fn private_key_bytes(&self) -> Option<usize> {
        None
    }

    /// Encodes the key pair: the private key and then the public key, or for ECDSA and RSA their own DER.
    fn export(&self) -> Result<Vec<u8>, Error> {
        Err(Error::Failed("exporting a key"))
    }

    /// Signs a whole message.
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error>;
}

/// One implementation of a [`Kem`] or a [`Signature`], with its description.
pub struct Implementation<T: ?Sized> {
    /// The implementation itself.
    pub scheme: Arc<T>,
    /// Where it comes from, and how well it is optimised.
    pub info: ImplementationInfo,
}

/// The description of an implementation, as results record it.
#[derive(Clone, Debug, PartialEq)]
pub struct ImplementationInfo {
    /// The library and variant, such as `pqcrypto-kyber AVX2`.
    pub name: String,
    /// Whether it uses SIMD instructions or assembly; `None` if that is not known.
    pub optimized: Option<bool>,
    /// Why it is known to be slow, if it is.
    pub slow_reason: Option<String>,
    /// Whether it comes from another library than the TLS stack's own.
    pub is_external: bool,
}

impl ImplementationInfo {
    pub(crate) fn new(name: String, optimized: bool) -> Self {
        Self { name, optimized: Some(optimized), slow_reason: None, is_external: true }
    }
}

/// Why a cryptographic operation failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The named input has the wrong length.
    #[error("the {0} has the wrong length")]
    Length(&'static str),
    /// The named input is malformed, or does not verify.
    #[error("the {0} is not valid")]
    Invalid(&'static str),
    /// The named operation failed inside the library.
    #[error("{0} failed")]
    Failed(&'static str),
}
