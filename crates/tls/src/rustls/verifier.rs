//! Checks a peer's chain and signature with rustls's own functions, and notes the scheme.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{DigitallySignedStruct, DistinguishedName, Error, PeerIncompatible, RootCertStore, SignatureScheme};

use super::hook_state::{PEER_SCHEME, refuse};
use super::pss_keys;
use crate::pki::{Certificate, Chain};

/// Verifies a server's or a client's chain against a set of roots, and its signature of the handshake.
#[derive(Debug)]
pub(super) struct Verifier {
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
    checks_name: bool,
    /// rustls always checks dates, so a lenient chain is checked as of the day that it was complete.
    check_time: Option<UnixTime>,
}

impl Verifier {
    /// Trusts the root of this chain.
    pub fn new(chain: &Chain, algorithms: WebPkiSupportedAlgorithms) -> Result<Self, Error> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_slice(&chain.anchor))?;
        let certificates = chain.sent.iter().filter_map(|der| Certificate::from_der(der).ok());
        let issued = certificates.map(|certificate| certificate.fields().validity().not_before.to_unix_duration());
        let check_time = issued.max().filter(|_| chain.lenient).map(UnixTime::since_unix_epoch);
        Ok(Self { roots, algorithms, checks_name: chain.host.is_some(), check_time })
    }

    /// Trusts these roots, apart from any that rustls cannot parse.
    pub fn with_roots(ders: &[Vec<u8>], algorithms: WebPkiSupportedAlgorithms) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(ders.iter().map(|der| CertificateDer::from_slice(der)));
        Self { roots, algorithms, checks_name: true, check_time: None }
    }

    /// Validates the path. A client's chain is one that was made for a server, so both are checked for that purpose.
    fn check<'a>(
        &self,
        leaf: &'a CertificateDer<'a>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ParsedCertificate<'a>, Error> {
        let (leaf, now) = (ParsedCertificate::try_from(leaf).map_err(refuse)?, self.check_time.unwrap_or(now));
        verify_server_cert_signed_by_trust_anchor(&leaf, &self.roots, intermediates, now, self.algorithms.all)
            .map_err(refuse)?;
        Ok(leaf)
    }

    fn check_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match pss_keys::verifiers(signature.scheme) {
            Some(verifiers) if self.algorithms.mapping.iter().any(|(offered, _)| *offered == signature.scheme) => {
                pss_keys::verify(verifiers[0], leaf, message, signature.signature())
            }
            _ => verify_tls13_signature(message, leaf, signature, &self.algorithms),
        }
    }
}

/// The methods that `ServerCertVerifier` and `ClientCertVerifier` have in common.
macro_rules! signatures {
    () => {
        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer<'_>,
            _: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            Err(PeerIncompatible::Tls12NotOffered.into())
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            leaf: &CertificateDer<'_>,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            PEER_SCHEME.set(Some(signature.scheme));
            self.check_signature(message, leaf, signature).map_err(refuse)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            self.algorithms.supported_schemes()
        }
    };
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let leaf = self.check(leaf, intermediates, now)?;
        if self.checks_name {
            verify_server_name(&leaf, name).map_err(refuse)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    signatures!();
}

impl ClientCertVerifier for Verifier {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.check(leaf, intermediates, now).map(|_| ClientCertVerified::assertion())
    }

    signatures!();
}
