//! All that the QUIC connections of one side share. Whatever is not set here is quinn's default.
//!
//! A change of a default belongs in [`departures`] too, which results state.

use std::sync::Arc;
use std::time::Duration;

use pqshake_results::{Cell, QuicSpec, Side, Validation};
use pqshake_tls::{Context, Error, Ticket};
use quinn_proto::{ClientConfig, Endpoint, EndpointConfig, ServerConfig, TransportConfig};

use super::congestion::controller;
use super::tokens::{LIFETIME, Purse, Tokens, used_tokens};
use crate::web::{CONNECTION_WINDOW_BYTES, STREAM_WINDOW_BYTES};

/// IPv4's header and UDP's.
pub(crate) const HEADER_BYTES: u64 = 28;

/// What a result of this cell says about how its QUIC differs from quinn's as it comes. `None` for a cell on TCP.
pub(crate) fn departures(cell: &Cell) -> Option<String> {
    cell.quic()?;
    let (stream, connection) = (STREAM_WINDOW_BYTES >> 20, CONNECTION_WINDOW_BYTES >> 20);
    Some(format!(
        "pqshake's QUIC is quinn with changed defaults: version 1 only; no MTU discovery, segmentation offload, ECN, \
         DATAGRAM extension or reserved (GREASE) fields; flow control of {stream} MiB for a stream and \
         {connection} MiB for a connection and its send buffer; one address token for each connection; and handshake \
         packets may pass a full congestion window after a loss or after 0-RTT"
    ))
}

pub(crate) fn transport_config(spec: &QuicSpec) -> Result<TransportConfig, Error> {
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

pub(crate) fn endpoint_config() -> EndpointConfig {
    let mut endpoint = EndpointConfig::default();
    endpoint.supported_versions(vec![1]);
    endpoint
}

pub(crate) struct Settings {
    pub crypto: pqshake_tls::quic::Quic,
    pub validation: Validation,
    /// Those that a client has earned. It keeps none unless it is to use them.
    pub tokens: Arc<Tokens>,
    endpoint: Arc<EndpointConfig>,
    role: Role,
}

enum Role {
    Client(ClientConfig),
    Server(Arc<ServerConfig>),
}

impl Settings {
    /// `None` for a cell on TCP.
    pub fn of_cell(context: &dyn Context, side: Side, cell: &Cell) -> Result<Option<Arc<Self>>, Error> {
        let Some(spec) = cell.quic() else { return Ok(None) };
        let least = spec.datagram_bytes + HEADER_BYTES;
        if cell.network.path().is_some_and(|path| u64::from(path.mtu_bytes) < least) {
            return Err(Error::Unsupported(format!("QUIC needs an MTU of at least {least}")));
        }
        Self::new(context, side, &spec, cell.validation).map(Some)
    }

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

    pub fn is_client(&self) -> bool {
        matches!(self.role, Role::Client(_))
    }

    pub fn has_fewer_tokens_than(&self, count: usize) -> bool {
        self.validation == Validation::Token && self.tokens.count() < count
    }

    pub fn endpoint(&self) -> Endpoint {
        let server = if let Role::Server(config) = &self.role { Some(config.clone()) } else { None };
        Endpoint::new(self.endpoint.clone(), server, false, None)
    }

    /// For this thread's next connection, with the server's name and whether it holds a token.
    pub(super) fn client(&self, ticket: Option<Ticket>, returns: bool) -> (ClientConfig, &str, bool) {
        let Role::Client(config) = &self.role else { unreachable!("it was set up as a server") };
        let purse = Purse::new((self.validation == Validation::Token).then(|| self.tokens.clone()), returns);
        let (mut config, has_token) = (config.clone(), purse.has_token());
        config.token_store(Arc::new(purse));
        (config, self.crypto.client(ticket).1, has_token)
    }
}
