//! wolfSSL's algorithms, for use outside TLS.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pqshake_catalogue::{Kex, KeyType, Sig};
use pqshake_crypto::{Encapsulation, Error, Implementation, Kem, KemKey, Signature, SigningKey};
use pqshake_wolf::{self as wolf, Family};

use super::build_info::info;

/// Extra capacity for each buffer, since wolfCrypt may ask for more than its output takes.
const SPARE_BYTES: u32 = 128;

#[derive(Clone, Copy)]
struct Scheme {
    family: Family,
    set: u16,
    public_key_room: usize,
    /// For a ciphertext or a signature.
    output_room: usize,
}

struct Key {
    scheme: Scheme,
    private: Mutex<wolf::Key>,
    public: Vec<u8>,
}

/// wolfCrypt's implementation of a key exchange, if it has one. Hybrids are left to the caller.
pub(super) fn kem(kex: &Kex) -> Option<Implementation<dyn Kem>> {
    let by_size = u16::from(kex.about.level / 2);
    let (family, set) = match kex.about.name.as_str() {
        "X25519" => (Family::X25519, 0),
        "X448" => (Family::X448, 0),
        "P-256" | "P-384" | "P-521" => (Family::NistCurve, kex.secret_bytes as u16),
        "FFDHE-2048" | "FFDHE-3072" => (Family::Ffdhe, kex.about.code_point),
        "ML-KEM-512" | "ML-KEM-768" | "ML-KEM-1024" => (Family::MlKem, by_size),
        "Kyber-512" | "Kyber-768" | "Kyber-1024" => (Family::MlKem, 16 + by_size),
        _ => return None,
    };
    let scheme = Scheme::new(family, set, [kex.client_share_bytes, kex.server_share_bytes]);
    Some(Implementation { scheme: Arc::new(scheme), info: info(&kex.about) })
}

/// wolfCrypt's implementation of a signature algorithm, if it has one.
pub(super) fn signature(sig: &Sig) -> Option<Implementation<dyn Signature>> {
    let level = u16::from(sig.about.level);
    let (family, set) = match (&sig.key_type, sig.about.name.as_str()) {
        (KeyType::Rsa { bits } | KeyType::RsaPss { bits, .. }, _) => (Family::RsaPss, *bits as u16),
        (KeyType::Ecdsa { .. }, _) => (Family::NistCurve, sig.public_key_bytes as u16 / 2),
        (_, "Ed25519") => (Family::Ed25519, 0),
        (_, "Ed448") => (Family::Ed448, 0),
        (_, "ML-DSA-44" | "ML-DSA-65" | "ML-DSA-87") => (Family::MlDsa, level),
        (_, "Falcon-512" | "Falcon-1024") if wolf::can_run_falcon() => (Family::Falcon, level),
        (_, name) if name.starts_with("SLH-DSA-") => {
            (Family::SlhDsa, 6 * u16::from(name.contains("SHA2")) + level - 1 + u16::from(name.ends_with('f')))
        }
        _ => return None,
    };
    let scheme = Scheme::new(family, set, [sig.public_key_bytes, sig.signature_bytes]);
    Some(Implementation { scheme: Arc::new(scheme), info: info(&sig.about) })
}

impl Scheme {
    fn new(family: Family, set: u16, sizes: [u32; 2]) -> Self {
        let [public_key_room, output_room] = sizes.map(|bytes| (bytes + SPARE_BYTES) as usize);
        Self { family, set, public_key_room, output_room }
    }

    fn key(self) -> Result<Key, Error> {
        let made = wolf::Key::generate(self.family, self.set, self.public_key_room);
        let (private, public) = made.or(Err(Error::Failed("key generation")))?;
        Ok(Key { scheme: self, private: Mutex::new(private), public })
    }

    fn public(self, bytes: &[u8], what: &'static str) -> Result<wolf::Key, Error> {
        wolf::Key::public(self.family, self.set, bytes).or(Err(Error::Invalid(what)))
    }
}

impl Key {
    /// wolfCrypt keeps working values in the key.
    fn private(&self) -> MutexGuard<'_, wolf::Key> {
        self.private.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn derive(&self, share: &[u8], what: &'static str) -> Result<Vec<u8>, Error> {
        self.private().derive(&mut self.scheme.public(share, what)?).or(Err(Error::Invalid(what)))
    }
}

impl Kem for Scheme {
    fn generate(&self) -> Result<Box<dyn KemKey>, Error> {
        Ok(Box::new(self.key()?))
    }

    fn encapsulate(&self, public_key: &[u8]) -> Result<Encapsulation, Error> {
        if self.family != Family::MlKem {
            let own = self.key()?;
            return Ok(Encapsulation { secret: own.derive(public_key, "public key")?, ciphertext: own.public });
        }
        let made = self.public(public_key, "public key")?.encapsulate(self.output_room);
        let (ciphertext, secret) = made.or(Err(Error::Invalid("public key")))?;
        Ok(Encapsulation { ciphertext, secret: secret.into() })
    }
}

impl KemKey for Key {
    fn public_key(&self) -> &[u8] {
        &self.public
    }

    fn decapsulate(&self, ciphertext: &[u8]) -> Result<Vec<u8>, Error> {
        match self.scheme.family {
            Family::MlKem => {
                self.private().decapsulate(ciphertext).map(Vec::from).or(Err(Error::Invalid("ciphertext")))
            }
            _ => self.derive(ciphertext, "ciphertext"),
        }
    }
}

impl Signature for Scheme {
    fn generate(&self) -> Result<Box<dyn SigningKey>, Error> {
        Ok(Box::new(self.key()?))
    }

    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), Error> {
        let is_valid = self.public(public_key, "public key")?.verifies(message, signature);
        if is_valid { Ok(()) } else { Err(Error::Invalid("signature")) }
    }
}

impl SigningKey for Key {
    fn public_key(&self) -> &[u8] {
        &self.public
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        self.private().sign(message, self.scheme.output_room).or(Err(Error::Failed("signing")))
    }
}
