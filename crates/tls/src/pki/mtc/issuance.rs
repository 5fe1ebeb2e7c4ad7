//! Issues a Merkle Tree Certificate in both of its forms, from a log that is made for it.
//!
//! The log has two landmarks, and the certificate is the first entry of the second one's large subtree. Every other
//! entry is a `null_entry`, which changes neither the length of a proof nor the work of verifying it.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use der::Decode;
use der::asn1::OctetString;
use der::oid::AssociatedOid;
use pqshake_catalogue::mtc::{CHECKPOINTS_PER_LANDMARK, MAX_COSIGNATURES_BYTES};
use pqshake_catalogue::{CertFormat, Hash, KeyType, Sig};
use x509_cert::ext::pkix::AuthorityKeyIdentifier;
use x509_cert::spki::SubjectPublicKeyInfoOwned;

use super::authority::{Authority, ClientState, Cosigner, Parameters, TrustedSubtree};
use super::entry::{ALGORITHM, Entry, NULL_ENTRY, serial};
use super::proof::{Proof, cosigned_message};
use super::selection::Fallback;
use super::tree::{SparseTree, leaf_hash};
use super::trust_anchor_id::TrustAnchorId;
use crate::pki::error::PkiError;
use crate::pki::issue::{Issuer, assemble, to_be_signed};
use crate::pki::sct;
use crate::pki::signer::Signer;
use crate::pki::signing::Signing;
use crate::pki::template::CertificateTemplate;

const LOG: u16 = 1;
const LANDMARK: u32 = 2;

/// The lifetime that the draft's estimates assume.
const LIFETIME: Duration = Duration::from_secs(7 * 86_400);

/// What decides the size of a Merkle Tree Certificate's proof.
#[derive(Clone, Copy)]
pub struct MtcSettings {
    /// The form that a client with the latest landmarks gets.
    pub format: CertFormat,
    /// The number of entries that the CA logs between two landmarks.
    pub log_size: u64,
    /// The number of cosigners, the CA included.
    pub cosigners: usize,
}

impl MtcSettings {
    /// The number of entries between two checkpoints, which a standalone certificate's proof spans.
    pub fn checkpoint_size(self) -> u64 {
        self.log_size.div_ceil(CHECKPOINTS_PER_LANDMARK)
    }
}

/// The cosigners' algorithm, and their keys with the CA's first.
pub(in crate::pki) struct Cosigning<'a> {
    pub sig: &'a Sig,
    pub keys: Vec<Arc<dyn Signer>>,
}

/// A certificate, with all that its server and its clients need.
pub(in crate::pki) struct Issued {
    /// The certificate in the form that was asked for.
    pub certificate: Vec<u8>,
    /// The standalone form of a landmark certificate.
    pub fallback: Option<Fallback>,
    pub authority: Authority,
}

/// The leaf of an X.509 chain as MTC has it: it needs no SCTs, and its issuer is named by ID and not by key.
fn adapted(leaf: &CertificateTemplate, index: u64) -> CertificateTemplate {
    let mut leaf = CertificateTemplate { serial: serial(LOG, index).into(), lifetime: LIFETIME, ..leaf.clone() };
    leaf.extensions.retain(|extension| !sct::is_list(extension) && extension.extn_id != AuthorityKeyIdentifier::OID);
    leaf
}

