//! One rustls connection as an endpoint.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::Arc;
use std::task::Poll;

use rustls::client::Tls13ClientSessionValue;
use rustls::{CertificateError, HandshakeKind, InvalidMessage, SignatureScheme};

use super::causes;
use super::mailbox::{PEER_SCHEME, TICKET};
use crate::early::EarlyCalls;
use crate::endpoint::{Names, unless_blocked};
use crate::{Endpoint, Error, Negotiated, Ticket, Transport};

const LIMIT: &str = "rustls buffers at most 65,535 B of handshake";

/// Whose chain is at the other end, which decides what an error means.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Peer {
    Generated,
    /// The user's own.
    Lenient,
    Visited,
}

impl Peer {
    pub fn explain(self, error: rustls::Error) -> Error {
        use InvalidMessage::{CertificatePayloadTooLarge, HandshakePayloadTooLarge};

        match error {
            rustls::Error::InvalidMessage(HandshakePayloadTooLarge | CertificatePayloadTooLarge) => {
                Error::Limit(LIMIT.into())
            }
            // rustls passes this error of webpki's on without a name of its own.
            rustls::Error::InvalidCertificate(reason) if reason.to_string().contains("MaximumPathDepthExceeded") => {
                Error::Limit("rustls follows at most 6 intermediates".into())
            }
            other if self == Self::Visited => causes::of_visit(other),
            rustls::Error::InvalidCertificate(reason)
                if self == Self::Lenient && reason != CertificateError::BadSignature =>
            {
                Error::own_chain(reason)
            }
            rustls::Error::InvalidCertificate(reason) => Error::Certificate(reason.to_string()),
            other => other.into(),
        }
    }
}

pub(super) struct Connection {
    tls: rustls::Connection,
    names: Arc<Names>,
    peer: Peer,
    peer_scheme: Option<SignatureScheme>,
    ticket: Option<Box<Tls13ClientSessionValue>>,
    /// Bytes that rustls has taken from `write`, but not yet handed to the transport.
    unsent: Option<usize>,
    /// As a server.
    accepted_early: bool,
}

impl Connection {
    pub fn new(tls: rustls::Connection, names: Arc<Names>, peer: Peer) -> Self {
        Self { tls, names, peer, peer_scheme: None, ticket: None, unsent: None, accepted_early: false }
    }

    fn send(&mut self, mut transport: &mut dyn Transport) -> Result<Poll<()>, Error> {
        while self.tls.wants_write() {
            if unless_blocked(self.tls.write_tls(&mut transport))?.is_pending() {
                return Ok(Poll::Pending);
            }
        }
        Ok(Poll::Ready(()))
    }

    fn write_with(
        &mut self,
        transport: &mut dyn Transport,
        write: impl FnOnce(&mut rustls::Connection) -> io::Result<usize>,
    ) -> Result<Poll<usize>, Error> {
        let taken = self.unsent.take().map_or_else(|| write(&mut self.tls), Ok)?;
        let sent = self.send(transport)?;
        self.unsent = sent.is_pending().then_some(taken);
        Ok(sent.map(|()| taken))
    }

    fn receive(&mut self, mut transport: &mut dyn Transport) -> Result<Poll<()>, Error> {
        match unless_blocked(self.tls.read_tls(&mut transport)) {
            Ok(Poll::Pending) => return Ok(Poll::Pending),
            Ok(Poll::Ready(0)) => return Err(Error::closed()),
            Ok(Poll::Ready(_)) => {}
            // This is rustls's own buffer; no transport fails so.
            Err(error) if error.kind() == ErrorKind::InvalidData => return Err(Error::Limit(LIMIT.into())),
            Err(error) => return Err(error.into()),
        }
        let processed = self.tls.process_new_packets();
        self.peer_scheme = PEER_SCHEME.take().or(self.peer_scheme);
        self.ticket = TICKET.take().map(Box::new).or(self.ticket.take());
        processed.map(|_| Poll::Ready(())).map_err(|error| {
            // The alert is a courtesy, and the error stands whether or not it gets through.
            let _ = self.send(transport);
            self.peer.explain(error)
        })
    }
}

impl Endpoint for Connection {
    fn handshake(&mut self, transport: &mut dyn Transport) -> Result<Poll<()>, Error> {
        while self.send(transport)?.is_ready() {
            if !self.tls.is_handshaking() {
                return Ok(Poll::Ready(()));
            }
            if self.receive(transport)?.is_pending() {
                break;
            }
        }
        Ok(Poll::Pending)
    }

    fn read(&mut self, transport: &mut dyn Transport, buffer: &mut [u8]) -> Result<Poll<usize>, Error> {
        loop {
            match unless_blocked(self.tls.reader().read(buffer))? {
                Poll::Ready(0) => return Err(Error::closed()),
                Poll::Pending if self.receive(transport)?.is_ready() => {}
                read => return Ok(read),
            }
        }
    }

    fn write(&mut self, transport: &mut dyn Transport, bytes: &[u8]) -> Result<Poll<usize>, Error> {
        self.write_with(transport, |tls| tls.writer().write(bytes))
    }

    fn close(&mut self, transport: &mut dyn Transport) {
        self.tls.send_close_notify();
        let _ = self.send(transport);
    }

    fn negotiated(&self) -> Negotiated<'_> {
        let named = self.names.negotiated(
            self.tls.negotiated_key_exchange_group().map(|group| group.name().into()),
            self.tls.negotiated_cipher_suite().map(|suite| suite.suite().into()),
            self.peer_scheme.map(u16::from),
            self.tls.handshake_kind() == Some(HandshakeKind::Resumed),
        );
        let early = match &self.tls {
            rustls::Connection::Client(client) => client.is_early_data_accepted(),
            rustls::Connection::Server(_) => self.accepted_early,
        };
        Negotiated { alpn: self.names.protocol(self.tls.alpn_protocol()), early, ..named }
    }

    fn take_ticket(&mut self) -> Option<Ticket> {
        Some(Ticket(self.ticket.take()?))
    }
}

impl EarlyCalls for Connection {
    fn write_early(&mut self, transport: &mut dyn Transport, bytes: &[u8]) -> Result<Poll<usize>, Error> {
        self.write_with(transport, |tls| match tls {
            rustls::Connection::Client(client) => client.early_data().map_or(Ok(0), |mut early| early.write(bytes)),
            server => server.writer().write(bytes),
        })
    }

    fn read_early(&mut self, transport: &mut dyn Transport, buffer: &mut [u8]) -> Result<Poll<usize>, Error> {
        while self.send(transport)?.is_ready() {
            if let rustls::Connection::Server(server) = &mut self.tls
                && let Some(mut early) = server.early_data()
            {
                self.accepted_early = true;
                if let length @ 1.. = early.read(buffer)? {
                    return Ok(Poll::Ready(length));
                }
            }
            if !self.tls.is_handshaking() {
                return Ok(Poll::Ready(0));
            }
            if self.receive(transport)?.is_pending() {
                break;
            }
        }
        Ok(Poll::Pending)
    }
}
