//! One parsed certificate, and what can be said about it.

use std::time::SystemTime;

use pqshake_catalogue::{Catalogue, Sig};
use serde::Serialize;
use x509_cert::TbsCertificate;
use x509_cert::der::Decode;
use x509_cert::ext::pkix::{AuthorityKeyIdentifier, BasicConstraints, SubjectKeyIdentifier};
use x509_cert::spki::AlgorithmIdentifierOwned;

use super::{PkiError, identify, stamps};

#[derive(Clone, Debug, PartialEq)]
pub struct Certificate {
    der: Vec<u8>,
    parsed: x509_cert::Certificate,
}

#[derive(Clone, Debug, Serialize)]
pub struct CertificateInfo {
    pub subject: String,
    pub issuer: String,
    pub names: Vec<String>,
    pub not_before: String,
    pub not_after: String,
    pub is_ca: bool,
    pub self_signed: bool,
    pub key_algorithm: String,
    /// Whether pqshake can sign a handshake with such a key.
    pub known_algorithm: bool,
    pub signature_algorithm: String,
    pub bytes: u64,
    pub key_bytes: u64,
    pub signature_bytes: u64,
    pub scts: usize,
    pub sct_bytes: u64,
    pub warnings: Vec<String>,
}

impl Certificate {
    pub fn from_der(der: &[u8]) -> Result<Self, PkiError> {
        Ok(Self { parsed: x509_cert::Certificate::from_der(der)?, der: der.into() })
    }

    pub fn der(&self) -> &[u8] {
        &self.der
    }

    pub(crate) fn fields(&self) -> &TbsCertificate {
        self.parsed.tbs_certificate()
    }

    pub fn subject(&self) -> String {
        self.fields().subject().to_string()
    }

    /// The algorithm of its key, or else a name for that.
    pub fn sig(&self, catalogue: &Catalogue) -> Result<Sig, String> {
        identify::key(catalogue, self.fields().subject_public_key_info())
    }

    pub(super) fn signature_algorithm(&self) -> &AlgorithmIdentifierOwned {
        self.parsed.signature_algorithm()
    }

    pub(super) fn signature_bytes(&self) -> usize {
        self.parsed.signature().raw_bytes().len()
    }

    pub fn scts(&self) -> usize {
        self.fields().extensions().into_iter().flatten().map(stamps::count).sum()
    }

    pub(super) fn is_ca(&self) -> bool {
        matches!(self.fields().get_extension::<BasicConstraints>(), Ok(Some((_, constraints))) if constraints.ca)
    }

    pub(super) fn authority(&self) -> Option<AuthorityKeyIdentifier> {
        Some(self.fields().get_extension().ok()??.1)
    }

    /// By names and key identifiers. The handshake checks the signature.
    pub(super) fn issued(&self, other: &Self) -> bool {
        let own = || Some(self.fields().get_extension::<SubjectKeyIdentifier>().ok()??.1.0);
        let wanted = || other.authority()?.key_identifier;
        self.fields().subject() == other.fields().issuer()
            && own().zip(wanted()).is_none_or(|(own, wanted)| own == wanted)
    }

    pub fn is_self_signed(&self) -> bool {
        self.issued(self)
    }

    /// Why its dates do not hold now, if they do not.
    pub(super) fn lapse(&self) -> Option<String> {
        let (validity, now) = (self.fields().validity(), SystemTime::now());
        if validity.not_after.to_system_time() < now {
            Some(format!("expired on {}", validity.not_after))
        } else {
            (validity.not_before.to_system_time() > now).then(|| format!("is not valid before {}", validity.not_before))
        }
    }

    pub fn info(&self, catalogue: &Catalogue) -> CertificateInfo {
        let fields = self.fields();
        let sig = self.sig(catalogue);
        let unknown = sig
            .as_ref()
            .err()
            .map(|name| format!("uses the unknown algorithm {name}, with which pqshake cannot sign a handshake"));
        CertificateInfo {
            subject: self.subject(),
            issuer: fields.issuer().to_string(),
            names: self.names(),
            not_before: fields.validity().not_before.to_string(),
            not_after: fields.validity().not_after.to_string(),
            is_ca: self.is_ca(),
            self_signed: self.is_self_signed(),
            known_algorithm: sig.is_ok(),
            key_algorithm: sig.map_or_else(|name| name, |sig| sig.about.name),
            signature_algorithm: identify::signature(catalogue, self.signature_algorithm().oid),
            bytes: self.der.len() as u64,
            key_bytes: fields.subject_public_key_info().subject_public_key.raw_bytes().len() as u64,
            signature_bytes: self.signature_bytes() as u64,
            scts: self.scts(),
            sct_bytes: fields
                .extensions()
                .into_iter()
                .flatten()
                .filter(|extension| stamps::is_list(extension))
                .map(|list| list.extn_value.as_bytes().len() as u64)
                .sum(),
            warnings: self.lapse().into_iter().chain(unknown).collect(),
        }
    }
}
