//! Decrypts handshake records with a logged traffic secret (RFC 8446, sections 5.2 and 7.3).

use openssl::error::ErrorStack;
use openssl::md::{Md, MdRef};
use openssl::pkey::Id;
use openssl::pkey_ctx::{HkdfMode, PkeyCtx};
use openssl::symm;
use pqshake_catalogue::Cipher;

use super::DissectError;

const TAG_BYTES: usize = 16;
const NONCE_BYTES: usize = 12;

/// Decrypts the records of one direction of a connection, in order.
pub(super) struct Decrypter {
    cipher: symm::Cipher,
    key: Vec<u8>,
    iv: Vec<u8>,
    sequence: u64,
}

impl Decrypter {
    pub fn new(label: &str, cipher: Cipher, key_log: &str) -> Result<Self, DissectError> {
        let line = key_log.lines().find(|line| line.starts_with(label));
        let secret = line
            .and_then(|line| hex::decode(line.rsplit(' ').next()?).ok())
            .ok_or(DissectError("its secret is not in the key log"))?;
        let (cipher, hash) = match cipher {
            Cipher::Aes128Gcm => (symm::Cipher::aes_128_gcm(), Md::sha256()),
            Cipher::Aes256Gcm => (symm::Cipher::aes_256_gcm(), Md::sha384()),
            Cipher::ChaCha20Poly1305 => (symm::Cipher::chacha20_poly1305(), Md::sha256()),
        };
        let derive = |label, length| {
            expand(hash, &secret, label, length).map_err(|_| DissectError("its keys cannot be derived"))
        };
        Ok(Self {
            key: derive("tls13 key", cipher.key_len())?,
            iv: derive("tls13 iv", NONCE_BYTES)?,
            cipher,
            sequence: 0,
        })
    }

    /// The content of the next record, without its padding and type.
    pub fn open(&mut self, header: &[u8], sealed: &[u8]) -> Result<Vec<u8>, DissectError> {
        let mut nonce = self.iv.clone();
        for (byte, counter) in nonce.iter_mut().rev().zip(self.sequence.to_le_bytes()) {
            *byte ^= counter;
        }
        self.sequence += 1;

        let (body, tag) = sealed.split_last_chunk::<TAG_BYTES>().ok_or(DissectError("a record is too short"))?;
        let mut plain = symm::decrypt_aead(self.cipher, &self.key, Some(&nonce), header, body, tag)
            .map_err(|_| DissectError("a record does not decrypt"))?;
        plain.truncate(plain.iter().rposition(|&byte| byte != 0).ok_or(DissectError("a record is empty"))?);
        Ok(plain)
    }
}

fn expand(hash: &MdRef, secret: &[u8], label: &str, length: usize) -> Result<Vec<u8>, ErrorStack> {
    let mut context = PkeyCtx::new_id(Id::HKDF)?;
    context.derive_init()?;
    context.set_hkdf_mode(HkdfMode::EXPAND_ONLY)?;
    context.set_hkdf_md(hash)?;
    context.set_hkdf_key(secret)?;
    context.add_hkdf_info(&[&[0, length as u8, label.len() as u8], label.as_bytes(), &[0]].concat())?;
    let mut output = vec![0; length];
    context.derive(Some(&mut output))?;
    Ok(output)
}
