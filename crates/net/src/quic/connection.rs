//! One of quinn's connections, with the tasks of its HTTP/3.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Instant;

use pqshake_protocol::Validation;
use pqshake_tls::quic::SharedHandshakeLog;
use quinn_proto::{ConnectionError, ConnectionHandle, ConnectionStats, Endpoint, Event, Incoming};

use super::congestion::{WindowChecks, exempt_from_window};
use super::exemptions::WindowExemptions;
use super::settings::Settings;
use crate::error::Error;
use crate::http::{Streams, Tasks};

/// A QUIC connection. Its endpoint is kept apart, since a server's may be shared.
pub(crate) struct QuicConnection {
    pub handle: ConnectionHandle,
    pub inner: Rc<RefCell<quinn_proto::Connection>>,
    /// What TLS has done inside it.
    pub record: SharedHandshakeLog,
    /// Its HTTP/3, once that has begun.
    pub tasks: Option<Tasks>,
    pub is_established: bool,
    /// How quinn read the congestion window in the last call to [`Self::next_datagram`].
    pub(super) window_checks: WindowChecks,
    exemptions: WindowExemptions,
}

/// A server's answer to a client's first packet.
pub(crate) enum Answer {
    /// With how the client's address was validated.
    Accepted(QuicConnection, Validation),
    Retry,
    Refused(ConnectionError),
}

/// Accepts a new client, or writes a Retry or a refusal into `reply`, which the caller sends.
pub(crate) fn answer(endpoint: &mut Endpoint, incoming: Incoming, settings: &Settings, reply: &mut Vec<u8>) -> Answer {
    let validation = match (incoming.remote_address_validated(), incoming.may_retry()) {
        (false, _) => Validation::None,
        (true, true) => Validation::Token,
        (true, false) => Validation::Retry,
    };
    if settings.validation == Validation::Retry && validation == Validation::None {
        let _in_the_reply = endpoint.retry(incoming, reply).expect("it has no token of a Retry");
        return Answer::Retry;
    }
    match endpoint.accept(incoming, Instant::now(), reply, None) {
        Ok(opened) => Answer::Accepted(QuicConnection::new(opened), validation),
        Err(refusal) => Answer::Refused(refusal.cause),
    }
}

impl QuicConnection {
    pub(super) fn new((handle, inner): (ConnectionHandle, quinn_proto::Connection)) -> Self {
        Self {
            handle,
            record: SharedHandshakeLog::of(&inner),
            inner: Rc::new(RefCell::new(inner)),
            tasks: None,
            is_established: false,
            window_checks: WindowChecks::NONE,
            exemptions: WindowExemptions::default(),
        }
    }

    pub fn streams(&self) -> Streams {
        Streams(self.inner.clone())
    }

    /// Runs its timers and handles its events. The error is why the connection has ended.
    pub fn handle_events(&mut self, endpoint: &mut Endpoint) -> Result<(), ConnectionError> {
        let mut inner = self.inner.borrow_mut();
        inner.handle_timeout(Instant::now());
        while let Some(event) = inner.poll_endpoint_events() {
            if let Some(answer) = endpoint.handle_event(self.handle, event) {
                inner.handle_event(answer);
            }
        }
        while let Some(event) = inner.poll() {
            match event {
                Event::Connected => {
                    self.is_established = true;
                    self.exemptions.grant_for_finished(&inner);
                }
                Event::ConnectionLost { reason } => return Err(reason),
                _ => {}
            }
        }
        if inner.is_closed() { Err(ConnectionError::LocallyClosed) } else { Ok(()) }
    }

    /// Whether it has the keys for 0-RTT.
    pub fn is_early(&self) -> bool {
        self.inner.borrow().has_0rtt()
    }

    /// Whether it knows that both sides have completed the handshake.
    pub fn is_confirmed(&self) -> bool {
        self.exemptions.is_confirmed
    }

    /// Advances HTTP/3.
    pub fn poll_http(&mut self) -> Result<(), Error> {
        self.tasks.as_mut().map_or(Ok(()), Tasks::poll)
    }

    /// Makes the next datagram, and returns whether there was one to send.
    pub fn next_datagram(&mut self, datagram: &mut Vec<u8>) -> bool {
        datagram.clear();
        let inner = &mut *self.inner.borrow_mut();
        let is_exempt = self.exemptions.covers_next(inner, &self.record);
        let mut next = || inner.poll_transmit(Instant::now(), 1, datagram);
        let (made, checks) = WindowChecks::during(|| if is_exempt { exempt_from_window(next) } else { next() });
        self.window_checks = checks;
        if made.is_some() {
            self.exemptions.spend(datagram);
        }
        made.is_some()
    }

    pub fn wakes_at(&self) -> Option<Instant> {
        self.inner.borrow_mut().poll_timeout()
    }

    pub fn stats(&self) -> ConnectionStats {
        self.inner.borrow().stats()
    }

    pub fn close(&mut self) {
        h3::quic::OpenStreams::close(&mut self.streams(), h3::error::Code::H3_NO_ERROR, b"");
    }
}
