//! All that the QUIC connections of one side share. Whatever is not set here is quinn's default.
//!
//! A change of a default belongs in [`changed_defaults`] too, which results state.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pqshake_protocol::{QuicSpec, Side, Validation};
use pqshake_tls::quic::SharedHandshakeLog;
use pqshake_tls::{Context, Error, Ticket};
use quinn_proto::{ClientConfig, Endpoint, EndpointConfig, ServerConfig, TransportConfig};

use super::congestion::controller;
use super::tokens::{ConnectionTokens, LIFETIME, TokenCache, used_tokens};
use crate::http::{CONNECTION_WINDOW_BYTES, STREAM_WINDOW_BYTES};

/// The peer's address as quinn is told it; the transport knows the real one. With one address for all connections, a
/// token that was issued in memory is valid on any path.
pub const PEER: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 443));

/// The size of the IPv4 and UDP headers of a datagram.
pub const HEADER_BYTES: u64 = 28;

/// The sentence in which results state how pqshake's QUIC differs from quinn's defaults.
pub fn changed_defaults() -> String {
    let (stream, connection) = (STREAM_WINDOW_BYTES >> 20, CONNECTION_WINDOW_BYTES >> 20);
    format!(
        "pqshake's QUIC is quinn with changed defaults: version 1 only; no MTU discovery, segmentation offload, ECN, \
         DATAGRAM extension or reserved (GREASE) fields; flow control of {stream} MiB for a stream and \
         {connection} MiB for a connection and its send buffer; one address token for each connection; and handshake \
         packets may pass a full congestion window after a loss or after 0-RTT"
    )
}

/// quinn's settings for each connection.
pub fn transport_config(spec: &QuicSpec) -> Result<TransportConfig, Error> {
    let mut transport = TransportConfig::default();
    transport
        .congestion_controller_factory(controller(spec)?)
        .initial_rtt(Duration::from_millis(spec.initial_rtt_ms))
        .stream_receive_window(STREAM_WINDOW_BYTES.into())
        .receive_window(CONNECTION_WINDOW_BYTES.into())
        .send_window(CONNECTION_WINDOW_BYTES.into())
        .mtu_discovery_config(None)
        .datagram_receive_buffer_size(None);
    Ok(transport)
}

/// quinn's settings for each endpoint.
pub fn endpoint_config() -> EndpointConfig {
    let mut endpoint = EndpointConfig::default();
    endpoint.supported_versions(vec![1]);
    endpoint
}

/// What all QUIC connections of one client or server share.
pub struct Settings {
    pub(crate) crypto: pqshake_tls::quic::Quic,
    pub(crate) validation: Validation,
    /// The tokens that a client has received. It keeps none unless it is to use them.
    tokens: Arc<TokenCache>,
    endpoint: Arc<EndpointConfig>,
    role: Role,
}

enum Role {
    Client(ClientConfig),
    Server(Arc<ServerConfig>),
}

impl Settings {
    /// Fails if the stack of `context` has no QUIC, or if quinn cannot do what `spec` says.
    pub fn new(context: &dyn Context, side: Side, spec: &QuicSpec, validation: Validation) -> Result<Arc<Self>, Error> {
        let (crypto, transport, endpoint) = (context.quic()?, transport_config(spec)?, endpoint_config());
        let role = match side {
            Side::Client => {
                let mut client = ClientConfig::new(crypto.client(None).0);
                client.transport_config(Arc::new(transport));
                Role::Client(client)
            }
            Side::Server => {
                let mut server = ServerConfig::with_crypto(crypto.server());
                server.transport_config(Arc::new(transport)).validation_token.sent(1);
                server.validation_token.lifetime(LIFETIME).log(used_tokens());
                Role::Server(Arc::new(server))
            }
        };
        Ok(Arc::new(Self { crypto, validation, tokens: Arc::default(), endpoint: Arc::new(endpoint), role }))
    }

    pub(crate) fn is_client(&self) -> bool {
        matches!(self.role, Role::Client(_))
    }

    pub(crate) fn has_fewer_tokens_than(&self, count: usize) -> bool {
        self.validation == Validation::Token && self.tokens.count() < count
    }

    pub(crate) fn endpoint(&self) -> Endpoint {
        let server = if let Role::Server(config) = &self.role { Some(config.clone()) } else { None };
        Endpoint::new(self.endpoint.clone(), server, false, None)
    }

    /// What a new connection of a client writes first, which is its ClientHello.
    pub(crate) fn first_messages(&self) -> Result<Vec<u8>, Error> {
        let (config, name, _) = self.client(None, false);
        let opened = self.endpoint().connect(Instant::now(), config, PEER, name);
        let (_, connection) = opened.map_err(|error| Error::Protocol(error.to_string()))?;
        Ok(SharedHandshakeLog::of(&connection).lock().sent.clone())
    }

    /// The configuration of this thread's next connection, the server's name, and whether the connection has a token.
    pub(super) fn client(&self, ticket: Option<Ticket>, presents_token: bool) -> (ClientConfig, &str, bool) {
        let Role::Client(config) = &self.role else { unreachable!("it was set up as a server") };
        let tokens =
            ConnectionTokens::new((self.validation == Validation::Token).then(|| self.tokens.clone()), presents_token);
        let (mut config, has_token) = (config.clone(), tokens.has_token());
        config.token_store(Arc::new(tokens));
        (config, self.crypto.client(ticket).1, has_token)
    }
}
