//! Says in plain words why a handshake with somebody else's server failed.

use rustls::{AlertDescription as Alert, CertificateError, InvalidMessage, PeerIncompatible};

use crate::Error;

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
        AlertReceived(
            Alert::BadCertificate | Alert::UnknownCA | Alert::CertificateUnknown | Alert::CertificateExpired,
        ) => "the server refused the client's certificate; give one that it trusts with --cert and --key",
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
