//! Certificate-transparency stamps (RFC 6962) of the right size. They hold no valid signature.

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

/// A stamp without its signature, with its length in the list.
const FIXED_BYTES: usize = 49;

pub(super) fn is_list(extension: &Extension) -> bool {
    extension.extn_id == SignedCertificateTimestampList::OID
}

pub(super) fn count(extension: &Extension) -> usize {
    let list = is_list(extension)
        .then(|| SignedCertificateTimestampList::from_der(extension.extn_value.as_bytes()).ok())
        .flatten();
    list.and_then(|list| list.parse_timestamps().ok()).map_or(0, |stamps| stamps.len())
}

/// The extension for a leaf whose key is of algorithm `sig`, and a sentence on what it assumes.
pub(super) fn list(count: usize, sig: &Sig) -> Result<(Extension, String), PkiError> {
    let (algorithm, signature_bytes) = match sig.about.is_quantum_safe() {
        true => (sig.about.name.as_str(), sig.signature_bytes),
        false => CLASSICAL_LOG,
    };
    let too_large = || PkiError::StampsTooLarge { count, algorithm: algorithm.into() };
    if count * (FIXED_BYTES + signature_bytes as usize) > usize::from(u16::MAX) {
        return Err(too_large());
    }

    let stamp = |_| {
        let mut filler = vec![0; signature_bytes as usize];
        openssl::rand::rand_bytes(&mut filler)?;
        let stamp = SignedCertificateTimestamp {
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
        SerializedSct::new(stamp).map_err(|_| too_large())
    };
    let stamps = (0..count).map(stamp).collect::<Result<Vec<_>, _>>()?;
    let list = SignedCertificateTimestampList::new(&stamps).map_err(|_| too_large())?;
    let extension = Extension {
        extn_id: SignedCertificateTimestampList::OID,
        critical: false,
        extn_value: OctetString::new(list.to_der()?)?,
    };
    let signer =
        if sig.about.is_quantum_safe() { "the leaf's own algorithm" } else { "ECDSA-P256, as today's logs do" };
    Ok((
        extension,
        format!(
            "certificate-transparency stamps ({count} in the leaf) are sized as if their logs signed with {signer}"
        ),
    ))
}
