//! wolfCrypt's public-key algorithms, outside TLS.

use std::ffi::c_int;
use std::ptr::null_mut;

use crate::error::zero;
use crate::{Error, ffi};

/// In the order of `enum family` in primitives.c. Each says what picks its parameter set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    X25519,
    X448,
    /// The bytes of a coordinate. It serves ECDH and ECDSA.
    NistCurve,
    /// The group's code point.
    Ffdhe,
    /// 0, 1 or 2 from the smallest up, and 16 more for Kyber.
    MlKem,
    /// The bits of the modulus.
    RsaPss,
    Ed25519,
    Ed448,
    /// The NIST category.
    MlDsa,
    /// The NIST category.
    Falcon,
    /// 0 to 5 for SHAKE's 128s, 128f and so on, and 6 more for SHA2.
    SlhDsa,
}

pub struct Key {
    raw: ffi::Key,
    is_private: bool,
}

// SAFETY: a key belongs to no thread, and each operation gives it that thread's generator anew.
unsafe impl Send for Key {}

/// Calls with a buffer of `room` bytes, and keeps what was written.
fn filled(room: usize, call: impl FnOnce(*mut u8, &mut u32) -> c_int) -> Result<Vec<u8>, Error> {
    let (mut bytes, mut length) = (vec![0; room], room as u32);
    zero(call(bytes.as_mut_ptr(), &mut length))?;
    bytes.truncate(length as usize);
    Ok(bytes)
}

impl Key {
    fn new(family: Family, set: u16, is_private: bool) -> Result<Self, Error> {
        crate::start();
        let mut key = Self { raw: ffi::Key { family: family as c_int, set: set.into(), own: null_mut() }, is_private };
        // SAFETY: the family is one of those in the C file.
        zero(unsafe { ffi::pqshake_key_start(&mut key.raw) }).map(|()| key)
    }

    /// Returns the public key too, which may take up to `room` bytes.
    pub fn generate(family: Family, set: u16, room: usize) -> Result<(Self, Vec<u8>), Error> {
        let mut key = Self::new(family, set, true)?;
        // SAFETY: the key is started, and the buffer has the room stated.
        let public = filled(room, |public, room| unsafe { ffi::pqshake_generate(&mut key.raw, public, room) })?;
        Ok((key, public))
    }

    pub fn public(family: Family, set: u16, bytes: &[u8]) -> Result<Self, Error> {
        let mut key = Self::new(family, set, false)?;
        // SAFETY: the key is started, and there are at least as many bytes as stated.
        zero(unsafe { ffi::pqshake_import(&mut key.raw, bytes.as_ptr(), bytes.len() as u32) }).map(|()| key)
    }

    pub fn derive(&mut self, peer: &mut Self) -> Result<Vec<u8>, Error> {
        /// Of FFDHE-3072, which the C file has room for.
        const LONGEST_SECRET: usize = 384;
        assert!(self.is_private && !peer.is_private);
        // SAFETY: both keys are started, and the buffer has the room stated.
        filled(LONGEST_SECRET, |secret, room| unsafe {
            ffi::pqshake_derive(&mut self.raw, &mut peer.raw, secret, room)
        })
    }

    /// The ciphertext, of up to `room` bytes, and the secret.
    pub fn encapsulate(&mut self, room: usize) -> Result<(Vec<u8>, [u8; 32]), Error> {
        let mut secret = [0; 32];
        // SAFETY: the key is started, and the buffer has the room stated.
        let made = filled(room, |out, room| unsafe { ffi::pqshake_encapsulate(&mut self.raw, out, room, &mut secret) });
        Ok((made?, secret))
    }

    pub fn decapsulate(&mut self, ciphertext: &[u8]) -> Result<[u8; 32], Error> {
        let (mut secret, length) = ([0; 32], ciphertext.len() as u32);
        // SAFETY: the key is started, and there are at least as many bytes as stated.
        zero(unsafe { ffi::pqshake_decapsulate(&mut self.raw, ciphertext.as_ptr(), length, &mut secret) })
            .map(|()| secret)
    }

    pub fn sign(&mut self, message: &[u8], room: usize) -> Result<Vec<u8>, Error> {
        let (message, length) = (message.as_ptr(), message.len() as u32);
        // SAFETY: the key is started, and both buffers are at least as long as stated.
        filled(room, |signature, room| unsafe { ffi::pqshake_sign(&mut self.raw, message, length, signature, room) })
    }

    pub fn verifies(&mut self, message: &[u8], signature: &[u8]) -> bool {
        let [length, bytes] = [message, signature].map(|bytes| bytes.len() as u32);
        // SAFETY: the key is started, and both inputs are at least as long as stated.
        unsafe { ffi::pqshake_verify(&mut self.raw, message.as_ptr(), length, signature.as_ptr(), bytes) != 0 }
    }
}

impl Drop for Key {
    fn drop(&mut self) {
        // SAFETY: `new` has started it.
        unsafe { ffi::pqshake_key_end(&mut self.raw) }
    }
}
