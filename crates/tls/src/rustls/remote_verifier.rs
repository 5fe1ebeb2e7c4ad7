//! Verifies a server in another process: as much of each chain as it needs, with errors that name the cause.

use std::iter;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, PeerIncompatible, SignatureScheme};

use super::errors::{with_key_size, with_naming_mistake};
use super::hook_state::{PEER_SCHEME, refuse};
use super::verifier::Verifier;
use crate::remote::{Check, RemoteServer};

/// Wraps a [`Verifier`], and leaves out the checks that the [`RemoteServer`] does not ask for.
#[derive(Debug)]
pub(super) struct RemoteVerifier {
    pub server: Arc<RemoteServer>,
    /// `None` for an insecure client.
    pub verifier: Option<Verifier>,
    /// The schemes of the ClientHello, in its order.
    pub offered: Vec<SignatureScheme>,
}

impl ServerCertVerifier for RemoteVerifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let chain: Vec<_> = iter::once(leaf).chain(intermediates).collect();
        let verdict = match (self.server.check_for(&chain), &self.verifier) {
            (Check::AlreadyAccepted, _) => return Ok(ServerCertVerified::assertion()),
            (Check::Nothing, _) | (_, None) => Ok(()),
            (Check::Name, _) => self.server.verify_name(leaf),
            (Check::Everything, Some(verifier)) => {
                verifier.verify_server_cert(leaf, intermediates, name, ocsp, now).map(drop)
            }
        };
        verdict.map_err(|error| refuse(with_naming_mistake(error, leaf, &self.server)))?;
        self.server.accept(&chain);
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Err(PeerIncompatible::Tls12NotOffered.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        PEER_SCHEME.set(Some(signature.scheme));
        match &self.verifier {
            Some(verifier) => ServerCertVerifier::verify_tls13_signature(verifier, message, leaf, signature)
                .map_err(|error| refuse(with_key_size(error, leaf))),
            None => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.offered.clone()
    }
}
