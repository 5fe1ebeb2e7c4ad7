//! The channel for QUIC: feeds datagrams to quinn, sends those that it makes, and runs HTTP/3 on its streams.

use std::cell::RefCell;
use std::io::ErrorKind;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

use pqshake_protocol::Validation;
use pqshake_tls::{Ticket, dissect};
use quinn_proto::{DatagramEvent, Endpoint, EndpointEvent};

use super::blocked::{Unvalidated, send_block};
use super::connection::{Answer, QuicConnection, answer};
use super::packet_log::PacketLog;
use super::settings::{PEER, Settings};
use crate::channel::{Channel, Io, Observed, Polled};
use crate::error::Error;
use crate::http::{Pages, Requests, http3};
use crate::meter::{Recording, Write};
use crate::outcome::Outcome;

/// After reading this many datagrams, a connection sends before it reads on.
const MAX_READS_IN_A_ROW: usize = 32;

/// One end of a QUIC connection.
pub(crate) struct Quic {
    settings: Arc<Settings>,
    /// Its own endpoint, or that of the listener which accepted it and delivers its datagrams.
    endpoint: Rc<RefCell<Endpoint>>,
    /// A server has none until its client's first packet.
    connection: Option<QuicConnection>,
    /// The HTTP/3 that has yet to start.
    http: Option<Http3>,
    /// Whether the endpoint is a listener's. HTTP/3 then starts as the handshake completes, and shares a datagram with
    /// its end. Otherwise it starts after the handshake has been timed and checked.
    shares_endpoint: bool,
    validation: Validation,
    log: PacketLog,
    datagram: Vec<u8>,
}

enum Http3 {
    Client(Arc<Requests>),
    Server(Pages),
}

impl Quic {
    /// The client's end. It presents an address token if `presents_token` is set and it has one.
    pub fn client(
        settings: Arc<Settings>,
        ticket: Option<Ticket>,
        presents_token: bool,
        requests: Option<Arc<Requests>>,
    ) -> Result<Self, Error> {
        let mut quic = Self::new(settings.clone(), Rc::new(settings.endpoint().into()), requests.map(Http3::Client));
        let (config, name, has_token) = settings.client(ticket, presents_token);
        let opened = quic.endpoint.borrow_mut().connect(Instant::now(), config, PEER, name);
        quic.connection =
            Some(QuicConnection::new(opened.map_err(|error| pqshake_tls::Error::Protocol(error.to_string()))?));
        quic.validation = if has_token { Validation::Token } else { Validation::None };
        Ok(quic)
    }

    /// The server's end, with an endpoint of its own. Without pages it makes only the handshake.
    pub fn server(settings: Arc<Settings>, pages: Option<Pages>) -> Self {
        let endpoint = Rc::new(settings.endpoint().into());
        Self::new(settings, endpoint, pages.map(Http3::Server))
    }

    /// The server's end of a connection that a listener's endpoint has accepted.
    pub fn accepted(
        settings: Arc<Settings>,
        endpoint: Rc<RefCell<Endpoint>>,
        connection: QuicConnection,
        pages: Pages,
    ) -> Self {
        let quic = Self::new(settings, endpoint, Some(Http3::Server(pages)));
        Self { connection: Some(connection), shares_endpoint: true, ..quic }
    }

    fn new(settings: Arc<Settings>, endpoint: Rc<RefCell<Endpoint>>, http: Option<Http3>) -> Self {
        let (validation, log, datagram) = Default::default();
        Self { settings, endpoint, connection: None, http, shares_endpoint: false, validation, log, datagram }
    }

    /// How many datagrams it may read before it sends.
    ///
    /// quinn widens its window only if that was full when it read an acknowledgement, so a handshake's round trips
    /// would depend on which datagrams happened to be read together. Where round trips are counted, each datagram of
    /// the handshake is therefore answered before the next is read.
    fn max_reads(&self, io: &Io) -> usize {
        let is_counted = io.outcome.meter.recording >= Recording::Writes;
        if is_counted && !self.connection.as_ref().is_some_and(QuicConnection::is_confirmed) {
            1
        } else {
            MAX_READS_IN_A_ROW
        }
    }

