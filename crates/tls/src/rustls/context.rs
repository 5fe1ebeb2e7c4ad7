//! Turns settings into rustls's `ClientConfig` or `ServerConfig`.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use pqshake_catalogue::AlgorithmInfo;
use pqshake_crypto::Code;
use rustls::client::danger::ServerCertVerifier;
use rustls::client::{KeyShareSelection, KeyShareSelector, Resumption};
use rustls::crypto::SupportedKxGroup;
use rustls::crypto::aws_lc_rs::Ticketer;
use rustls::pki_types::ServerName;
use rustls::server::{NoServerSessionStorage, ServerSessionMemoryCache};
use rustls::sign::SingleCertAndKey;
use rustls::{ClientConfig, ClientConnection, NoKeyLog, ServerConfig, ServerConnection};

use super::algorithms::{identity, provider, verification_algorithms};
use super::client_auth::ClientCertResolver;
use super::connection::Connection;
use super::errors::Peer;
use super::hook_state::{TicketSlot, offer_ticket};
use super::quic::RustlsQuic;
use super::remote_verifier::RemoteVerifier;
use super::verifier::Verifier;
use super::{aws_lc, primitives};
use crate::early_data::{self, EarlyData, MAX_EARLY_BYTES, MAX_SESSIONS};
use crate::names::Names;
use crate::quic::Quic;
use crate::remote::{ClientAuth, server_name};
use crate::settings::Settings;
use crate::{Context, Endpoint, Error, KeyLog, Role, Ticket, Trust};

/// The [`Context`] of a rustls client or server.
pub(super) struct RustlsContext {
    side: Side,
    names: Arc<Names>,
    peer: Peer,
    /// The code of each algorithm, by its name.
    codes: HashMap<String, Code>,
}

enum Side {
    Client(Arc<ClientConfig>, ServerName<'static>),
    Server(Arc<ServerConfig>),
}

impl RustlsContext {
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        let mut codes = HashMap::new();
        for kex in settings.groups {
            codes.insert(kex.about.name.clone(), primitives::kem(kex, settings.implementation)?.code);
        }
        for sig in settings.signatures() {
            match primitives::signature(sig, settings.implementation) {
                Ok(built) => _ = codes.insert(sig.about.name.clone(), built.code),
                // The client of another process verifies none of its own chain, and if insecure none of the server's.
                Err(_) if settings.remote.is_some() => {}
                Err(error) => return Err(error),
            }
        }
        let peer = match settings.remote {
            Some(_) => Peer::Remote,
            None if settings.is_lenient() => Peer::Lenient,
            None => Peer::Generated,
        };
        let side = match settings.role {
            // An address is never sent as SNI, so it serves a client that checks no name.
            Role::Client => {
                Side::Client(Arc::new(client(settings)?), server_name(settings.name.unwrap_or("127.0.0.1"))?)
            }
            Role::Server => Side::Server(Arc::new(server(settings)?)),
        };
        Ok(Self { side, names: Arc::new(Names::new(settings)), peer, codes })
    }
}

impl Context for RustlsContext {
    fn endpoint(&self, ticket: Option<Ticket>) -> Result<Box<dyn Endpoint>, Error> {
        let (tls, early) = match &self.side {
            Side::Client(config, name) => {
                // rustls itself keeps to the ticket's limit.
                let offer = EarlyData::Offer { max_bytes: MAX_EARLY_BYTES };
                let early = (config.enable_early_data && ticket.is_some()).then_some(offer);
                offer_ticket(ticket);
                (ClientConnection::new(config.clone(), name.clone())?.into(), early)
            }
            Side::Server(config) => {
                let early = (config.max_early_data_size > 0).then_some(EarlyData::Accept);
                (ServerConnection::new(config.clone())?.into(), early)
            }
        };
        Ok(early_data::boxed(Connection::new(tls, self.names.clone(), self.peer), early))
    }

    fn quic(&self) -> Result<Quic, Error> {
        let (names, peer) = (self.names.clone(), self.peer);
        Ok(Arc::new(match &self.side {
            Side::Client(config, name) => RustlsQuic::for_client(config.clone(), &name.to_str(), names, peer),
            Side::Server(config) => RustlsQuic::for_server(ServerConfig::clone(config), names, peer),
        }))
    }

