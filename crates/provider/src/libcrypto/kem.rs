//! libcrypto's KEMs, and Diffie-Hellman as a KEM whose ciphertext is the server's key share.

use std::ptr::{null, null_mut};
use std::sync::Arc;

use pqshake_catalogue::{Kex, Kind, Source};
use pqshake_crypto::{Encapsulation, Error, Kem, KemKey};

use super::{Keys, Libcrypto, Owned, check, sized};
use crate::abi::Param;

struct Group {
    keys: Keys,
    derives: bool,
}

/// The [`Kem`] of a group, behind an `Arc` so that each key can refer to it.
struct Shared(Arc<Group>);

struct Key {
    group: Arc<Group>,
    key: Owned,
    share: Vec<u8>,
}

impl Libcrypto {
    /// A key exchange that runs in this library. If the library lacks it, that shows only when it is used.
    pub fn kem(self, kex: &Kex) -> Option<Arc<dyn Kem>> {
        let group = match &kex.about.source {
            Source::Stack(name) if name == "EC" => Some(kex.about.name.as_str()),
            Source::Stack(name) if name == "DH" => Some(kex.about.tls_name.as_str()),
            _ => None,
        };
        let group = Group { keys: self.keys(&kex.about, group)?, derives: kex.about.kind == Kind::Classical };
        Some(Arc::new(Shared(Arc::new(group))))
    }
}

impl Shared {
    fn key(&self) -> Result<Key, Error> {
        let key = self.0.keys.generate()?;
        Ok(Key { share: self.0.keys.library.key_param(&key, c"encoded-pub-key")?, key, group: self.0.clone() })
    }
}

impl Kem for Shared {
    fn generate(&self) -> Result<Box<dyn KemKey>, Error> {
        Ok(Box::new(self.key()?))
    }

    fn encapsulate(&self, public_key: &[u8]) -> Result<Encapsulation, Error> {
        const INVALID: Error = Error::Invalid("public key");
        if self.0.derives {
            let own = self.key()?;
            return Ok(Encapsulation { secret: own.derive(public_key, "public key")?, ciphertext: own.share });
        }
        let (library, peer) = (self.0.keys.library, self.0.keys.decode_share(public_key, "public key")?);
        let (calls, operation, mut lengths) = (library.calls, library.operation(&peer)?, [0; 2]);
        // SAFETY: the context is ours, and the buffers have the room stated.
        unsafe {
            check((calls.EVP_PKEY_encapsulate_init)(operation.0, null()), INVALID)?;
            let [first, second] = &mut lengths;
            check((calls.EVP_PKEY_encapsulate)(operation.0, null_mut(), first, null_mut(), second), INVALID)?;
            let (mut ciphertext, mut secret) = (vec![0; *first], vec![0; *second]);
            check(
                (calls.EVP_PKEY_encapsulate)(operation.0, ciphertext.as_mut_ptr(), first, secret.as_mut_ptr(), second),
                INVALID,
            )?;
            ciphertext.truncate(*first);
            secret.truncate(*second);
            Ok(Encapsulation { ciphertext, secret })
        }
    }
}

impl Key {
    fn derive(&self, share: &[u8], what: &'static str) -> Result<Vec<u8>, Error> {
        // libcrypto would take a compressed point too, which TLS 1.3 forbids.
        if share.len() != self.share.len() {
            return Err(Error::Length(what));
        }
        let (library, peer) = (self.group.keys.library, self.group.keys.decode_share(share, what)?);
        let (calls, operation) = (library.calls, library.operation(&self.key)?);
        // SAFETY: the context is ours, the list lives through its call, and the buffer has the room stated.
        unsafe {
            let keeps_leading_zeros = [Param::number(c"pad", &1), Param::END];
            check((calls.EVP_PKEY_derive_init_ex)(operation.0, keeps_leading_zeros.as_ptr()), Error::Invalid(what))?;
            check((calls.EVP_PKEY_derive_set_peer)(operation.0, peer.0), Error::Invalid(what))?;
            sized(|buffer, length| (calls.EVP_PKEY_derive)(operation.0, buffer, length), Error::Invalid(what))
        }
    }
}

impl KemKey for Key {
    fn public_key(&self) -> &[u8] {
        &self.share
    }

    fn private_key_bytes(&self) -> Option<usize> {
        self.group.keys.library.raw_private_key(&self.key).ok().map(|bytes| bytes.len())
    }

    fn decapsulate(&self, ciphertext: &[u8]) -> Result<Vec<u8>, Error> {
        const INVALID: Error = Error::Invalid("ciphertext");
        if self.group.derives {
            return self.derive(ciphertext, "ciphertext");
        }
        let library = self.group.keys.library;
        let (calls, operation) = (library.calls, library.operation(&self.key)?);
        // SAFETY: the context is ours, the ciphertext is as long as stated, and the buffer has the room stated.
        unsafe {
            check((calls.EVP_PKEY_decapsulate_init)(operation.0, null()), INVALID)?;
            let (bytes, count) = (ciphertext.as_ptr(), ciphertext.len());
            sized(|buffer, length| (calls.EVP_PKEY_decapsulate)(operation.0, buffer, length, bytes, count), INVALID)
        }
    }
}
