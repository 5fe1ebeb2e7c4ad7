//! Puts certificates in order, from the leaf to the root.

use std::collections::HashMap;

use x509_cert::der::Encode;
use x509_cert::name::Name;

use super::{Certificate, PkiError};

/// The most intermediates that a chain may have.
pub const MAX_INTERMEDIATES: usize = 64;

/// A certification path: the user's certificates in order from the leaf to the root.
#[derive(Clone, Debug)]
pub struct CertPath {
    /// The leaf, then its intermediates. A self-signed leaf stands alone.
    pub sent: Vec<Certificate>,
    /// The trusted certificate above them, if it was given.
    pub root: Option<Certificate>,
    /// The subjects of the certificates that were given but are not on the path.
    pub unused: Vec<String>,
    /// The OCSP response that was given with them.
    pub staple: Option<Staple>,
}

/// A successful OCSP response, as a server stapled it or as a file holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Staple {
    /// The whole response.
    pub der: Vec<u8>,
    /// The certificate of the responder that signed it, if the issuer did not sign it itself.
    pub(super) responder: Option<Certificate>,
}

impl CertPath {
    /// Orders `given`. The path ends at a self-signed certificate or at one of `trusted`. If there are
    /// several leaves, `prefer` picks among them.
    pub fn build(
        given: &[Certificate],
        trusted: &[Certificate],
        prefer: impl Fn(&Certificate) -> bool,
    ) -> Result<Self, PkiError> {
        let mut sent = vec![leaf(given, prefer)?];
        let mut root = None;
        while let Some(top) = sent.last().filter(|top| !top.is_self_signed()) {
            let fits = |candidate: &&Certificate| candidate.issued(top) && !sent.contains(candidate);
            // A cross-signed copy of a root is sent by servers that have it, so it goes before the root.
            let next = given.iter().filter(fits).min_by_key(|candidate| (candidate.is_self_signed(), candidate.der()));
            match next.filter(|next| !next.is_self_signed()) {
                Some(_) if sent.len() > MAX_INTERMEDIATES => {
                    return Err(PkiError::TooDeep { limit: MAX_INTERMEDIATES });
                }
                Some(intermediate) => sent.push(intermediate),
                None => {
                    root = next.or_else(|| trusted.iter().find(fits));
                    break;
                }
            }
        }
        let unused = given.iter().filter(|certificate| !sent.contains(certificate) && root != Some(certificate));
        Ok(Self {
            unused: unused.map(Certificate::subject).collect(),
            staple: None,
            root: root.cloned(),
            sent: sent.into_iter().cloned().collect(),
        })
    }

    /// The end-entity certificate.
    pub fn leaf(&self) -> &Certificate {
        &self.sent[0]
    }

    /// The last certificate that is sent: the highest intermediate, or the leaf if there is none.
    pub fn top(&self) -> &Certificate {
        &self.sent[self.sent.len() - 1]
    }

    /// All its certificates, from the leaf to the root if that was given.
    pub fn certificates(&self) -> impl Iterator<Item = &Certificate> {
        self.sent.iter().chain(&self.root)
    }

    /// The SHA-256 of all its certificates, in hexadecimal.
    pub fn sha256(&self) -> String {
        let all: Vec<u8> = self.certificates().flat_map(Certificate::der).copied().collect();
        hex::encode(openssl::sha::sha256(&all))
    }
}

/// The certificate that issued none of the others.
fn leaf(given: &[Certificate], prefer: impl Fn(&Certificate) -> bool) -> Result<&Certificate, PkiError> {
    let key = |name: &Name| name.to_der().unwrap_or_default();
    let mut by_issuer: HashMap<_, Vec<&Certificate>> = HashMap::new();
    for certificate in given.iter().filter(|certificate| !certificate.is_self_signed()) {
        by_issuer.entry(key(certificate.fields().issuer())).or_default().push(certificate);
    }
    let has_issued = |issuer: &Certificate| {
        by_issuer.get(&key(issuer.fields().subject())).is_some_and(|all| all.iter().any(|other| issuer.issued(other)))
    };
    let mut leaves: Vec<_> = given.iter().filter(|certificate| !has_issued(certificate)).collect();

    let tie_breakers: [&dyn Fn(&Certificate) -> bool; 3] =
        [&|leaf| !leaf.is_ca(), &prefer, &|leaf| !leaf.is_self_signed()];
    for keep in tie_breakers {
        if leaves.len() > 1 && leaves.iter().any(|leaf| keep(leaf)) {
            leaves.retain(|leaf| keep(leaf));
        }
    }
    match leaves[..] {
        [] => Err(PkiError::NoCertificate),
        [leaf] => Ok(leaf),
        [first, second, ..] => Err(PkiError::SeveralLeaves(first.subject(), second.subject())),
    }
}
