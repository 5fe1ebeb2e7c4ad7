//! Says in plain words why a handshake with somebody else's server failed.

use std::sync::Arc;

use pqshake_catalogue::{Catalogue, KeyType};
use rustls::pki_types::ServerName;
use rustls::{AlertDescription as Alert, CertificateError, InvalidMessage, OtherError, PeerIncompatible};
use x509_cert::Version;

use super::aws_lc::RSA_BITS;
use crate::Error;
use crate::pki::Certificate;

/// Carries a cause and its remedy through rustls, from a hook that has the certificate at hand.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Explained(String);

fn explained(cause: String) -> rustls::Error {
    CertificateError::Other(OtherError(Arc::new(Explained(cause)))).into()
}

/// Replaces the refusal of a leaf by the mistake in its names, if that is the cause.
pub(super) fn with_naming_mistake(error: rustls::Error, leaf: &[u8], wanted: &ServerName) -> rustls::Error {
    use CertificateError::{NotValidForName, NotValidForNameContext};

    let Ok(leaf) = Certificate::from_der(leaf) else { return error };
    // A certificate of version 1 can have no subjectAltName, and rustls reads no further than its version.
    let is_of_names = leaf.fields().version() == Version::V1
        || matches!(error, rustls::Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }));
    match leaf.naming_mistake(&wanted.to_str()) {
        Some(mistake) if is_of_names => explained(format!("its certificate {mistake}")),
        _ => error,
    }
}

/// Replaces the refusal of a handshake's signature by the size of the leaf's key, if that is the cause.
pub(super) fn with_key_size(error: rustls::Error, leaf: &[u8]) -> rustls::Error {
    let Some(sig) = Certificate::from_der(leaf).ok().and_then(|leaf| leaf.sig(&Catalogue::default()).ok()) else {
        return error;
    };
    match sig.key_type {
        KeyType::Rsa { bits } | KeyType::RsaPss { bits, .. } if !RSA_BITS.contains(&bits) => explained(format!(
            "its key is {}, and the client takes {} to {} bits; replace the key",
            sig.about.name,
            RSA_BITS.start(),
            RSA_BITS.end()
        )),
        _ => error,
    }
}

pub(super) fn of_visit(error: rustls::Error) -> Error {
    use rustls::Error::{
        AlertReceived, InvalidCertificate, InvalidMessage as Invalid, PeerIncompatible as Incompatible,
    };

    let cause = match &error {
        InvalidCertificate(CertificateError::UnknownIssuer) => {
            return Error::Certificate("no trusted root issued it; name the root with --ca, or add --insecure".into());
        }
        InvalidCertificate(
            reason @ (CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. }),
        ) => {
            return Error::Certificate(format!("{reason}; give the right one with --server-name, or add --insecure"));
        }
        InvalidCertificate(CertificateError::Other(OtherError(cause))) if cause.is::<Explained>() => {
            return Error::Certificate(format!("{cause}, or add --insecure"));
        }
        InvalidCertificate(
            CertificateError::UnsupportedSignatureAlgorithmContext { .. }
            | CertificateError::UnsupportedSignatureAlgorithmForPublicKeyContext { .. },
        ) => {
            let cause = "a certificate in it is signed with an algorithm that the client does not take, such as SHA-1, \
                         DSA, a curve that is not NIST's, or RSA-PSS with a salt that is not as long as its hash; \
                         reissue it, or add --insecure";
            return Error::Certificate(cause.into());
        }
        InvalidCertificate(reason) => return Error::Certificate(format!("{reason}; mend it, or add --insecure")),
        AlertReceived(Alert::HandshakeFailure | Alert::InsufficientSecurity) => {
            "the server shares no key exchange, signature or cipher suite with this offer; `pqshake probe` lists \
             what it accepts"
        }
        AlertReceived(Alert::ProtocolVersion)
        | Incompatible(
            PeerIncompatible::ServerTlsVersionIsDisabledByOurConfig | PeerIncompatible::ServerDoesNotSupportTls12Or13,
        ) => "the server does not speak TLS 1.3, which post-quantum algorithms need; turn it on there",
        AlertReceived(Alert::CertificateRequired) => "the server wants a client certificate; add --cert and --key",
        AlertReceived(Alert::UnknownCA) => {
            "the server does not trust the issuer of the client's certificate; add its intermediates to --cert, or \
             give a certificate under a root that the server trusts"
        }
        AlertReceived(Alert::CertificateExpired) => {
            "the server says that the client's certificate has expired or is not yet valid; give a current one with \
             --cert and --key"
        }
        AlertReceived(Alert::CertificateRevoked) => {
            "the server says that the client's certificate is revoked; give another with --cert and --key"
        }
        AlertReceived(Alert::UnsupportedCertificate) => {
            "the server does not take the client's certificate for that purpose, or its kind of key; give one with \
             extendedKeyUsage=clientAuth with --cert and --key"
        }
        AlertReceived(Alert::BadCertificate | Alert::CertificateUnknown) => {
            "the server refused the client's certificate; give one that it trusts with --cert and --key"
        }
        Incompatible(PeerIncompatible::NoCertificateRequestSignatureSchemesInCommon) => {
            "the server's CertificateRequest has no signature scheme of TLS 1.3; allow one there"
        }
        // pqshake's own hooks fail so, with the cause and the remedy.
        rustls::Error::General(cause) => cause,
        AlertReceived(Alert::NoApplicationProtocol) | rustls::Error::NoApplicationProtocol => {
            "the server does not offer this version of HTTP by ALPN; turn it on there, or change --http"
        }
        AlertReceived(Alert::UnrecognisedName) => "the server does not know this name; give another with --server-name",
        Invalid(InvalidMessage::InvalidContentType | InvalidMessage::UnknownProtocolVersion) => {
            "the server's answer is not TLS; check the port"
        }
        _ => return error.into(),
    };
    Error::Protocol(cause.into())
}
