//! Safe wrappers for C code in the style of NIST's submissions, which takes buffers without lengths.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ffi::c_int;
use std::sync::Arc;

use crate::{Encapsulation, Error, Implementation, ImplementationInfo, Kem, KemKey, Signature, SigningKey};

pub(crate) type Keypair = unsafe extern "C" fn(public: *mut u8, private: *mut u8) -> c_int;
pub(crate) type Encapsulate = unsafe extern "C" fn(ciphertext: *mut u8, secret: *mut u8, public: *const u8) -> c_int;
pub(crate) type Decapsulate = unsafe extern "C" fn(secret: *mut u8, ciphertext: *const u8, private: *const u8) -> c_int;
type Sign = unsafe extern "C" fn(*mut u8, *mut usize, *const u8, usize, *const u8) -> c_int;
type Verify = unsafe extern "C" fn(*const u8, usize, *const u8, usize, *const u8) -> c_int;

/// Padding after each buffer, because SIMD code loads whole registers and may read past the end of its input.
const SLACK_BYTES: usize = 64;

/// A longer public key is read where it is, without padding. Copying one of UOV or Classic McEliece takes about as long
/// as verifying or encapsulating with it.
pub(super) const MAX_COPIED_KEY_BYTES: usize = 32 << 10;

#[cfg(test)]
thread_local! {
    /// The private key that this thread generated last. Known answers include it, and a KEM does not export it.
    pub(super) static LAST_PRIVATE_KEY: std::cell::Cell<Vec<u8>> = const { std::cell::Cell::new(Vec::new()) };
}

/// The C functions of a KEM.
#[derive(Clone, Copy)]
pub(crate) struct CKem {
    pub keypair: Keypair,
    pub encapsulate: Encapsulate,
    pub decapsulate: Decapsulate,
    /// The lengths of the public key, the private key, the ciphertext and the secret.
    pub sizes: [usize; 4],
}

/// The C functions of a signature scheme.
#[derive(Clone, Copy)]
pub(crate) struct CSignature {
    pub keypair: Keypair,
    pub sign: Sign,
    pub verify: Verify,
    /// The lengths of the public key, the private key, and the longest signature.
    pub sizes: [usize; 3],
    /// Signing is repeated until the signature is no longer than this.
    pub max_sent_bytes: usize,
}

/// Binds the three functions of a KEM, given their prefix and the endings of the last two.
macro_rules! c_kem {
    ($prefix:ident, $encapsulate:ident, $decapsulate:ident, $sizes:expr) => {
        paste! {{
            unsafe extern "C" {
                fn [<$prefix _keypair>](_: *mut u8, _: *mut u8) -> c_int;
                fn [<$prefix _ $encapsulate>](_: *mut u8, _: *mut u8, _: *const u8) -> c_int;
                fn [<$prefix _ $decapsulate>](_: *mut u8, _: *const u8, _: *const u8) -> c_int;
            }
            CKem {
                keypair: [<$prefix _keypair>],
                encapsulate: [<$prefix _ $encapsulate>],
                decapsulate: [<$prefix _ $decapsulate>],
                sizes: $sizes,
            }
        }}
    };
}

/// Binds the three functions of a signature scheme, given their prefix.
macro_rules! c_signature {
    ($prefix:ident, $sizes:expr) => {
        paste! {{
            unsafe extern "C" {
                fn [<$prefix _keypair>](_: *mut u8, _: *mut u8) -> c_int;
                fn [<$prefix _signature>](_: *mut u8, _: *mut usize, _: *const u8, _: usize, _: *const u8) -> c_int;
                fn [<$prefix _verify>](_: *const u8, _: usize, _: *const u8, _: usize, _: *const u8) -> c_int;
            }
            CSignature {
                keypair: [<$prefix _keypair>],
                sign: [<$prefix _signature>],
                verify: [<$prefix _verify>],
                sizes: $sizes,
                max_sent_bytes: usize::MAX,
            }
        }}
    };
}

pub(super) use {c_kem, c_signature};

/// Functions that the caller of `built` has vouched for: they fit their sizes and this CPU.
#[derive(Clone, Copy)]
struct Checked<T>(T);

struct Keys<T> {
    scheme: T,
    public: Buffer,
    private: Buffer,
}

/// Bytes followed by [`SLACK_BYTES`] of padding.
struct Buffer(Vec<u8>);

impl Buffer {
    fn zeroed(length: usize) -> Self {
        Self(vec![0; length + SLACK_BYTES])
    }

    fn of(bytes: &[u8], length: usize, what: &'static str) -> Result<Self, Error> {
        if bytes.len() == length { Ok(Self([bytes, &[0; SLACK_BYTES]].concat())) } else { Err(Error::Length(what)) }
    }

    fn bytes(&self) -> &[u8] {
        &self.0[..self.0.len() - SLACK_BYTES]
    }

    fn into_bytes(mut self) -> Vec<u8> {
        self.0.truncate(self.0.len() - SLACK_BYTES);
        self.0
    }
}

/// A peer's public key as C code may read it.
fn readable_key(key: &[u8], length: usize) -> Result<Cow<'_, [u8]>, Error> {
    if key.len() == length && length > MAX_COPIED_KEY_BYTES {
        return Ok(Cow::Borrowed(key));
    }
    Ok(Cow::Owned(Buffer::of(key, length, "public key")?.0))
}

