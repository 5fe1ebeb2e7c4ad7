//! OCSP responses (RFC 6960) for a server to staple. They are signed for real, since Firefox checks a staple.

use std::time::{Duration, SystemTime};

use der::asn1::{BitString, GeneralizedTime, Null, OctetString};
use der::oid::ObjectIdentifier;
use der::oid::db::rfc5912::ID_SHA_1;
use der::oid::db::rfc6960::ID_PKIX_OCSP_BASIC;
use der::{Any, Decode, Encode, Enumerated, Sequence};
use openssl::sha::sha1;
use x509_cert::serial_number::SerialNumber;
use x509_cert::spki::{AlgorithmIdentifierOwned, SubjectPublicKeyInfoOwned};

use super::issue::Issuer;
use super::{Certificate, PkiError, Signer, Staple};

const HOUR: Duration = Duration::from_secs(3600);
const WEEK: Duration = Duration::from_secs(7 * 86_400);

/// The label of a response in a PEM file.
pub(super) const PEM_LABEL: &str = "OCSP RESPONSE";

impl Staple {
    /// Parses a response, without verifying it; `None` if this is no successful OCSP response.
    pub fn from_der(der: &[u8]) -> Option<Self> {
        let basic = BasicResponse::from_der(Response::from_der(der).ok()?.bytes.response.as_bytes()).ok()?;
        let first = basic.certs.into_iter().flatten().next();
        let responder = first.and_then(|certificate| Certificate::from_der(&certificate.to_der().ok()?).ok());
        Some(Self { der: der.into(), responder })
    }
}

/// Makes a response that says that the certificate with this serial number is good for a week. `signer` is its
/// `issuer`, or a responder whose certificate is given too.
pub(super) fn respond(
    serial: &SerialNumber,
    issuer: &Issuer,
    signer: &Issuer,
    responder: Option<&[u8]>,
) -> Result<Vec<u8>, PkiError> {
    let time = |at: SystemTime| GeneralizedTime::from_system_time(at);
    let now = SystemTime::now() - HOUR;
    let cert_id = CertId {
        hash: AlgorithmIdentifierOwned { oid: ID_SHA_1, parameters: Some(Any::null()) },
        issuer_name_hash: OctetString::new(sha1(&issuer.name.to_der()?))?,
        issuer_key_hash: key_hash(issuer.key)?,
        serial: serial.clone(),
    };
    let data = ResponseData {
        responder_key_hash: key_hash(signer.key)?,
        produced_at: time(now)?,
        responses: vec![SingleResponse {
            cert_id,
            good: Null,
            this_update: time(now)?,
            next_update: time(now + WEEK)?,
        }],
    };
    let data = data.to_der()?;
    let basic = BasicResponse {
        algorithm: signer.signing.identifier(signer.sig)?,
        signature: BitString::from_bytes(&signer.sign(&data)?)?,
        data: Any::from_der(&data)?,
        certs: responder.map(Any::from_der).transpose()?.map(|certificate| vec![certificate]),
    };
    let bytes = ResponseBytes { kind: ID_PKIX_OCSP_BASIC, response: OctetString::new(basic.to_der()?)? };
    Ok(Response { status: Status::Successful, bytes }.to_der()?)
}

fn key_hash(key: &dyn Signer) -> Result<OctetString, PkiError> {
    let key = SubjectPublicKeyInfoOwned::from_der(&key.public_key()?)?.subject_public_key;
    Ok(OctetString::new(sha1(key.raw_bytes()))?)
}

// The structures of RFC 6960, section 4.2.1, with only the choices that are used here.

#[derive(Sequence)]
struct Response {
    status: Status,
    #[asn1(context_specific = "0")]
    bytes: ResponseBytes,
}

#[derive(Clone, Copy, Enumerated)]
#[repr(u32)]
enum Status {
    Successful = 0,
}

#[derive(Sequence)]
struct ResponseBytes {
    kind: ObjectIdentifier,
    response: OctetString,
}

#[derive(Sequence)]
struct BasicResponse {
    data: Any,
    algorithm: AlgorithmIdentifierOwned,
    signature: BitString,
    #[asn1(context_specific = "0", optional = "true")]
    certs: Option<Vec<Any>>,
}

#[derive(Sequence)]
struct ResponseData {
    #[asn1(context_specific = "2")]
    responder_key_hash: OctetString,
    produced_at: GeneralizedTime,
    responses: Vec<SingleResponse>,
}

#[derive(Sequence)]
struct SingleResponse {
    cert_id: CertId,
    #[asn1(context_specific = "0", tag_mode = "IMPLICIT")]
    good: Null,
    this_update: GeneralizedTime,
    #[asn1(context_specific = "0")]
    next_update: GeneralizedTime,
}

#[derive(Sequence)]
struct CertId {
    hash: AlgorithmIdentifierOwned,
    issuer_name_hash: OctetString,
    issuer_key_hash: OctetString,
    serial: SerialNumber,
}
