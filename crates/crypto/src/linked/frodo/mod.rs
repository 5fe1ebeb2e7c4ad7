//! FrodoKEM, from the `frodo-kem` crate. In the AVX2 variant, liboqs generates and multiplies the matrix A.

#[cfg(target_arch = "x86_64")]
mod avx2;

use std::sync::Arc;

use frodo_kem::hazmat::{self, CiphertextRef, DecryptionKey, EncryptionKeyRef};

use super::cpu;
use super::random::Random;
use crate::{Encapsulation, Error, Implementation, ImplementationInfo, Kem, KemKey};

struct Frodo<K>(K);

/// The variants of a parameter set that this CPU can run.
macro_rules! variants {
    ($set:ident, $portable_name:expr) => {{
        let all = [
            Some(built::<hazmat::$set>($portable_name, false)),
            #[cfg(target_arch = "x86_64")]
            cpu::has_simd().then(|| built::<avx2::Avx2<hazmat::$set>>("frodo-kem with liboqs 0.13.0 AVX2", true)),
        ];
        all.into_iter().flatten().collect()
    }};
}

pub(crate) fn kems(name: &str) -> Vec<Implementation<dyn Kem>> {
    let with_shake = "frodo-kem portable";
    let with_aes = if cpu::has_aes() { "frodo-kem portable with the CPU's AES" } else { with_shake };
    match name {
        "FrodoKEM-640-AES" => variants!(FrodoKem640Aes, with_aes),
        "FrodoKEM-640-SHAKE" => variants!(FrodoKem640Shake, with_shake),
        "FrodoKEM-976-AES" => variants!(FrodoKem976Aes, with_aes),
        "FrodoKEM-976-SHAKE" => variants!(FrodoKem976Shake, with_shake),
        "FrodoKEM-1344-AES" => variants!(FrodoKem1344Aes, with_aes),
        "FrodoKEM-1344-SHAKE" => variants!(FrodoKem1344Shake, with_shake),
        _ => Vec::new(),
    }
}

fn built<K: hazmat::Kem + Send + Sync + 'static>(name: &str, optimized: bool) -> Implementation<dyn Kem> {
    Implementation { scheme: Arc::new(Frodo(K::default())), info: ImplementationInfo::new(name.into(), optimized) }
}

impl<K: hazmat::Kem + Send + Sync + 'static> Kem for Frodo<K> {
    fn generate(&self) -> Result<Box<dyn KemKey>, Error> {
        let (_, private) = self.0.generate_keypair(&mut Random);
        #[cfg(test)]
        super::buffers::LAST_PRIVATE_KEY.set(private.as_ref().into());
        Ok(Box::new(private))
    }

    fn encapsulate(&self, public_key: &[u8]) -> Result<Encapsulation, Error> {
        let key = EncryptionKeyRef::from_slice(public_key).map_err(|_| Error::Length("public key"))?;
        let (ciphertext, secret) = self.0.encapsulate_with_rng(key, &mut Random);
        Ok(Encapsulation { ciphertext: ciphertext.as_ref().into(), secret: secret.as_ref().into() })
    }
}

impl<K: hazmat::Kem + Send + Sync> KemKey for DecryptionKey<K> {
    fn public_key(&self) -> &[u8] {
        DecryptionKey::public_key(self)
    }

    fn private_key_bytes(&self) -> Option<usize> {
        Some(self.as_ref().len())
    }

    fn decapsulate(&self, ciphertext: &[u8]) -> Result<Vec<u8>, Error> {
        let ciphertext = CiphertextRef::from_slice(ciphertext).map_err(|_| Error::Length("ciphertext"))?;
        Ok(K::default().decapsulate(self, ciphertext).0.as_ref().into())
    }
}
