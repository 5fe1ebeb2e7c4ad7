//! The settings that all connections of one server share.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use pqshake_protocol::{Http, Transport};
use pqshake_tls::Context;

use crate::channel::Channel;
use crate::error::Error;
use crate::expected::Expected;
use crate::http::Pages;
use crate::quic::{self, Quic};
use crate::tls_stream::TlsStream;

/// What all connections of one server share.
#[derive(Clone)]
pub struct Server {
    /// The TLS stack, configured as a server, for connections over TCP.
    pub context: Arc<dyn Context>,
    /// The settings for connections over QUIC.
    pub quic: Option<Arc<quic::Settings>>,
    /// The size of the response for each path.
    pub pages: Pages,
    /// Whether 0-RTT requests are answered before the handshake is complete.
    pub early_data: bool,
    /// What the client will do, if it is pqshake's own in this process. `None` serves any client.
    pub own_client: Option<OwnClient>,
    /// Counts the completed handshakes.
    pub handshakes: Arc<AtomicU64>,
}

/// What a server knows beforehand about a client in the same process.
#[derive(Clone)]
pub struct OwnClient {
    /// What the handshake must negotiate.
    pub expected: Expected,
    /// How many requests follow the handshake. After the last the server sends nothing, not even close_notify.
    pub requests: u32,
}

impl Server {
    /// Whether its connections go on until they are aborted. HTTP/2 and QUIC cannot tell that the client is done.
    pub fn must_be_aborted(&self) -> bool {
        let is_http2 = |client: &OwnClient| client.expected.http == Http::Two && client.requests > 0;
        self.quic.is_some() || self.own_client.as_ref().is_some_and(is_http2)
    }

    pub(crate) fn open_channel(&self, transport: Transport) -> Result<Box<dyn Channel>, Error> {
        let requests = self.own_client.as_ref().map(|client| client.requests);
        Ok(match &self.quic {
            Some(settings) if transport == Transport::Quic => {
                Box::new(Quic::server(settings.clone(), (requests != Some(0)).then(|| self.pages.clone())))
            }
            _ => Box::new(TlsStream::server(self.context.endpoint(None)?, &self.pages, requests, self.early_data)),
        })
    }
}
