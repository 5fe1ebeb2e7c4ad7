//! The key algorithms of a user's chain, and the substitutes for those that pqshake cannot generate.

use pqshake_catalogue::{Catalogue, KeyType, Sig, Source};
use x509_cert::der::oid::db::rfc5912::ID_EC_PUBLIC_KEY;

use super::{CertPath, Certificate, identify};

/// The algorithm of one key in a user's chain.
#[derive(Clone, Debug)]
pub struct OriginalKey {
    /// The key's algorithm, or else the standard one that is nearest to it in size.
    pub sig: Sig,
    /// A name for the key's real algorithm, if `sig` is only a substitute for it.
    pub unknown: Option<String>,
    /// Its certificate was not given, so it is known only by a signature that it made.
    pub is_inferred: bool,
}

impl CertPath {
    /// The algorithm of each key from the leaf to the root, whether or not the root was given.
    pub fn keys(&self, catalogue: &Catalogue) -> Vec<OriginalKey> {
        let mut keys: Vec<_> = self.certificates().map(|certificate| key_of(certificate, catalogue)).collect();
        if self.root.is_none() && !self.top().is_self_signed() {
            keys.push(key_of_issuer(self.top(), catalogue));
        }
        keys
    }
}

fn key_of(certificate: &Certificate, catalogue: &Catalogue) -> OriginalKey {
    let unknown = match certificate.sig(catalogue) {
        Ok(sig) => return OriginalKey { sig, unknown: None, is_inferred: false },
        Err(name) => Some(name),
    };
    let key = certificate.fields().subject_public_key_info();
    let is_alike = |sig: &&Sig| match sig.key_type {
        KeyType::Ecdsa { .. } => true,
        _ if key.algorithm.oid == ID_EC_PUBLIC_KEY => false,
        // A small key is no sign of SLH-DSA's large signatures.
        _ => !sig.about.name.starts_with("SLH-DSA"),
    };
    let bytes = key.subject_public_key.raw_bytes().len();
    let sig = nearest(standard(catalogue).filter(is_alike), bytes, |sig| sig.public_key_bytes);
    OriginalKey { sig, unknown, is_inferred: false }
}

fn key_of_issuer(certificate: &Certificate, catalogue: &Catalogue) -> OriginalKey {
    let (oid, bytes) = (certificate.signature_algorithm().oid, certificate.signature_bytes());
    let (sig, unknown) = match identify::signer(catalogue, oid, bytes) {
        Some(sig) => (sig, None),
        None => (nearest(standard(catalogue), bytes, |sig| sig.signature_bytes), Some(identify::name(oid))),
    };
    OriginalKey { sig, unknown, is_inferred: true }
}

fn standard(catalogue: &Catalogue) -> impl Iterator<Item = &Sig> {
    catalogue.signatures.iter().filter(|sig| matches!(sig.about.source, Source::Stack(_)))
}

fn nearest<'a>(sigs: impl Iterator<Item = &'a Sig>, bytes: usize, size: fn(&Sig) -> u32) -> Sig {
    sigs.min_by_key(|sig| bytes.abs_diff(size(sig) as usize)).expect("the standard algorithms are built in").clone()
}
