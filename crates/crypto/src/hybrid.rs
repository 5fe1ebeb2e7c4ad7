//! Joins a classical and a post-quantum scheme, as Open Quantum Safe's provider does.
//!
//! A KEM's keys, ciphertexts and secrets are concatenated. A signature's keys and signatures are too,
//! the classical one first, behind its length in four bytes.

use std::sync::Arc;

use pqshake_catalogue::Kex;

use crate::{Encapsulation, Error, Implementation, ImplementationInfo, Kem, KemKey, Signature, SigningKey};

/// Describes a hybrid. It counts as optimised if its post-quantum part is.
pub(crate) fn info(classical: &ImplementationInfo, post_quantum: &ImplementationInfo) -> ImplementationInfo {
    let slow_reason: Vec<_> =
        [&post_quantum.slow_reason, &classical.slow_reason].into_iter().flatten().map(String::as_str).collect();
    let mut names = vec![post_quantum.name.as_str(), &classical.name];
    names.dedup();
    ImplementationInfo {
        name: names.join(" + "),
        optimized: post_quantum.optimized,
        slow_reason: (!slow_reason.is_empty()).then(|| slow_reason.join("; ")),
        is_external: classical.is_external || post_quantum.is_external,
    }
}

/// The hash of a hybrid's ECDSA goes by the NIST category of the other part, not by the curve.
pub(crate) fn digest(post_quantum: &str) -> &'static str {
    match post_quantum {
        "Falcon-512" => "SHA256",
        "ML-DSA-44" | "ML-DSA-65" => "SHA384",
        _ => "SHA512",
    }
}

/// A hybrid KEM, with its two parts in their order on the wire.
pub(crate) struct Kems {
    parts: [Arc<dyn Kem>; 2],
    first_key_bytes: usize,
    first_ciphertext_bytes: usize,
}

struct KemKeys {
    parts: [Box<dyn KemKey>; 2],
    public_key: Vec<u8>,
    first_ciphertext_bytes: usize,
}

impl Kems {
    pub fn new(mut parts: [(&Kex, Implementation<dyn Kem>); 2], reversed: bool) -> Self {
        if reversed {
            parts.reverse();
        }
        Self {
            first_key_bytes: parts[0].0.client_share_bytes as usize,
            first_ciphertext_bytes: parts[0].0.server_share_bytes as usize,
            parts: parts.map(|(_, built)| built.scheme),
        }
    }
}

impl Kem for Kems {
    fn generate(&self) -> Result<Box<dyn KemKey>, Error> {
        let parts = [self.parts[0].generate()?, self.parts[1].generate()?];
        let public_key = [parts[0].public_key(), parts[1].public_key()].concat();
        Ok(Box::new(KemKeys { parts, public_key, first_ciphertext_bytes: self.first_ciphertext_bytes }))
    }

    fn encapsulate(&self, public_key: &[u8]) -> Result<Encapsulation, Error> {
        let keys = public_key.split_at_checked(self.first_key_bytes).ok_or(Error::Length("public key"))?;
        let (mut first, second) = (self.parts[0].encapsulate(keys.0)?, self.parts[1].encapsulate(keys.1)?);
        first.ciphertext.extend(second.ciphertext);
        first.secret.extend(second.secret);
        Ok(first)
    }
}

impl KemKey for KemKeys {
    fn public_key(&self) -> &[u8] {
        &self.public_key
    }

    fn decapsulate(&self, ciphertext: &[u8]) -> Result<Vec<u8>, Error> {
        let halves = ciphertext.split_at_checked(self.first_ciphertext_bytes).ok_or(Error::Length("ciphertext"))?;
        Ok([self.parts[0].decapsulate(halves.0)?, self.parts[1].decapsulate(halves.1)?].concat())
    }
}

/// A hybrid signature scheme. A signature is valid only if both parts are.
pub(crate) struct Signatures {
    pub classical: Arc<dyn Signature>,
    pub post_quantum: Arc<dyn Signature>,
}

struct SigningKeys {
    classical: Box<dyn SigningKey>,
    post_quantum: Box<dyn SigningKey>,
    public_key: Vec<u8>,
}

fn join(classical: &[u8], post_quantum: &[u8]) -> Vec<u8> {
    [&(classical.len() as u32).to_be_bytes(), classical, post_quantum].concat()
}

fn split<'a>(joined: &'a [u8], what: &'static str) -> Result<(&'a [u8], &'a [u8]), Error> {
    let (length, parts) = joined.split_first_chunk().ok_or(Error::Length(what))?;
    parts.split_at_checked(u32::from_be_bytes(*length) as usize).ok_or(Error::Length(what))
}

fn signing_keys(classical: Box<dyn SigningKey>, post_quantum: Box<dyn SigningKey>) -> Box<dyn SigningKey> {
    Box::new(SigningKeys {
        public_key: join(classical.public_key(), post_quantum.public_key()),
        classical,
        post_quantum,
    })
}

impl Signature for Signatures {
    fn generate(&self) -> Result<Box<dyn SigningKey>, Error> {
        Ok(signing_keys(self.classical.generate()?, self.post_quantum.generate()?))
    }

    fn import(&self, key_pair: &[u8]) -> Result<Box<dyn SigningKey>, Error> {
        let (classical, post_quantum) = split(key_pair, "private key")?;
        Ok(signing_keys(self.classical.import(classical)?, self.post_quantum.import(post_quantum)?))
    }

    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), Error> {
        let (keys, signatures) = (split(public_key, "public key")?, split(signature, "signature")?);
        self.classical.verify(keys.0, message, signatures.0)?;
        self.post_quantum.verify(keys.1, message, signatures.1)
    }
}

impl SigningKey for SigningKeys {
    fn public_key(&self) -> &[u8] {
        &self.public_key
    }

    fn export(&self) -> Result<Vec<u8>, Error> {
        Ok(join(&self.classical.export()?, &self.post_quantum.export()?))
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(join(&self.classical.sign(message)?, &self.post_quantum.sign(message)?))
    }
}
