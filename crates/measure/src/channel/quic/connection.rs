//! One of quinn's connections, with the tasks of its HTTP/3.

use std::cell::RefCell;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Instant;

use pqshake_results::Validation;
use pqshake_tls::quic::SharedRecord;
use quinn_proto::{
    ConnectionError, ConnectionEvent, ConnectionHandle, ConnectionStats, Endpoint, EndpointEvent, Event, Incoming,
};

use super::Settings;
use super::congestion::{WindowChecks, past_the_window};
use super::passes::Passes;
use crate::web::http3::Streams;
use crate::web::{Tasks, Trouble};

pub(crate) struct Connection {
    pub handle: ConnectionHandle,
    inner: Rc<RefCell<quinn_proto::Connection>>,
    pub record: SharedRecord,
    pub tasks: Option<Tasks>,
    pub is_established: bool,
    /// Those of the last call to [`Self::next_datagram`].
    pub(super) window_checks: WindowChecks,
    passes: Passes,
}

/// The last two leave a datagram for the client, which may be empty.
pub(crate) enum Admission {
    Accepted(Connection, Validation),
    SentBack,
    Refused(ConnectionError),
}

pub(crate) fn admit(
    endpoint: &mut Endpoint,
    incoming: Incoming,
    settings: &Settings,
    reply: &mut Vec<u8>,
) -> Admission {
    let validation = match (incoming.remote_address_validated(), incoming.may_retry()) {
        (false, _) => Validation::None,
        (true, true) => Validation::Token,
        (true, false) => Validation::Retry,
    };
    if settings.validation == Validation::Retry && validation == Validation::None {
        let _in_the_reply = endpoint.retry(incoming, reply).expect("it has no token of a Retry");
        return Admission::SentBack;
    }
    match endpoint.accept(incoming, Instant::now(), reply, None) {
        Ok(opened) => Admission::Accepted(Connection::new(opened), validation),
        Err(refusal) => Admission::Refused(refusal.cause),
    }
}

impl Connection {
    pub(super) fn new((handle, inner): (ConnectionHandle, quinn_proto::Connection)) -> Self {
        Self {
            handle,
            record: SharedRecord::of(&inner),
            inner: Rc::new(RefCell::new(inner)),
            tasks: None,
            is_established: false,
            window_checks: WindowChecks::NONE,
            passes: Passes::default(),
        }
    }

    pub fn streams(&self) -> Streams {
        Streams(self.inner.clone())
    }

    pub fn take(&mut self, event: ConnectionEvent) {
        self.inner.borrow_mut().handle_event(event);
    }

    /// Runs its timers and empties its queues. The error is why it has ended.
    pub fn keep_up(&mut self, endpoint: &mut Endpoint) -> Result<(), ConnectionError> {
        let mut inner = self.inner.borrow_mut();
        inner.handle_timeout(Instant::now());
        while let Some(event) = inner.poll_endpoint_events() {
            endpoint.handle_event(self.handle, event).into_iter().for_each(|answer| inner.handle_event(answer));
        }
        while let Some(event) = inner.poll() {
            match event {
                Event::Connected => {
                    self.is_established = true;
                    self.passes.grant_for_finished(&inner);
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
        self.passes.is_over
    }

    pub fn talk(&mut self) -> Result<(), Trouble> {
        self.tasks.as_mut().map_or(Ok(()), Tasks::poll)
    }

    /// Puts it into `datagram`, and says where it goes.
    pub fn next_datagram(&mut self, datagram: &mut Vec<u8>) -> Option<SocketAddr> {
        datagram.clear();
        let inner = &mut *self.inner.borrow_mut();
        let may_pass = self.passes.has_one(inner, &self.record);
        let mut next = || inner.poll_transmit(Instant::now(), 1, datagram);
        let (made, checks) = WindowChecks::during(|| if may_pass { past_the_window(next) } else { next() });
        self.window_checks = checks;
        let made = made?;
        self.passes.spend(datagram);
        Some(made.destination)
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

    /// Frees its place at once, without the wait for stray packets.
    pub fn leave(self, endpoint: &mut Endpoint) {
        if !self.inner.borrow().is_drained() {
            endpoint.handle_event(self.handle, EndpointEvent::drained());
        }
    }
}
