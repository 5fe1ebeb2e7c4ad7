//! wolfCrypt's public-key algorithms, outside TLS.

use std::ffi::c_int;
use std::ptr::null_mut;

use crate::error::zero;
use crate::{Error, ffi, library};

/// A family of algorithms, in the order of `enum family` in primitives.c. A number picks one of its parameter sets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// X25519, whose only parameter set is 0.
    X25519,
    /// X448, whose only parameter set is 0.
    X448,
    /// ECDH and ECDSA. The parameter set is the length of a coordinate in bytes.
    NistCurve,
    /// Finite-field Diffie-Hellman. The parameter set is the group's code point.
    Ffdhe,
    /// The parameter set is 0, 1 or 2 from the smallest up, and 16 more for Kyber.
    MlKem,
    /// The parameter set is the length of the modulus in bits.
    RsaPss,
    /// Ed25519, whose only parameter set is 0.
    Ed25519,
    /// Ed448, whose only parameter set is 0.
    Ed448,
    /// The parameter set is the NIST security category.
    MlDsa,
    /// The parameter set is the NIST security category.
    Falcon,
    /// The parameter set is 0 to 5 for SHAKE's 128s, 128f and so on, and 6 more for SHA2.
    SlhDsa,
}

/// A key pair, or a public key alone, of any [`Family`].
pub struct Key {
    raw: ffi::Key,
    is_private: bool,
}

// SAFETY: a key belongs to no thread, and each operation gives it that thread's generator anew.
unsafe impl Send for Key {}

/// Calls with a buffer of `capacity` bytes, and keeps what was written.
fn with_output(capacity: usize, call: impl FnOnce(*mut u8, &mut u32) -> c_int) -> Result<Vec<u8>, Error> {
    let (mut bytes, mut length) = (vec![0; capacity], capacity as u32);
    zero(call(bytes.as_mut_ptr(), &mut length))?;
    bytes.truncate(length as usize);
    Ok(bytes)
}

impl Key {
    fn new(family: Family, parameter_set: u16, is_private: bool) -> Result<Self, Error> {
        library::init();
        let mut key = Self {
            raw: ffi::Key { family: family as c_int, parameter_set: parameter_set.into(), inner: null_mut() },
            is_private,
        };
        // SAFETY: the family is one of those in the C file.
        zero(unsafe { ffi::pqshake_key_init(&mut key.raw) }).map(|()| key)
    }

    /// Generates a key pair. Also returns the encoded public key, which may take up to `capacity` bytes.
    pub fn generate(family: Family, parameter_set: u16, capacity: usize) -> Result<(Self, Vec<u8>), Error> {
        let mut key = Self::new(family, parameter_set, true)?;
        // SAFETY: the key is initialised, and the buffer has the capacity stated.
        let public =
            with_output(capacity, |public, capacity| unsafe { ffi::pqshake_generate(&mut key.raw, public, capacity) })?;
        Ok((key, public))
    }

    /// Imports a public key.
    pub fn public(family: Family, parameter_set: u16, bytes: &[u8]) -> Result<Self, Error> {
        let mut key = Self::new(family, parameter_set, false)?;
        // SAFETY: the key is initialised, and there are at least as many bytes as stated.
        zero(unsafe { ffi::pqshake_import(&mut key.raw, bytes.as_ptr(), bytes.len() as u32) }).map(|()| key)
    }

    /// The Diffie-Hellman secret of this key pair and a peer's public key.
    pub fn derive(&mut self, peer: &mut Self) -> Result<Vec<u8>, Error> {
        /// The secret of FFDHE-3072, the largest group that the C file holds.
        const MAX_SECRET_BYTES: usize = 384;
        assert!(self.is_private && !peer.is_private);
        // SAFETY: both keys are initialised, and the buffer has the capacity stated.
        with_output(MAX_SECRET_BYTES, |secret, capacity| unsafe {
            ffi::pqshake_derive(&mut self.raw, &mut peer.raw, secret, capacity)
        })
    }

    /// Encapsulates to this ML-KEM key. Returns the ciphertext, of up to `capacity` bytes, and the secret.
    pub fn encapsulate(&mut self, capacity: usize) -> Result<(Vec<u8>, [u8; 32]), Error> {
        let mut secret = [0; 32];
        // SAFETY: the key is initialised, and the buffer has the capacity stated.
        let made = with_output(capacity, |out, capacity| unsafe {
            ffi::pqshake_encapsulate(&mut self.raw, out, capacity, &mut secret)
        });
        Ok((made?, secret))
    }

    /// Recovers the secret from an ML-KEM ciphertext.
    pub fn decapsulate(&mut self, ciphertext: &[u8]) -> Result<[u8; 32], Error> {
        let (mut secret, length) = ([0; 32], ciphertext.len() as u32);
        // SAFETY: the key is initialised, and there are at least as many bytes as stated.
        zero(unsafe { ffi::pqshake_decapsulate(&mut self.raw, ciphertext.as_ptr(), length, &mut secret) })
            .map(|()| secret)
    }

    /// Signs a message. The signature may take up to `capacity` bytes.
    pub fn sign(&mut self, message: &[u8], capacity: usize) -> Result<Vec<u8>, Error> {
        let (message, length) = (message.as_ptr(), message.len() as u32);
        // SAFETY: the key is initialised, and both buffers are at least as long as stated.
        with_output(capacity, |signature, capacity| unsafe {
            ffi::pqshake_sign(&mut self.raw, message, length, signature, capacity)
        })
    }

    /// Whether the signature is this key's, over the message.
    pub fn verifies(&mut self, message: &[u8], signature: &[u8]) -> bool {
        let [length, bytes] = [message, signature].map(|bytes| bytes.len() as u32);
        // SAFETY: the key is initialised, and both inputs are at least as long as stated.
        unsafe { ffi::pqshake_verify(&mut self.raw, message.as_ptr(), length, signature.as_ptr(), bytes) != 0 }
    }
}

impl Drop for Key {
    fn drop(&mut self) {
        // SAFETY: `new` has initialised it.
        unsafe { ffi::pqshake_key_free(&mut self.raw) }
    }
}
