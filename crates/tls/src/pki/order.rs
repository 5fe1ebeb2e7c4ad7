//! Puts certificates in order, from the leaf to the root.

use std::collections::HashMap;

use x509_cert::der::Encode;
use x509_cert::name::Name;

use super::{Certificate, PkiError};

pub const MAX_INTERMEDIATES: usize = 64;

#[derive(Clone, Debug)]
pub struct Path {
    /// The leaf, then its intermediates. A self-signed leaf stands alone.
    pub sent: Vec<Certificate>,
    /// The trusted certificate above them, if it was given.
    pub root: Option<Certificate>,
    /// Subjects of the certificates given that are not on the path.
    pub strays: Vec<String>,
}

impl Path {
    /// Orders `given`. The path ends at a self-signed certificate or at one of `trusted`. If there are
    /// several leaves, `prefer` picks among them.
    pub fn of(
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
                Some(_) if sent.len() > MAX_INTERMEDIATES => return Err(PkiError::TooDeep),
                Some(intermediate) => sent.push(intermediate),
                None => {
                    root = next.or_else(|| trusted.iter().find(fits));
                    break;
                }
            }
        }
        let strays = given.iter().filter(|certificate| !sent.contains(certificate) && root != Some(certificate));
        Ok(Self {
            strays: strays.map(Certificate::subject).collect(),
            root: root.cloned(),
            sent: sent.into_iter().cloned().collect(),
        })
    }

    pub fn leaf(&self) -> &Certificate {
        &self.sent[0]
    }

    pub fn top(&self) -> &Certificate {
        &self.sent[self.sent.len() - 1]
    }

    pub fn certificates(&self) -> impl Iterator<Item = &Certificate> {
        self.sent.iter().chain(&self.root)
    }

    /// A fingerprint of all its certificates.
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

    let narrowings: [&dyn Fn(&Certificate) -> bool; 3] =
        [&|leaf| !leaf.is_ca(), &prefer, &|leaf| !leaf.is_self_signed()];
    for keep in narrowings {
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