    /// Reads datagrams, and returns whether more may be waiting.
    fn receive(&mut self, io: &mut Io) -> Result<bool, Error> {
        for _ in 0..self.max_reads(io) {
            let length = match io.transport.read(io.scratch) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(false),
                read => read?,
            };
            io.outcome.meter.received += length as u64;
            self.log.datagrams_read += 1;
            self.datagram.clear();
            let (endpoint, packet) = (&mut *self.endpoint.borrow_mut(), io.scratch[..length].into());
            let event = endpoint.handle(Instant::now(), PEER, None, None, packet, &mut self.datagram);
            match (event, &mut self.connection) {
                (Some(DatagramEvent::ConnectionEvent(_, event)), Some(connection)) => {
                    connection.inner.borrow_mut().handle_event(event)
                }
                (Some(DatagramEvent::NewConnection(incoming)), Some(_)) => endpoint.ignore(incoming),
                (Some(DatagramEvent::NewConnection(incoming)), None) => {
                    match answer(endpoint, incoming, &self.settings, &mut self.datagram) {
                        Answer::Accepted(connection, how) => {
                            (self.connection, self.validation) = (Some(connection), how)
                        }
                        Answer::Retry => {
                            send(io, &self.datagram)?;
                            io.outcome.datagrams.push(self.log.describe_retry());
                        }
                        Answer::Refused(error) => {
                            let _ = send(io, &self.datagram);
                            return Err(self.settings.crypto.explain(error).into());
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(true)
    }

    fn flush(&mut self, io: &mut Io) -> Result<(), Error> {
        let Some(connection) = &mut self.connection else { return Ok(()) };
        let is_logged = io.outcome.meter.recording >= Recording::Writes;
        while connection.next_datagram(&mut self.datagram) {
            let sent = send(io, &self.datagram);
            // An error of a listener's socket may concern any of its clients, so there it only loses the datagram.
            if !self.shares_endpoint {
                sent?;
            }
            if is_logged {
                io.outcome.datagrams.push(self.log.describe(connection));
            }
        }
        if is_logged {
            let is_validated = self.settings.is_client()
                || self.validation != Validation::None
                || connection.record.lock().has_read_a_handshake_packet;
            let meter = &io.outcome.meter;
            let bytes = Unvalidated { sent_bytes: meter.sent, received_bytes: meter.received };
            self.log.pause(send_block(connection.window_checks, if is_validated { None } else { Some(bytes) }));
        }
        Ok(())
    }

    /// Does all that can be done now. HTTP/3 starts if `may_start_http` is set, or if 0-RTT allows it.
    fn drive(&mut self, io: &mut Io, may_start_http: bool) -> Result<(), Error> {
        loop {
            let has_more = self.receive(io)?;
            let Some(connection) = &mut self.connection else { if has_more { continue } else { return Ok(()) } };
            let handled = connection.handle_events(&mut self.endpoint.borrow_mut());
            let handled = handled.map_err(|error| self.settings.crypto.explain(error));
            if connection.is_established && io.outcome.handshake_at.is_none() {
                io.outcome.handshake_at = Some(Instant::now());
            }
            let may_start = may_start_http || self.shares_endpoint && connection.is_established;
            if let Some(http) = self.http.take_if(|_| may_start || connection.is_early()) {
                connection.tasks = Some(match http {
                    Http3::Client(requests) => http3::client(connection.streams(), requests),
                    Http3::Server(pages) => http3::server(connection.streams(), pages),
                });
            }
            // The last response may come together with the server's close.
            let polled = connection.poll_http();
            io.outcome.responses = connection.tasks.as_ref().map(|tasks| tasks.response_times()).unwrap_or_default();
            // After an error this carries the close.
            let flushed = self.flush(io);
            handled.map_err(Error::from).and(polled)?;
            if flushed.map(|()| !has_more)? {
                return Ok(());
            }
        }
    }

    /// Whether it has received a token for the next connection, or needs none.
    fn has_its_token(&self) -> bool {
        self.settings.validation != Validation::Token
            || self.connection.as_ref().is_some_and(|connection| connection.stats().frame_rx.new_token > 0)
    }
}

/// A full socket loses the datagram, as a full queue would.
fn send(io: &mut Io, datagram: &[u8]) -> Result<(), Error> {
    io.outcome.meter.sent += datagram.len() as u64;
    match io.transport.write(datagram) {
        Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error.into()),
        _ => Ok(()),
    }
}

impl Channel for Quic {
    fn handshake(&mut self, io: &mut Io) -> Polled {
        self.drive(io, false)?;
        let Some(connection) = self.connection.as_ref().filter(|connection| connection.is_established) else {
            return Ok(Poll::Pending);
        };
        let record = connection.record.lock();
        (io.outcome.handshake_sent, io.outcome.handshake_received) =
            (record.sent.len() as u64, dissect::bytes_to_finished(&record.received));
        Ok(Poll::Ready(()))
    }

    /// A server is never done, since what it sent may be lost.
    fn exchange(&mut self, io: &mut Io) -> Polled {
        let has_nothing_to_ask = self.settings.is_client()
            && self.http.is_none()
            && self.connection.as_ref().is_some_and(|connection| connection.tasks.is_none());
        if has_nothing_to_ask {
            return Ok(Poll::Ready(()));
        }
        let driven = self.drive(io, true);
        if io.outcome.responses.last_byte_at.is_some() { Ok(Poll::Ready(())) } else { driven.map(|()| Poll::Pending) }
    }

    fn read_on(&mut self, io: &mut Io) -> Polled {
        self.drive(io, true).map(|()| Poll::Pending)
    }

    fn close(&mut self, io: &mut Io) {
        if let Some(connection) = &mut self.connection {
            connection.close();
        }
        let _ = self.flush(io);
    }

    fn observed(&self, _: &Outcome) -> Observed<'_> {
        let connection = self.connection.as_ref().expect("its handshake is complete");
        let record = connection.record.lock();
        let (negotiated, retried) = self.settings.crypto.negotiated(&record);
        let validation = if record.received_retry { Validation::Retry } else { self.validation };
        Observed { negotiated, retried, validation, offered_a_token: self.validation == Validation::Token }
    }

    fn take_ticket(&mut self) -> Option<Ticket> {
        self.connection.as_ref().filter(|_| self.has_its_token())?.record.lock().take_ticket()
    }

    fn is_confirmed(&self) -> bool {
        self.has_its_token()
            && self.connection.as_ref().is_some_and(|connection| connection.stats().frame_rx.handshake_done > 0)
    }

    fn wakes_at(&self) -> Option<Instant> {
        self.connection.as_ref()?.wakes_at()
    }

    fn finish(&mut self, outcome: &mut Outcome) {
        let Some(connection) = &self.connection else { return };
        let (record, meter) = (connection.record.lock(), &mut outcome.meter);
        meter.flight_bytes = dissect::bytes_to_finished(&record.sent);
        meter.writes = record.writes.iter().map(|&(began, end)| Write { began, end }).collect();
        if meter.recording == Recording::Bytes {
            meter.recorded.clone_from(&record.sent);
        }
        outcome.lost_datagrams = connection.stats().path.lost_packets;
        // Frees its place in the endpoint at once, without the usual wait for stray packets.
        if self.shares_endpoint && !connection.inner.borrow().is_drained() {
            self.endpoint.borrow_mut().handle_event(connection.handle, EndpointEvent::drained());
        }
    }
}
