//! One algorithm that the provider serves, and its keys.

use std::ffi::CString;

use pqshake_catalogue::{Algorithm, AlgorithmInfo, Kex, Sig};
use pqshake_crypto::{Built, Code, Error, Flavor, Host, Kem, KemKey, Signature, SigningKey};

pub struct Offer {
    pub(crate) scheme: Scheme,
    /// Its name in TLS, by which OpenSSL also knows its keys.
    pub(crate) name: CString,
}

pub(crate) enum Scheme {
    Kem(Kex, Built<dyn Kem>),
    Signature(Sig, Built<dyn Signature>),
}

impl Offer {
    /// `None` for an algorithm that is not pqshake's to serve, or that lacks a part.
    pub fn of(algorithm: Algorithm, flavor: Flavor, host: &dyn Host) -> Option<Self> {
        let scheme = match algorithm {
            _ if !algorithm.about().is_ours() => return None,
            Algorithm::Kex(kex) => Scheme::Kem(kex.clone(), pqshake_crypto::kem(kex, flavor, host)?),
            Algorithm::Sig(sig) => Scheme::Signature(sig.clone(), pqshake_crypto::signature(sig, flavor, host)?),
        };
        Some(Self { scheme, name: CString::new(&*algorithm.about().tls_name).ok()? })
    }

    pub fn about(&self) -> &AlgorithmInfo {
        match &self.scheme {
            Scheme::Kem(kex, _) => &kex.about,
            Scheme::Signature(sig, _) => &sig.about,
        }
    }

    pub fn code(&self) -> &Code {
        match &self.scheme {
            Scheme::Kem(_, built) => &built.code,
            Scheme::Signature(_, built) => &built.code,
        }
    }

    pub(crate) fn sig(&self) -> Option<&Sig> {
        if let Scheme::Signature(sig, _) = &self.scheme { Some(sig) } else { None }
    }

    /// The room that a ciphertext or a signature needs.
    pub(crate) fn output_bytes(&self) -> u32 {
        /// How far Falcon's and ECDSA's longest signatures together pass their commonest.
        const SPREAD: u32 = 16;
        match &self.scheme {
            Scheme::Kem(kex, _) => kex.server_share_bytes,
            Scheme::Signature(sig, _) => sig.signature_bytes + if sig.length_varies { SPREAD } else { 0 },
        }
    }
}

pub(crate) struct Key {
    pub offer: &'static Offer,
    pub material: Material,
}

pub(crate) enum Material {
    Empty,
    Public(Vec<u8>),
    Kem(Box<dyn KemKey>),
    Signing(Box<dyn SigningKey>),
}

impl Key {
    pub fn empty(offer: &'static Offer) -> Self {
        Self { offer, material: Material::Empty }
    }

    pub fn generate(&mut self) -> Result<(), Error> {
        self.material = match &self.offer.scheme {
            Scheme::Kem(_, built) => Material::Kem(built.scheme.generate()?),
            Scheme::Signature(_, built) => Material::Signing(built.scheme.generate()?),
        };
        Ok(())
    }

    pub fn set_public(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let wanted = match &self.offer.scheme {
            Scheme::Kem(kex, _) => kex.client_share_bytes,
            Scheme::Signature(sig, _) => sig.public_key_bytes,
        };
        if bytes.len() != wanted as usize {
            return Err(Error::Length("public key"));
        }
        self.material = Material::Public(bytes.into());
        Ok(())
    }

    pub fn set_private(&mut self, key_pair: &[u8]) -> Result<(), Error> {
        let Scheme::Signature(_, built) = &self.offer.scheme else { return Err(Error::Invalid("private key")) };
        self.material = Material::Signing(built.scheme.import(key_pair)?);
        Ok(())
    }

    pub fn public(&self) -> Option<&[u8]> {
        match &self.material {
            Material::Empty => None,
            Material::Public(bytes) => Some(bytes),
            Material::Kem(key) => Some(key.public_key()),
            Material::Signing(key) => Some(key.public_key()),
        }
    }

    pub fn is_private(&self) -> bool {
        matches!(self.material, Material::Kem(_) | Material::Signing(_))
    }
}
