//! One wolfSSL connection as an endpoint.

use std::sync::Arc;
use std::task::Poll;

use pqshake_wolf as wolf;

use super::remote;
use crate::early_data::EarlyDataIo;
use crate::error::unless_blocked;
use crate::names::{Names, Seen};
use crate::remote::RemoteServer;
use crate::{Endpoint, Error, Negotiated, Ticket, Transport};

/// Why a wolfSSL server takes no part in 0-RTT.
pub(super) const NO_EARLY_SERVER: &str = "a wolfSSL server accepts 0-RTT only from its session cache, which this build \
                                          keeps at one entry; use wolfSSL as the client alone";

/// What the connections of one context need from its settings.
pub(super) struct Shared {
    pub names: Names,
    pub is_lenient: bool,
    pub remote: Option<Arc<RemoteServer>>,
}

/// A wolfSSL client or server.
pub(super) struct Connection {
    tls: wolf::Connection,
    shared: Arc<Shared>,
}

impl Connection {
    pub fn new(tls: wolf::Connection, shared: Arc<Shared>) -> Self {
        Self { tls, shared }
    }

    fn outcome<T>(&self, result: Result<T, wolf::Error>) -> Result<Poll<T>, Error> {
        if let (Err(error), Some(server)) = (&result, &self.shared.remote)
            && let Some(explained) = remote::explain(server, &self.tls, error)
        {
            return Err(explained);
        }
        Err(match result {
            Ok(value) => return Ok(Poll::Ready(value)),
            Err(wolf::Error::Io(error)) => return Ok(unless_blocked(Err(error))?),
            Err(wolf::Error::Closed) => Error::closed(),
            Err(wolf::Error::Limit(limit)) => Error::Limit(limit),
            Err(error @ wolf::Error::Chain(_)) if self.shared.is_lenient => Error::users_chain(error),
            Err(error @ (wolf::Error::Chain(_) | wolf::Error::BadSignature(_))) => {
                Error::Certificate(error.to_string())
            }
            Err(error @ wolf::Error::Other(_)) => Error::Protocol(error.to_string()),
        })
    }
}

impl Endpoint for Connection {
    fn handshake(&mut self, mut transport: &mut dyn Transport) -> Result<Poll<()>, Error> {
        let result = self.tls.handshake(&mut transport);
        if let Some(server) = &self.shared.remote {
            remote::report(server, &self.tls, result.is_ok());
        }
        self.outcome(result)
    }

    fn read(&mut self, mut transport: &mut dyn Transport, buffer: &mut [u8]) -> Result<Poll<usize>, Error> {
        let result = self.tls.read(&mut transport, buffer);
        self.outcome(result)
    }

    fn write(&mut self, mut transport: &mut dyn Transport, bytes: &[u8]) -> Result<Poll<usize>, Error> {
        let result = self.tls.write(&mut transport, bytes);
        self.outcome(result)
    }

    fn close(&mut self, mut transport: &mut dyn Transport) {
        let _ = self.tls.shut_down(&mut transport);
    }

    fn negotiated(&self) -> Negotiated<'_> {
        let [group, cipher, peer_scheme] = self.tls.code_points();
        let seen =
            Seen { scheme: peer_scheme.map(|reported| remote::peer_scheme(&self.tls, reported)), ..Seen::default() };
        let named = self.shared.names.negotiated(group, cipher, seen, self.tls.resumed());
        Negotiated { alpn: self.shared.names.protocol(self.tls.alpn()), early: self.tls.accepted_early_data(), ..named }
    }

    fn take_ticket(&mut self) -> Option<Ticket> {
        Some(Ticket(Box::new(self.tls.take_session()?)))
    }
}

impl EarlyDataIo for Connection {
    fn write_early(&mut self, mut transport: &mut dyn Transport, bytes: &[u8]) -> Result<Poll<usize>, Error> {
        let result = self.tls.write_early(&mut transport, bytes);
        self.outcome(result)
    }

    fn read_early(&mut self, _: &mut dyn Transport, _: &mut [u8]) -> Result<Poll<usize>, Error> {
        Err(Error::Unsupported(NO_EARLY_SERVER.into()))
    }
}
