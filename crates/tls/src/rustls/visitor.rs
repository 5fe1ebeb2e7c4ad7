//! rustls's configuration for a visitor, and what a visitor trusts.

use std::sync::{Arc, Mutex, PoisonError};

use pqshake_catalogue::{AlgorithmInfo, Kex, Sig};
use pqshake_crypto::Code;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_name;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, PeerIncompatible, SignatureScheme};

use super::client_auth::ClientAuth;
use super::connection::Peer;
use super::context::{algorithms, ciphers, client, connect, protocols, provider};
use super::mailbox::{PEER_SCHEME, refuse};
use super::quic::Quic;
use super::verifier::Verifier;
use super::{Rustls, aws_lc, causes};
use crate::endpoint::Names;
use crate::{Context, Endpoint, Error, Stack, Ticket, Trust, VisitorConfig};

/// A cluster may present several chains. Any further ones are validated each time.
const MAX_CHAINS: usize = 16;

/// TLS 1.3 has these for certificates alone, and strict servers send no chain that needs one unasked.
const OF_CERTIFICATES: [SignatureScheme; 3] =
    [SignatureScheme::RSA_PKCS1_SHA256, SignatureScheme::RSA_PKCS1_SHA384, SignatureScheme::RSA_PKCS1_SHA512];

pub struct Visitor {
    config: Arc<ClientConfig>,
    name: ServerName<'static>,
    names: Arc<Names>,
    gate: Arc<Gate>,
    client_auth: Arc<ClientAuth>,
}

impl Visitor {
    pub fn new(config: &VisitorConfig) -> Result<Self, Error> {
        let mut offered = Vec::new();
        for scheme in config.schemes.iter().map(|scheme| scheme.code_point.into()).chain(OF_CERTIFICATES) {
            if !offered.contains(&scheme) {
                offered.push(scheme);
            }
        }
        let algorithms = || algorithms(&config.schemes, &config.sigs, None);
        let (verifier, pinned) = match config.trust {
            Trust::Blind => (None, Vec::new()),
            Trust::Roots(roots) => (Some(Verifier::of_roots(roots, algorithms()?)), roots.into()),
            Trust::Chain(chain) => (Some(Verifier::new(chain, algorithms()?)?), Vec::new()),
        };
        let gate = Arc::new(Gate { verifier, pinned, offered, once: config.validates_once, passed: Mutex::default() });
        let client_auth = Arc::new(ClientAuth::new(config.identity, None)?);
        let provider = provider(&config.groups, &ciphers(config.ciphers, &config.alpn), None)?;
        let mut client = client(provider, gate.clone(), client_auth.clone(), config.key_shares)?;
        (client.alpn_protocols, client.enable_early_data) = (protocols(&config.alpn), config.early_data);
        Ok(Self {
            config: Arc::new(client),
            name: server_name(config.name)?,
            names: Arc::new(Names::new(&config.groups, &config.schemes, &config.alpn)),
            gate,
            client_auth,
        })
    }

    /// The first chain that it accepted, as DER and as sent.
    pub fn presented(&self) -> Option<Vec<Vec<u8>>> {
        self.gate.passed.lock().unwrap_or_else(PoisonError::into_inner).first().cloned()
    }

    /// Whether any server so far sent a CertificateRequest, on TCP or QUIC, whether or not the client has a
    /// certificate. A resumed handshake has none.
    pub fn client_certificate_requested(&self) -> bool {
        self.client_auth.was_requested()
    }

    /// RFC 6066 allows no address in the server_name extension.
    pub fn sends_sni(&self) -> bool {
        matches!(self.name, ServerName::DnsName(_))
    }

    /// Whether a handshake failed because the CertificateRequest had no signature scheme for the client's key.
    pub fn client_key_was_unusable(&self) -> bool {
        self.client_auth.key_was_unusable()
    }

    pub fn exchanges(kex: &Kex) -> bool {
        Rustls.kem(kex, None).is_ok()
    }

    /// Whether it can check signatures of this kind.
    pub fn verifies(sig: &Sig) -> bool {
        Rustls.signature(sig, None).is_ok()
    }
}

pub(crate) fn server_name(name: &str) -> Result<ServerName<'static>, Error> {
    name.to_owned().try_into().map_err(|_| Error::Unsupported(format!("{name:?} is not a host name or an address")))
}

impl Context for Visitor {
    fn endpoint(&self, ticket: Option<Ticket>) -> Result<Box<dyn Endpoint>, Error> {
        connect(&self.config, &self.name, ticket, self.names.clone(), Peer::Visited)
    }

    fn quic(&self) -> Result<Quic, Error> {
        Ok(Quic::of_client(self.config.clone(), &self.name.to_str(), self.names.clone(), Peer::Visited))
    }

    fn code(&self, _: &AlgorithmInfo) -> Code {
        aws_lc::code()
    }
}

#[derive(Debug)]
struct Gate {
    /// `None` lets all pass.
    verifier: Option<Verifier>,
    pinned: Vec<Vec<u8>>,
    offered: Vec<SignatureScheme>,
    once: bool,
    passed: Mutex<Vec<Vec<Vec<u8>>>>,
}

impl ServerCertVerifier for Gate {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let chain = || std::iter::once(leaf).chain(intermediates).map(|der| der.as_ref());
        let passed = || self.passed.lock().unwrap_or_else(PoisonError::into_inner);
        let is_known = passed().iter().any(|known| known.iter().map(Vec::as_slice).eq(chain()));
        let verdict = match self.verifier.as_ref().filter(|_| !(self.once && is_known)) {
            Some(_) if self.pinned.iter().any(|root| **root == **leaf) => {
                ParsedCertificate::try_from(leaf).and_then(|leaf| verify_server_name(&leaf, name))
            }
            Some(verifier) => verifier.verify_server_cert(leaf, intermediates, name, ocsp, now).map(drop),
            None => Ok(()),
        };
        verdict.map_err(|error| causes::with_naming_mistake(error, leaf, name)).inspect_err(refuse)?;
        if !is_known && passed().len() < MAX_CHAINS {
            passed().push(chain().map(Vec::from).collect());
        }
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
                .map_err(|error| causes::with_key_size(error, leaf))
                .inspect_err(refuse),
            None => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.offered.clone()
    }
}
