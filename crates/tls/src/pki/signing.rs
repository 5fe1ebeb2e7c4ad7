//! The signature algorithm of a certificate, where its issuer's key leaves a choice of padding or hash.

use pqshake_catalogue::{Hash, KeyType, Sig};
use rustls::pki_types::alg_id::{RSA_PSS_SHA256, RSA_PSS_SHA384, RSA_PSS_SHA512};
use x509_cert::der::asn1::ObjectIdentifier;
use x509_cert::der::oid::db::rfc5912 as oids;
use x509_cert::der::{self, Any, AnyRef, Decode, Tag, Tagged};
use x509_cert::spki::{AlgorithmIdentifierOwned, AlgorithmIdentifierRef};

/// The OIDs in this array and the next two are in the order of [`Hash::ALL`].
const HASHES: [ObjectIdentifier; 3] = [oids::ID_SHA_256, oids::ID_SHA_384, oids::ID_SHA_512];
const PKCS1: [ObjectIdentifier; 3] =
    [oids::SHA_256_WITH_RSA_ENCRYPTION, oids::SHA_384_WITH_RSA_ENCRYPTION, oids::SHA_512_WITH_RSA_ENCRYPTION];
const ECDSA: [ObjectIdentifier; 3] = [oids::ECDSA_WITH_SHA_256, oids::ECDSA_WITH_SHA_384, oids::ECDSA_WITH_SHA_512];

/// The padding and hash of a signature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Signing {
    Pkcs1(Hash),
    /// With MGF1 over the same hash, and a salt as long as its output.
    Pss(Hash),
    Ecdsa(Hash),
    /// The key's algorithm leaves no choice.
    Pure,
}

impl Signing {
    /// How such a key signs the certificates that pqshake generates.
    pub fn default_for(sig: &Sig) -> Self {
        match &sig.key_type {
            KeyType::Rsa { .. } => Self::Pkcs1(Hash::Sha256),
            KeyType::RsaPss { hash, .. } => Self::Pss(hash.unwrap_or(Hash::Sha256)),
            KeyType::Ecdsa { hash, .. } => {
                Self::Ecdsa(Hash::ALL.into_iter().find(|own| own.name() == hash).unwrap_or(Hash::Sha256))
            }
            KeyType::Named => Self::Pure,
        }
    }

    /// How such a key makes signatures of this algorithm, or `None` if pqshake cannot make them with it.
    pub(super) fn matching(algorithm: &AlgorithmIdentifierOwned, sig: &Sig) -> Option<Self> {
        match sig.key_type {
            KeyType::Rsa { .. } => {
                hash_among(PKCS1, algorithm.oid).map(Self::Pkcs1).or(pss_hash(algorithm).map(Self::Pss))
            }
            KeyType::RsaPss { hash: only, .. } => {
                pss_hash(algorithm).filter(|&hash| only.is_none_or(|only| only == hash)).map(Self::Pss)
            }
            KeyType::Ecdsa { .. } => hash_among(ECDSA, algorithm.oid).map(Self::Ecdsa),
            KeyType::Named => (algorithm.oid.to_string() == sig.oid).then_some(Self::Pure),
        }
    }

    pub(crate) fn hash(self) -> Option<Hash> {
        match self {
            Self::Pkcs1(hash) | Self::Pss(hash) | Self::Ecdsa(hash) => Some(hash),
            Self::Pure => None,
        }
    }

    pub(super) fn identifier(self, sig: &Sig) -> der::Result<AlgorithmIdentifierOwned> {
        let (oid, parameters) = match self {
            Self::Pkcs1(hash) => (PKCS1[hash as usize], Some(Any::null())),
            Self::Ecdsa(hash) => (ECDSA[hash as usize], None),
            Self::Pure => (sig.oid.parse()?, None),
            Self::Pss(hash) => {
                let encoded = [RSA_PSS_SHA256, RSA_PSS_SHA384, RSA_PSS_SHA512][hash as usize];
                return AnyRef::new(Tag::Sequence, &encoded)?.decode_as();
            }
        };
        Ok(AlgorithmIdentifierOwned { oid, parameters })
    }
}

/// The hash that the parameters of RSASSA-PSS name (RFC 4055, section 3.1), unless it is SHA-1 or another rare one.
pub(super) fn pss_hash(algorithm: &AlgorithmIdentifierOwned) -> Option<Hash> {
    let parameters = algorithm.parameters.as_ref().filter(|_| algorithm.oid == oids::ID_RSASSA_PSS)?;
    let fields: Vec<AnyRef> = parameters.decode_as().ok()?;
    let hash = fields.iter().find(|field| field.tag().is_context_specific() && field.tag().number().value() == 0)?;
    hash_among(HASHES, AlgorithmIdentifierRef::from_der(hash.value()).ok()?.oid)
}

fn hash_among(oids: [ObjectIdentifier; 3], oid: ObjectIdentifier) -> Option<Hash> {
    oids.into_iter().position(|own| own == oid).map(|index| Hash::ALL[index])
}
