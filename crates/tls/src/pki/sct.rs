//! Placeholders for the signed certificate timestamps (SCTs) of Certificate Transparency, RFC 6962. They have the right
//! size, and no valid signature.

use pqshake_catalogue::Sig;
use tls_codec::TlsByteVecU16;
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::{Decode, Encode, asn1::OctetString};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::sct::{
    DigitallySigned, HashAlgorithm, LogId, SerializedSct, SignatureAlgorithm, SignatureAndHashAlgorithm,
    SignedCertificateTimestamp, SignedCertificateTimestampList, Version,
};

use super::PkiError;

/// Today's logs sign with ECDSA on P-256, whatever the certificate uses.
const CLASSICAL_LOG: (&str, u32) = ("ECDSA-P256", 71);

/// The length of an SCT without its signature, including its length prefix in the list.
const FIXED_BYTES: usize = 49;

/// Whether the extension is a list of SCTs.
pub(super) fn is_list(extension: &Extension) -> bool {
    extension.extn_id == SignedCertificateTimestampList::OID
}

/// The number of SCTs in an extension, which is 0 for any other kind.
pub(super) fn count(extension: &Extension) -> usize {
    if !is_list(extension) {
        return 0;
    }
    let list = SignedCertificateTimestampList::from_der(extension.extn_value.as_bytes()).ok();
    list.and_then(|list| list.parse_timestamps().ok()).map_or(0, |scts| scts.len())
}

/// The extension for a leaf whose key is of algorithm `leaf`, and a sentence on what it assumes. Without `log_sig`, the
/// logs follow a quantum-safe leaf.
pub(super) fn list(count: usize, log_sig: Option<&Sig>, leaf: &Sig) -> Result<(Extension, String), PkiError> {
    let (algorithm, signature_bytes, signer) = match log_sig {
        Some(sig) => (sig.about.name.as_str(), sig.signature_bytes, sig.about.name.as_str()),
        None if leaf.about.is_quantum_safe() => {
            (leaf.about.name.as_str(), leaf.signature_bytes, "the leaf's own algorithm")
        }
        None => (CLASSICAL_LOG.0, CLASSICAL_LOG.1, "ECDSA-P256, as today's logs do"),
    };
    let too_large = || PkiError::SctsTooLarge { count, algorithm: algorithm.into() };
    if count * (FIXED_BYTES + signature_bytes as usize) > usize::from(u16::MAX) {
        return Err(too_large());
    }

    let sct = |_| {
        let mut filler = vec![0; signature_bytes as usize];
        openssl::rand::rand_bytes(&mut filler)?;
        let sct = SignedCertificateTimestamp {
            version: Version::V1,
            log_id: LogId { key_id: openssl::sha::sha256(&filler) },
            timestamp: 0,
            extensions: TlsByteVecU16::new(Vec::new()),
            signature: DigitallySigned {
                algorithm: SignatureAndHashAlgorithm {
                    hash: HashAlgorithm::None,
                    signature: SignatureAlgorithm::Anonymous,
                },
                signature: TlsByteVecU16::new(filler),
            },
        };
        SerializedSct::new(sct).map_err(|_| too_large())
    };
    let scts = (0..count).map(sct).collect::<Result<Vec<_>, _>>()?;
    let list = SignedCertificateTimestampList::new(&scts).map_err(|_| too_large())?;
    let extension = Extension {
        extn_id: SignedCertificateTimestampList::OID,
        critical: false,
        extn_value: OctetString::new(list.to_der()?)?,
    };
    Ok((extension, format!("SCTs ({count} in the leaf) are sized as if their logs signed with {signer}")))
}
