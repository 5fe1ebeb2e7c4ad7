//! The settings that all connections of one client share.

use std::sync::Arc;

use pqshake_protocol::{Http, Transport, Validation};
use pqshake_tls::{Context, Ticket};

use crate::channel::Channel;
use crate::error::Error;
use crate::expected::Expected;
use crate::http::Requests;
use crate::quic::{self, Quic};
use crate::tickets::TicketCache;
use crate::tls_stream::TlsStream;

/// What all connections of one client share. Copies share their tickets and tokens too.
#[derive(Clone)]
pub struct Client {
    /// The TLS stack, configured as a client.
    pub context: Arc<dyn Context>,
    /// The settings for QUIC; `None` connects over TCP.
    pub quic: Option<Arc<quic::Settings>>,
    /// The HTTP version of the requests.
    pub http: Http,
    /// The requests of each connection; `None` makes only the handshake.
    pub requests: Option<Arc<Requests>>,
    /// Whether a connection that resumes sends its first request as 0-RTT data.
    pub early_data: bool,
    /// What the handshake must negotiate. `None` accepts anything, and records it in the outcome.
    pub expected: Option<Expected>,
    /// The session tickets that earlier connections have received.
    pub tickets: Arc<TicketCache>,
    /// Whether connections present no ticket and no address token, and only collect them.
    pub is_first_connection: bool,
    /// Whether the server is another process. That may never send a ticket, and must be told when the client leaves.
    pub is_remote: bool,
}

impl Client {
    /// Whether it connects over TCP or QUIC.
    pub fn transport(&self) -> Transport {
        if self.quic.is_some() { Transport::Quic } else { Transport::Tcp }
    }

    /// Whether it has fewer session tickets or address tokens than `count` connections need.
    pub fn lacks_credentials_for(&self, count: usize) -> bool {
        self.tickets.has_fewer_than(count) || self.quic.as_ref().is_some_and(|quic| quic.has_fewer_tokens_than(count))
    }

    pub(crate) fn needs_tokens(&self) -> bool {
        self.quic.as_ref().is_some_and(|quic| quic.validation == Validation::Token)
    }

    pub(crate) fn open_channel(&self, ticket: Option<Ticket>) -> Result<Box<dyn Channel>, Error> {
        let requests = self.requests.clone();
        if let Some(settings) = &self.quic {
            return Ok(Box::new(Quic::client(settings.clone(), ticket, !self.is_first_connection, requests)?));
        }
        let is_early = self.early_data && ticket.is_some();
        Ok(Box::new(TlsStream::client(self.context.endpoint(ticket)?, self.http, requests, is_early)))
    }
}
