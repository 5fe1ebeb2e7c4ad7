//! Turns a configuration into rustls's.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use pqshake_catalogue::{AlgorithmInfo, Cipher, Kex, KeyType, Scheme, Sig};
use pqshake_crypto::Code;
use rustls::client::danger::ServerCertVerifier;
use rustls::client::{KeyShareSelection, KeyShareSelector, ResolvesClientCert, Resumption};
use rustls::crypto::aws_lc_rs::{self as own, cipher_suite};
use rustls::crypto::{CryptoProvider, SupportedKxGroup, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName};
use rustls::server::{NoServerSessionStorage, ServerSessionMemoryCache};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, ClientConnection, NoKeyLog, ServerConfig, ServerConnection, SignatureScheme};

use super::client_auth::ClientAuth;
use super::connection::{Connection, Peer};
use super::mailbox::{self, TicketSlot};
use super::quic::Quic;
use super::verifier::Verifier;
use super::{Rustls, aws_lc, borrowed, pss_keys};
use crate::early::{self, MAX_EARLY_BYTES};
use crate::endpoint::{MAX_SESSIONS, Names};
use crate::pki::Chain;
use crate::{Config, Context, Endpoint, Error, KeyLog, Role, Stack, Ticket};

pub(super) struct RustlsContext {
    side: Side,
    names: Arc<Names>,
    peer: Peer,
    codes: HashMap<String, Code>,
}

enum Side {
    Client(Arc<ClientConfig>, ServerName<'static>),
    Server(Arc<ServerConfig>),
}

impl RustlsContext {
    pub fn new(config: &Config) -> Result<Self, Error> {
        let mut codes = HashMap::new();
        for kex in &config.groups {
            codes.insert(kex.about.name.clone(), Rustls.kem(kex, config.implementation)?.code);
        }
        for sig in config.signatures() {
            codes.insert(sig.about.name.clone(), Rustls.signature(sig, config.implementation)?.code);
        }
        let peer = if config.peer.is_some_and(|chain| chain.lenient) { Peer::Lenient } else { Peer::Generated };
        Ok(Self { side: side(config)?, names: Arc::new(Names::of(config)), peer, codes })
    }
}

impl Context for RustlsContext {
    fn endpoint(&self, ticket: Option<Ticket>) -> Result<Box<dyn Endpoint>, Error> {
        match &self.side {
            Side::Client(config, name) => connect(config, name, ticket, self.names.clone(), self.peer),
            Side::Server(config) => {
                let tls = Connection::new(ServerConnection::new(config.clone())?.into(), self.names.clone(), self.peer);
                Ok(early::boxed(tls, (config.max_early_data_size > 0).then_some(Role::Server)))
            }
        }
    }

    fn quic(&self) -> Result<Quic, Error> {
        Ok(match &self.side {
            Side::Client(config, name) => {
                Quic::of_client(config.clone(), &name.to_str(), self.names.clone(), self.peer)
            }
            Side::Server(config) => Quic::of_server(ServerConfig::clone(config), self.names.clone(), self.peer),
        })
    }