    fn code(&self, algorithm: &AlgorithmInfo) -> Code {
        self.codes.get(&algorithm.name).cloned().unwrap_or_else(aws_lc::code)
    }
}

fn client(settings: &Settings) -> Result<ClientConfig, Error> {
    let (verifier, state): (Arc<dyn ServerCertVerifier>, _) = match (&settings.remote, verifier(settings)?) {
        (Some(server), verifier) => {
            let offered = settings.listed_schemes().iter().map(|scheme| scheme.code_point.into()).collect();
            (Arc::new(RemoteVerifier { server: server.clone(), verifier, offered }), server.client_auth.clone())
        }
        (None, Some(verifier)) => (Arc::new(verifier), Arc::new(ClientAuth::new(settings.identity))),
        (None, None) => return Err(Error::Unsupported("rustls needs a chain to trust".into())),
    };
    let identity = settings.identity.map(|chain| identity(chain, settings.implementation)).transpose()?;
    let builder = ClientConfig::builder_with_provider(provider(settings)?).with_safe_default_protocol_versions()?;
    let builder = builder.dangerous().with_custom_certificate_verifier(verifier);
    let mut client = builder.with_client_cert_resolver(Arc::new(ClientCertResolver { identity, state }));
    client.resumption = Resumption::store(Arc::new(TicketSlot));
    client.kx_selector = Box::leak(Box::new(FirstKeyShares(settings.key_shares)));
    client.alpn_protocols = protocols(settings);
    client.enable_early_data = settings.early_data;
    client.key_log = key_log(settings);
    Ok(client)
}

fn server(settings: &Settings) -> Result<ServerConfig, Error> {
    let builder = ServerConfig::builder_with_provider(provider(settings)?).with_safe_default_protocol_versions()?;
    let builder = match verifier(settings)? {
        Some(verifier) => builder.with_client_cert_verifier(Arc::new(verifier)),
        None => builder.with_no_client_auth(),
    };
    let chain = settings.identity.ok_or_else(|| Error::Unsupported("rustls needs a chain to present".into()))?;
    let resolver = SingleCertAndKey::from(identity(chain, settings.implementation)?);
    let mut server = builder.with_cert_resolver(Arc::new(resolver));
    if settings.early_data {
        server.session_storage = ServerSessionMemoryCache::new(MAX_SESSIONS);
        server.max_early_data_size = MAX_EARLY_BYTES;
        server.send_half_rtt_data = true;
    } else {
        server.ticketer = Ticketer::new()?;
        server.session_storage = Arc::new(NoServerSessionStorage {});
    }
    server.alpn_protocols = protocols(settings);
    server.send_tls13_tickets = 1;
    server.key_log = key_log(settings);
    Ok(server)
}

/// The verifier of the peer's chain, unless nothing is checked.
fn verifier(settings: &Settings) -> Result<Option<Verifier>, Error> {
    let algorithms = || verification_algorithms(&settings.peer_schemes, &settings.peer_sigs, settings.implementation);
    Ok(match settings.trust {
        None | Some(Trust::Insecure) => None,
        Some(Trust::Roots(roots)) => Some(Verifier::with_roots(roots, algorithms()?)),
        Some(Trust::Chain(chain)) => Some(Verifier::new(chain, algorithms()?)?),
    })
}

fn protocols(settings: &Settings) -> Vec<Vec<u8>> {
    settings.alpn.iter().map(|&name| name.into()).collect()
}

fn key_log(settings: &Settings) -> Arc<dyn rustls::KeyLog> {
    match settings.key_log.clone() {
        Some(log) => Arc::new(Log(log)),
        None => Arc::new(NoKeyLog),
    }
}

/// Selects a key share for this many of the first groups. Where one is half of a hybrid before it, rustls sends that
/// half again, and makes no second key.
#[derive(Debug)]
struct FirstKeyShares(usize);

impl KeyShareSelector for FirstKeyShares {
    fn select_key_shares(&self, _: Option<usize>, _: &[&'static dyn SupportedKxGroup]) -> KeyShareSelection {
        let mut selection = KeyShareSelection::default();
        for index in 0..self.0 {
            selection.insert(index);
        }
        selection
    }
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
