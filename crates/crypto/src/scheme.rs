//! What a KEM or a signature scheme offers. Whatever comes from a peer is bytes, and may be anything.

use std::sync::Arc;

pub trait Kem: Send + Sync {
    fn generate(&self) -> Result<Box<dyn KemKey>, Error>;

    fn encapsulate(&self, public_key: &[u8]) -> Result<Encapsulation, Error>;
}

pub trait KemKey: Send + Sync {
    fn public_key(&self) -> &[u8];

    /// `None` where the key has no fixed encoding, or its library does not tell.
    fn private_key_bytes(&self) -> Option<usize> {
        None
    }

    /// Most schemes answer a bad ciphertext of the right length with a wrong secret, not an error.
    fn decapsulate(&self, ciphertext: &[u8]) -> Result<Vec<u8>, Error>;
}

pub struct Encapsulation {
    pub ciphertext: Vec<u8>,
    pub secret: Vec<u8>,
}

pub trait Signature: Send + Sync {
    fn generate(&self) -> Result<Box<dyn SigningKey>, Error>;

    /// Reads what [`SigningKey::export`] gave. Only the schemes that the provider serves need the two.
    fn import(&self, _key_pair: &[u8]) -> Result<Box<dyn SigningKey>, Error> {
        Err(Error::Failed("importing a key"))
    }

    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), Error>;
}

pub trait SigningKey: Send + Sync {
    fn public_key(&self) -> &[u8];

    /// As for a KEM's key.
    fn private_key_bytes(&self) -> Option<usize> {
        None
    }

    /// The private key and then the public key, or for ECDSA and RSA their own DER.
    fn export(&self) -> Result<Vec<u8>, Error> {
        Err(Error::Failed("exporting a key"))
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error>;
}

/// A scheme with a description of its code.
pub struct Built<T: ?Sized> {
    pub scheme: Arc<T>,
    pub code: Code,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Code {
    pub name: String,
    /// Whether it uses vector instructions or assembly; `None` if its maker does not say.
    pub optimized: Option<bool>,
    /// Why it is known to be slow, if it is.
    pub slow: Option<String>,
    /// It is not the stack's own.
    pub borrowed: bool,
}

impl Code {
    pub(crate) fn new(name: String, optimized: bool) -> Self {
        Self { name, optimized: Some(optimized), slow: None, borrowed: true }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("the {0} has the wrong length")]
    Length(&'static str),
    #[error("the {0} is not valid")]
    Invalid(&'static str),
    #[error("{0} failed")]
    Failed(&'static str),
}