    fn code(&self, algorithm: &AlgorithmInfo) -> Code {
        self.codes.get(&algorithm.name).cloned().unwrap_or_else(aws_lc::code)
    }
}

pub(super) fn connect(
    config: &Arc<ClientConfig>,
    name: &ServerName<'static>,
    ticket: Option<Ticket>,
    names: Arc<Names>,
    peer: Peer,
) -> Result<Box<dyn Endpoint>, Error> {
    let early = (config.enable_early_data && ticket.is_some()).then_some(Role::Client);
    mailbox::offer(ticket);
    Ok(early::boxed(Connection::new(ClientConnection::new(config.clone(), name.clone())?.into(), names, peer), early))
}

/// For QUIC, rustls insists on offering the suite of Initial packets too. It comes last.
pub(super) fn ciphers(wanted: &[Cipher], alpn: &[&str]) -> Vec<Cipher> {
    let is_lacking = alpn.contains(&"h3") && !wanted.contains(&Cipher::Aes128Gcm);
    wanted.iter().copied().chain(is_lacking.then_some(Cipher::Aes128Gcm)).collect()
}

pub(super) fn protocols(alpn: &[&str]) -> Vec<Vec<u8>> {
    alpn.iter().map(|&name| name.into()).collect()
}

fn side(config: &Config) -> Result<Side, Error> {
    let provider = provider(&config.groups, &ciphers(&[config.cipher], &config.alpn), config.implementation)?;
    let verifier = |chain: &Chain| {
        let algorithms = algorithms(&[chain.sig.scheme()], &Vec::from_iter(chain.signatures()), config.implementation)?;
        Ok::<_, Error>(Arc::new(Verifier::new(chain, algorithms)?))
    };
    let key_log =
        config.key_log.clone().map_or(Arc::new(NoKeyLog) as Arc<dyn rustls::KeyLog>, |log| Arc::new(Log(log)));
    let needed = |what| Error::Unsupported(format!("rustls needs {what}"));

    if config.role == Role::Server {
        let builder = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let builder = match config.peer {
            Some(chain) => builder.with_client_cert_verifier(verifier(chain)?),
            None => builder.with_no_client_auth(),
        };
        let identity = identity(config.identity.ok_or_else(|| needed("a chain to present"))?, config.implementation)?;
        let mut server = builder.with_cert_resolver(Arc::new(SingleCertAndKey::from(identity)));
        if config.early_data {
            server.session_storage = ServerSessionMemoryCache::new(MAX_SESSIONS);
            (server.max_early_data_size, server.send_half_rtt_data) = (MAX_EARLY_BYTES, true);
        } else {
            server.ticketer = own::Ticketer::new()?;
            server.session_storage = Arc::new(NoServerSessionStorage {});
        }
        server.alpn_protocols = protocols(&config.alpn);
        server.send_tls13_tickets = 1;
        server.key_log = key_log;
        return Ok(Side::Server(Arc::new(server)));
    }

    let peer = config.peer.ok_or_else(|| needed("a chain to trust"))?;
    let client_auth = Arc::new(ClientAuth::new(config.identity, config.implementation)?);
    let mut client = client(provider, verifier(peer)?, client_auth, config.key_shares)?;
    client.key_log = key_log;
    (client.alpn_protocols, client.enable_early_data) = (protocols(&config.alpn), config.early_data);
    // An address is never sent as the server's name.
    let name = peer.host.clone().unwrap_or_else(|| "127.0.0.1".into());
    Ok(Side::Client(Arc::new(client), name.try_into().map_err(|_| needed("a valid host name"))?))
}

pub(super) fn client(
    provider: Arc<CryptoProvider>,
    verifier: Arc<dyn ServerCertVerifier>,
    client_auth: Arc<dyn ResolvesClientCert>,
    key_shares: usize,
) -> Result<ClientConfig, Error> {
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let builder = builder.dangerous().with_custom_certificate_verifier(verifier);
    let mut client = builder.with_client_cert_resolver(client_auth);
    client.resumption = Resumption::store(Arc::new(TicketSlot));
    client.kx_selector = Box::leak(Box::new(FirstShares(key_shares)));
    Ok(client)
}

/// A share for this many of the first groups. Where one is half of a hybrid before it, rustls sends that half
/// again, and makes no second key.
#[derive(Debug)]
struct FirstShares(usize);

impl KeyShareSelector for FirstShares {
    fn select_key_shares(&self, _: Option<usize>, _: &[&'static dyn SupportedKxGroup]) -> KeyShareSelection {
        let mut selection = KeyShareSelection::default();
        (0..self.0).for_each(|index| selection.insert(index));
        selection
    }
}

pub(super) fn provider(
    groups: &[&Kex],
    ciphers: &[Cipher],
    implementation: Option<&str>,
) -> Result<Arc<CryptoProvider>, Error> {
    let group = |kex: &&Kex| -> Result<&dyn SupportedKxGroup, Error> {
        match own::ALL_KX_GROUPS.iter().find(|group| u16::from(group.name()) == kex.about.code_point) {
            Some(&group) => Ok(group),
            None => Ok(borrowed::group(kex, Rustls.kem(kex, implementation)?.scheme)),
        }
    };
    let suite = |cipher: &Cipher| match cipher {
        Cipher::Aes128Gcm => cipher_suite::TLS13_AES_128_GCM_SHA256,
        Cipher::Aes256Gcm => cipher_suite::TLS13_AES_256_GCM_SHA384,
        Cipher::ChaCha20Poly1305 => cipher_suite::TLS13_CHACHA20_POLY1305_SHA256,
    };
    let kx_groups = groups.iter().map(group).collect::<Result<_, _>>()?;
    Ok(Arc::new(CryptoProvider {
        cipher_suites: ciphers.iter().map(suite).collect(),
        kx_groups,
        ..own::default_provider()
    }))
}

fn is_own(sig: &Sig) -> bool {
    aws_lc::signature(sig).is_some()
}

/// A handshake may be signed with those that are `offered`, and a certificate with rustls's own and any of `sigs`.
pub(super) fn algorithms(
    offered: &[Scheme],
    sigs: &[&Sig],
    implementation: Option<&str>,
) -> Result<WebPkiSupportedAlgorithms, Error> {
    let own = own::default_provider().signature_verification_algorithms;
    let lent: Vec<_> = sigs.iter().copied().filter(|sig| !is_own(sig)).collect();
    let verifier = |sig: &&Sig| borrowed::verifier(sig, Rustls.signature(sig, implementation)?.scheme);
    let mut all = lent.iter().map(verifier).collect::<Result<Vec<_>, _>>()?;
    all.extend(own.all);
    all.extend(pss_keys::VERIFIERS.as_flattened());
    let all = &*all.leak();
    let entry = |offered: &Scheme| {
        let scheme = SignatureScheme::from(offered.code_point);
        let own = own.mapping.iter().find(|(own, _)| *own == scheme).map(|(_, verifiers)| *verifiers);
        let lent = lent.iter().position(|sig| sig.about.code_point == offered.code_point);
        Some((scheme, own.or(pss_keys::verifiers(scheme)).or(lent.map(|index| &all[index..=index]))?))
    };
    Ok(WebPkiSupportedAlgorithms { all, mapping: Vec::from_iter(offered.iter().filter_map(entry)).leak() })
}

pub(super) fn identity(chain: &Chain, implementation: Option<&str>) -> Result<Arc<CertifiedKey>, Error> {
    let key = if !is_own(&chain.sig) {
        // This says why, if no other library can stand in.
        Rustls.signature(&chain.sig, implementation)?;
        borrowed::signing_key(chain, implementation)?
    } else if matches!(chain.sig.key_type, KeyType::RsaPss { .. }) {
        pss_keys::signing_key(chain)?
    } else {
        own::sign::any_supported_type(&PrivatePkcs8KeyDer::from(chain.key.as_slice()).into())?
    };
    let certificates = chain.sent.iter().cloned().map(CertificateDer::from).collect();
    Ok(Arc::new(CertifiedKey::new(certificates, key)))
}

struct Log(KeyLog);

impl rustls::KeyLog for Log {
    fn log(&self, label: &str, client_random: &[u8], secret: &[u8]) {
        self.0.add(label, client_random, secret);
    }
}

impl fmt::Debug for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key log")
    }
}