impl CKem {
    /// # Safety
    /// The functions keep within buffers of these sizes, and this CPU can run them. A public key that is longer than
    /// [`MAX_COPIED_KEY_BYTES`] needs neither padding nor alignment.
    pub unsafe fn built(self, info: ImplementationInfo) -> Implementation<dyn Kem> {
        Implementation { scheme: Arc::new(Checked(self)), info }
    }
}

impl CSignature {
    /// # Safety
    /// As for [`CKem::built`].
    pub unsafe fn built(self, info: ImplementationInfo) -> Implementation<dyn Signature> {
        Implementation { scheme: Arc::new(Checked(self)), info }
    }
}

fn keys<T>(scheme: T, keypair: Keypair, sizes: &[usize]) -> Result<Box<Keys<T>>, Error> {
    let (mut public, mut private) = (Buffer::zeroed(sizes[0]), Buffer::zeroed(sizes[1]));
    // SAFETY: the buffers have the sizes that were promised.
    let status = unsafe { keypair(public.0.as_mut_ptr(), private.0.as_mut_ptr()) };
    #[cfg(test)]
    LAST_PRIVATE_KEY.set(private.bytes().into());
    if status == 0 { Ok(Box::new(Keys { scheme, public, private })) } else { Err(Error::Failed("key generation")) }
}

impl Kem for Checked<CKem> {
    fn generate(&self) -> Result<Box<dyn KemKey>, Error> {
        Ok(keys(self.0, self.0.keypair, &self.0.sizes)?)
    }

    fn encapsulate(&self, public_key: &[u8]) -> Result<Encapsulation, Error> {
        let [public, _, ciphertext, secret] = self.0.sizes;
        let public = readable_key(public_key, public)?;
        let (mut ciphertext, mut secret) = (Buffer::zeroed(ciphertext), Buffer::zeroed(secret));
        // SAFETY: the buffers have the sizes that were promised.
        match unsafe { (self.0.encapsulate)(ciphertext.0.as_mut_ptr(), secret.0.as_mut_ptr(), public.as_ptr()) } {
            0 => Ok(Encapsulation { ciphertext: ciphertext.into_bytes(), secret: secret.into_bytes() }),
            _ => Err(Error::Invalid("public key")),
        }
    }
}

impl KemKey for Keys<CKem> {
    fn public_key(&self) -> &[u8] {
        self.public.bytes()
    }

    fn private_key_bytes(&self) -> Option<usize> {
        Some(self.private.bytes().len())
    }

    fn decapsulate(&self, ciphertext: &[u8]) -> Result<Vec<u8>, Error> {
        let [.., length, secret] = self.scheme.sizes;
        let (ciphertext, mut secret) = (Buffer::of(ciphertext, length, "ciphertext")?, Buffer::zeroed(secret));
        // SAFETY: the buffers have the sizes that were promised.
        match unsafe {
            (self.scheme.decapsulate)(secret.0.as_mut_ptr(), ciphertext.0.as_ptr(), self.private.0.as_ptr())
        } {
            0 => Ok(secret.into_bytes()),
            _ => Err(Error::Invalid("ciphertext")),
        }
    }
}

impl Signature for Checked<CSignature> {
    fn generate(&self) -> Result<Box<dyn SigningKey>, Error> {
        Ok(keys(self.0, self.0.keypair, &self.0.sizes)?)
    }

    fn import(&self, key_pair: &[u8]) -> Result<Box<dyn SigningKey>, Error> {
        let [public_bytes, private_bytes, _] = self.0.sizes;
        let (private, public) = key_pair.split_at(private_bytes.min(key_pair.len()));
        let public = Buffer::of(public, public_bytes, "private key")?;
        Ok(Box::new(Keys { scheme: self.0, public, private: Buffer::of(private, private_bytes, "private key")? }))
    }

    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), Error> {
        let [public, _, longest] = self.0.sizes;
        let public = readable_key(public_key, public)?;
        let mut padded = Buffer::zeroed(longest);
        padded.0[..longest].get_mut(..signature.len()).ok_or(Error::Length("signature"))?.copy_from_slice(signature);
        // SAFETY: the message is as long as stated, and the buffers have the sizes that were promised.
        let status = unsafe {
            (self.0.verify)(padded.0.as_ptr(), signature.len(), message.as_ptr(), message.len(), public.as_ptr())
        };
        if status == 0 { Ok(()) } else { Err(Error::Invalid("signature")) }
    }
}

impl SigningKey for Keys<CSignature> {
    fn public_key(&self) -> &[u8] {
        self.public.bytes()
    }

    fn private_key_bytes(&self) -> Option<usize> {
        Some(self.private.bytes().len())
    }

    fn export(&self) -> Result<Vec<u8>, Error> {
        Ok([self.private.bytes(), self.public.bytes()].concat())
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        // One Falcon-1024 signature in about a thousand is too long. Only a damaged key uses up the tries.
        const TRIES: usize = 16;
        let (Buffer(mut signature), mut length) = (Buffer::zeroed(self.scheme.sizes[2]), 0);
        for _ in 0..TRIES {
            // SAFETY: the message is as long as stated, and the buffers have the sizes that were promised.
            let status = unsafe {
                let (message, message_bytes) = (message.as_ptr(), message.len());
                (self.scheme.sign)(signature.as_mut_ptr(), &mut length, message, message_bytes, self.private.0.as_ptr())
            };
            if status == 0 && length <= self.scheme.max_sent_bytes {
                signature.truncate(length);
                return Ok(signature);
            }
        }
        Err(Error::Invalid("private key"))
    }
}