/// Logs a certificate for `key` with the names and extensions of `leaf`.
pub(in crate::pki) fn issue(
    leaf: &CertificateTemplate,
    key: &dyn Signer,
    settings: MtcSettings,
    cosigning: &Cosigning,
) -> Result<Issued, PkiError> {
    // The enterprise number is the one that RFC 5612 reserves for examples.
    let id = |number| TrustAnchorId::parse(&format!("32473.{number}")).expect("it is an ID");
    let ids: Vec<_> = (1..=cosigning.keys.len()).map(id).collect();
    let (ca, index) = (&ids[0], settings.log_size.next_power_of_two().max(2));
    let to_be_signed = to_be_signed(&adapted(leaf, index), &key.public_key()?, &ca.name(), &ALGORITHM)?;
    let entry = Entry::of(&to_be_signed, &[]).map_err(|error| PkiError::Library(error.to_string()))?;
    let log = SparseTree { entries: vec![(index, entry.hash)], filler: leaf_hash(&[&NULL_ENTRY]) };

    let certificate = |subtree: Range<u64>, cosignatures| {
        let proof =
            Proof { extensions: &[], inclusion_proof: &log.inclusion_proof(index, &subtree), subtree, cosignatures };
        let too_large = PkiError::CosignaturesTooLarge { limit: MAX_COSIGNATURES_BYTES };
        assemble(&to_be_signed, &ALGORITHM, &proof.encode().ok_or(too_large)?)
    };
    let checkpoint = index..index + settings.checkpoint_size();
    let (signing, mut signatures) = (cosigning.signing(), Vec::new());
    for (id, key) in ids.iter().zip(&cosigning.keys) {
        let message =
            cosigned_message(&id.cosigner_name(), &ca.log_origin(LOG), &checkpoint, &log.subtree_hash(&checkpoint));
        signatures.push(Issuer { name: &id.name(), sig: cosigning.sig, signing, key: &**key }.sign(&message)?);
    }
    let cosignatures = ids.iter().zip(&signatures).map(|(id, signature)| (id.as_bytes(), &signature[..])).collect();
    let standalone = certificate(checkpoint, cosignatures)?;

    let mut authority = cosigning.authority(&ids)?;
    if settings.format != CertFormat::MtcLandmark {
        return Ok(Issued { certificate: standalone, fallback: None, authority });
    }
    // The first landmark ends one entry before the certificate. Two subtrees cover the entries of each.
    let (half, latest) = (index / 2, index..index + settings.log_size);
    let subtrees = [
        (LANDMARK - 1, 0..half),
        (LANDMARK - 1, half..index - 1),
        (LANDMARK, index - 1..index),
        (LANDMARK, latest.clone()),
    ];
    for (landmark, subtree) in subtrees.into_iter().filter(|(_, subtree)| !subtree.is_empty()) {
        let hash = OctetString::new(log.subtree_hash(&subtree))?;
        authority.state.subtrees.push(TrustedSubtree {
            log: LOG,
            landmark,
            start: subtree.start,
            end: subtree.end,
            hash,
        });
    }
    let fallback = Fallback { standalone, ca: ca.clone(), log: LOG, landmark: LANDMARK };
    Ok(Issued { certificate: certificate(latest, Vec::new())?, fallback: Some(fallback), authority })
}

impl Cosigning<'_> {
    /// An RSA key signs as it does in TLS 1.3, which is how every stack verifies it.
    fn signing(&self) -> Signing {
        match self.sig.key_type {
            KeyType::Rsa { .. } => Signing::Pss(Hash::Sha256),
            _ => Signing::default_for(self.sig),
        }
    }

    /// The CA of these cosigners, with no landmarks.
    fn authority(&self, ids: &[TrustAnchorId]) -> Result<Authority, PkiError> {
        let mut cosigners = Vec::new();
        for (id, key) in ids.iter().zip(&self.keys) {
            let key = SubjectPublicKeyInfoOwned::from_der(&key.public_key()?)?;
            cosigners.push(Cosigner { id: OctetString::new(id.as_bytes())?, key });
        }
        let parameters = Parameters {
            log_hash: Parameters::sha256(),
            signature_algorithm: self.signing().identifier(self.sig)?,
            min_serial: serial(LOG, 0),
            max_serial: serial(LOG + 1, 0) - 1,
        };
        let key = cosigners.remove(0).key;
        Ok(Authority { id: ids[0].clone(), key, parameters, state: ClientState { cosigners, subtrees: Vec::new() } })
    }
}
