//! wolfSSL as the client of a server in another process: what it validates, and errors that name the cause.

use std::sync::Arc;

use pqshake_catalogue::{Catalogue, Hash, KeyType, Scheme};
use pqshake_wolf::{self as wolf, ChainCheck, ChainPolicy, codes};

use crate::pki::Certificate;
use crate::remote::{Check, RemoteServer, causes};
use crate::settings::Settings;
use crate::{Error, dissect};

/// wolfSSL has one error for an older version of TLS and for no TLS at all.
const NOT_TLS_1_3: &str = "the server's answer is not TLS 1.3; check the port, and that TLS 1.3 is turned on there";

/// Makes wolfSSL check as much of each chain as `server` asks for.
pub(super) fn chain_policy(server: Arc<RemoteServer>, settings: &Settings) -> ChainPolicy {
    let checks_name = settings.checked_name().is_some();
    Arc::new(move |message| {
        let chain = dissect::certificates(message).unwrap_or_default();
        let Some(leaf) = chain.first() else { return ChainCheck::Validate };
        let lacks_name = || checks_name && server.verify_name(leaf).is_err();
        let has_mistake = || Certificate::from_der(leaf).is_ok_and(|leaf| server.naming_mistake(&leaf).is_some());
        match server.check_for(&chain) {
            Check::Name if lacks_name() => ChainCheck::WrongName,
            // wolfSSL would fall back on the common name, which browsers and the other stacks ignore.
            Check::Everything if lacks_name() && has_mistake() => ChainCheck::WrongName,
            Check::Everything => ChainCheck::Validate,
            Check::AlreadyAccepted | Check::Nothing | Check::Name => ChainCheck::Accept,
        }
    })
}

/// Tells `server` what a handshake has shown of it so far.
pub(super) fn report(server: &RemoteServer, tls: &wolf::Connection, is_complete: bool) {
    if tls.has_certificate_request() {
        server.client_auth.note_request();
    }
    if is_complete && let Some(chain) = chain(tls) {
        server.accept(&chain);
    }
}

/// The scheme that the server signed with. wolfSSL reports `rsa_pss_pss_*` as `rsa_pss_rsae_*`, so the key must tell.
pub(super) fn peer_scheme(tls: &wolf::Connection, reported: u16) -> u16 {
    let has_pss_key = || {
        let sig = Certificate::from_der(chain(tls)?.first()?).ok()?.sig(&Catalogue::default()).ok()?;
        Some(matches!(sig.key_type, KeyType::RsaPss { .. }))
    };
    match Hash::ALL.into_iter().find(|&hash| Scheme::rsa_pss_rsae(hash).code_point == reported) {
        Some(hash) if has_pss_key() == Some(true) => Scheme::rsa_pss_pss(hash).code_point,
        _ => reported,
    }
}

/// The cause and the remedy of a failure, if it is a common one.
pub(super) fn explain(server: &RemoteServer, tls: &wolf::Connection, error: &wolf::Error) -> Option<Error> {
    let (wolf::Error::BadSignature(code) | wolf::Error::Chain(code) | wolf::Error::Other(code)) = *error else {
        return None;
    };
    if let Some(schemes) = tls.requested_schemes()
        && let Err(cause) = server.client_auth.check_schemes(schemes.iter().copied())
    {
        return Some(Error::Protocol(cause.into()));
    }
    match code {
        codes::FATAL_ERROR => causes::alert(tls.received_alert()?),
        codes::VERSION_ERROR => Some(Error::Protocol(NOT_TLS_1_3.into())),
        codes::UNKNOWN_RECORD_TYPE => Some(Error::Protocol(causes::NOT_TLS.into())),
        codes::ASN_NO_SIGNER_E | codes::ASN_SELF_SIGNED_E => Some(causes::unknown_issuer()),
        codes::DOMAIN_NAME_MISMATCH | codes::IPADDR_MISMATCH => Some(server.wrong_name(chain(tls)?.first()?)),
        codes::RSA_KEY_SIZE_E => Some(causes::key_too_small()),
        codes::SIG_VERIFY_E | codes::VERIFY_SIGN_ERROR => Some(causes::bad_handshake_signature()),
        _ if matches!(error, wolf::Error::Other(_)) => None,
        _ => Some(causes::invalid_chain(error)),
    }
}

/// The server's chain, as DER, once it has arrived.
fn chain(tls: &wolf::Connection) -> Option<Vec<Vec<u8>>> {
    dissect::certificates(tls.certificate_message()?)
}
