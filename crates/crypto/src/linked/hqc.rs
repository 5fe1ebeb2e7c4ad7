//! HQC, from the `hqc-kem` crate.

use std::marker::PhantomData;
use std::sync::Arc;

use getrandom::SysRng;
use getrandom::rand_core::UnwrapErr;
use hqc_kem::{DecapsulationKey, EncapsulationKey, Hqc128Params, Hqc192Params, Hqc256Params, HqcKem, HqcParams};

use super::cpu;
use crate::{Encapsulation, Error, Implementation, ImplementationInfo, Kem, KemKey};

struct Hqc<P>(PhantomData<fn() -> P>);

pub(crate) fn kems(name: &str) -> Vec<Implementation<dyn Kem>> {
    let scheme: Arc<dyn Kem> = match name {
        "HQC-128" => Arc::new(Hqc::<Hqc128Params>(PhantomData)),
        "HQC-192" => Arc::new(Hqc::<Hqc192Params>(PhantomData)),
        "HQC-256" => Arc::new(Hqc::<Hqc256Params>(PhantomData)),
        _ => return Vec::new(),
    };
    // The crate asks the CPU itself, and cannot be told otherwise.
    let clmul = cpu::has_clmul();
    let info = ImplementationInfo {
        slow_reason: Some(format!(
            "this HQC has no AVX2 or NEON code, unlike its authors' own; its earlier revision, {}, has AVX2 code",
            name.replace("HQC", "HQC-RMRS")
        )),
        ..ImplementationInfo::new(format!("hqc-kem {}", if clmul { "CLMUL" } else { "portable" }), clmul)
    };
    vec![Implementation { scheme, info }]
}

impl<P: HqcParams> Kem for Hqc<P>
where
    DecapsulationKey<P>: Send + Sync,
{
    fn generate(&self) -> Result<Box<dyn KemKey>, Error> {
        Ok(Box::new(HqcKem::<P>::generate_key(&mut UnwrapErr(SysRng)).1))
    }

    fn encapsulate(&self, public_key: &[u8]) -> Result<Encapsulation, Error> {
        let key = EncapsulationKey::<P>::try_from(public_key).map_err(|_| Error::Length("public key"))?;
        let (ciphertext, secret) = key.encapsulate(&mut UnwrapErr(SysRng));
        Ok(Encapsulation { ciphertext: ciphertext.as_ref().into(), secret: secret.as_ref().into() })
    }
}

impl<P: HqcParams> KemKey for DecapsulationKey<P>
where
    Self: Send + Sync,
{
    fn public_key(&self) -> &[u8] {
        self.encapsulation_key().as_ref()
    }

    fn private_key_bytes(&self) -> Option<usize> {
        Some(self.as_ref().len())
    }

    fn decapsulate(&self, ciphertext: &[u8]) -> Result<Vec<u8>, Error> {
        let ciphertext = ciphertext.try_into().map_err(|_| Error::Length("ciphertext"))?;
        Ok(DecapsulationKey::decapsulate(self, &ciphertext).as_ref().into())
    }
}
