//! QUIC, by quinn's state machine, with HTTP/3.

mod congestion;
mod connection;
mod holds;
mod ledger;
mod passes;
mod settings;
mod tokens;
mod udp;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

use pqshake_results::Validation;
use pqshake_tls::{Error, Ticket, dissect};
use quinn_proto::{DatagramEvent, Endpoint};

pub(crate) use congestion::WindowChecks;
pub(crate) use connection::{Admission, Connection, admit};
pub(crate) use holds::{Unvalidated, hold};
pub(crate) use ledger::Datagram;
pub(crate) use settings::{HEADER_BYTES, Settings, departures, endpoint_config, transport_config};
pub(crate) use udp::{Udp, socket};

use super::{Channel, Progress, Seen, Turn};
use crate::connection::{Keep, Outcome};
use crate::web::{Pages, Requests, Trouble, http3};
use ledger::Ledger;

/// The transport knows the real peer. With one address for all, a token from memory holds on any path.
pub(crate) const PEER: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 443));

/// After so many datagrams it answers, before it reads on.
const RUN_DATAGRAMS: usize = 32;

/// One connection, with a transport to itself.
pub(crate) struct Quic {
    settings: Arc<Settings>,
    endpoint: Endpoint,
    /// A server has none until its client's first packet.
    connection: Option<Connection>,
    /// Until it begins.
    web: Option<Web>,
    validation: Validation,
    ledger: Ledger,
    datagram: Vec<u8>,
}

enum Web {
    Ask(Requests),
    Answer(Pages),
}

impl Quic {
    /// It spends a token if it `returns` and there is one.
    pub fn client(
        settings: Arc<Settings>,
        ticket: Option<Ticket>,
        returns: bool,
        requests: Option<Requests>,
    ) -> Result<Self, Error> {
        let mut quic = Self::new(settings.clone(), requests.map(Web::Ask));
        let (config, name, has_token) = settings.client(ticket, returns);
        let opened = quic.endpoint.connect(Instant::now(), config, PEER, name);
        quic.connection = Some(Connection::new(opened.map_err(|error| Error::Protocol(error.to_string()))?));
        quic.validation = if has_token { Validation::Token } else { Validation::None };
        Ok(quic)
    }

    pub fn server(settings: Arc<Settings>, pages: Option<Pages>) -> Self {
        Self::new(settings, pages.map(Web::Answer))
    }

    fn new(settings: Arc<Settings>, web: Option<Web>) -> Self {
        let (endpoint, ledger, datagram) = (settings.endpoint(), Ledger::default(), Vec::new());
        Self { settings, endpoint, connection: None, web, validation: Validation::None, ledger, datagram }
    }

    /// How many datagrams it may read before it answers.
    ///
    /// quinn widens its window only if that was full when it read an acknowledgement, so a handshake's round trips
    /// would depend on which datagrams happened to be read together. Where round trips are counted, each datagram of
    /// the handshake is therefore answered before the next is read.
    fn run_length(&self, turn: &Turn) -> usize {
        let is_counted = turn.outcome.meter.keep >= Keep::Writes;
        if is_counted && !self.connection.as_ref().is_some_and(Connection::is_confirmed) { 1 } else { RUN_DATAGRAMS }
    }

    /// Whether more may be waiting.
    fn receive(&mut self, turn: &mut Turn) -> Result<bool, Error> {
        for _ in 0..self.run_length(turn) {
            let length = match turn.transport.read(turn.scratch) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(false),
                read => read?,
            };
            turn.outcome.meter.received += length as u64;
            self.ledger.datagrams_read += 1;
            self.datagram.clear();
            let event = self.endpoint.handle(
                Instant::now(),
                PEER,
                None,
                None,
                turn.scratch[..length].into(),
                &mut self.datagram,
            );
            match (event, &mut self.connection) {
                (Some(DatagramEvent::ConnectionEvent(_, event)), Some(connection)) => connection.take(event),
                (Some(DatagramEvent::NewConnection(incoming)), Some(_)) => self.endpoint.ignore(incoming),
                (Some(DatagramEvent::NewConnection(incoming)), None) => {
                    match admit(&mut self.endpoint, incoming, &self.settings, &mut self.datagram) {
                        Admission::Accepted(connection, how) => {
                            (self.connection, self.validation) = (Some(connection), how)
                        }
                        Admission::SentBack => {
                            send(turn, &self.datagram)?;
                            turn.outcome.datagrams.push(self.ledger.enter_retry());
                        }
                        Admission::Refused(error) => {
                            let _ = send(turn, &self.datagram);
                            return Err(self.settings.crypto.explain(error));
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(true)
    }

    fn flush(&mut self, turn: &mut Turn) -> Result<(), Error> {
        let Some(connection) = &mut self.connection else { return Ok(()) };
        let keeps = turn.outcome.meter.keep >= Keep::Writes;
        while connection.next_datagram(&mut self.datagram).is_some() {
            send(turn, &self.datagram)?;
            if keeps {
                turn.outcome.datagrams.push(self.ledger.enter(connection));
            }
        }
        if keeps {
            let is_validated = self.settings.is_client()
                || self.validation != Validation::None
                || connection.record.lock().has_read_a_handshake_packet;
            let meter = &turn.outcome.meter;
            let bytes = Unvalidated { sent_bytes: meter.sent, received_bytes: meter.received };
            self.ledger.pause(hold(connection.window_checks, if is_validated { None } else { Some(bytes) }));
        }
        Ok(())
    }

    /// Does all that can be done now. HTTP begins if it `may_talk`, or if it can be early.
    fn drive(&mut self, turn: &mut Turn, may_talk: bool) -> Result<(), Trouble> {
        loop {
            let has_more = self.receive(turn)?;
            let Some(connection) = &mut self.connection else { if has_more { continue } else { return Ok(()) } };
            let kept = connection.keep_up(&mut self.endpoint).map_err(|error| self.settings.crypto.explain(error));
            if connection.is_established && turn.outcome.handshake_at.is_none() {
                turn.outcome.handshake_at = Some(Instant::now());
            }
            if let Some(web) = self.web.take_if(|_| may_talk || connection.is_early()) {
                connection.tasks = Some(match web {
                    Web::Ask(requests) => http3::client(connection.streams(), requests),
                    Web::Answer(pages) => http3::server(connection.streams(), pages),
                });
            }
            // The last response may come together with the server's close.
            let talked = connection.talk();
            turn.outcome.course = connection.tasks.as_ref().map(|tasks| tasks.course()).unwrap_or_default();
            // After an error this carries the close.
            let flushed = self.flush(turn);
            kept.map_err(Trouble::from).and(talked)?;
            if flushed.map(|()| !has_more)? {
                return Ok(());
            }
        }
    }

    /// Where it needs a token, it has earned the next.
    fn has_its_token(&self) -> bool {
        self.settings.validation != Validation::Token
            || self.connection.as_ref().is_some_and(|own| own.stats().frame_rx.new_token > 0)
    }
}

/// A full socket loses the datagram, as a full queue would.
fn send(turn: &mut Turn, datagram: &[u8]) -> Result<(), Error> {
    turn.outcome.meter.sent += datagram.len() as u64;
    match turn.transport.write(datagram) {
        Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error.into()),
        _ => Ok(()),
    }
}

impl Channel for Quic {
    fn handshake(&mut self, turn: &mut Turn) -> Progress {
        self.drive(turn, false)?;
        let Some(connection) = self.connection.as_ref().filter(|own| own.is_established) else {
            return Ok(Poll::Pending);
        };
        let record = connection.record.lock();
        (turn.outcome.handshake_sent, turn.outcome.handshake_received) =
            (record.sent.len() as u64, dissect::bytes_to_finished(&record.received));
        Ok(Poll::Ready(()))
    }

    /// A server is never through, since what it sent may be lost.
    fn exchange(&mut self, turn: &mut Turn) -> Progress {
        let has_nothing_to_ask = self.settings.is_client()
            && self.web.is_none()
            && self.connection.as_ref().is_some_and(|own| own.tasks.is_none());
        if has_nothing_to_ask {
            return Ok(Poll::Ready(()));
        }
        let driven = self.drive(turn, true);
        if turn.outcome.course.last_byte_at.is_some() { Ok(Poll::Ready(())) } else { driven.map(|()| Poll::Pending) }
    }

    fn listen(&mut self, turn: &mut Turn) -> Progress {
        self.drive(turn, true).map(|()| Poll::Pending)
    }

    fn close(&mut self, turn: &mut Turn) {
        self.connection.iter_mut().for_each(Connection::close);
        let _ = self.flush(turn);
    }

    fn seen(&self, _: &Outcome) -> Seen<'_> {
        let connection = self.connection.as_ref().expect("its handshake is complete");
        let record = connection.record.lock();
        let (negotiated, retried) = self.settings.crypto.negotiated(&record);
        let validation = if record.was_sent_back { Validation::Retry } else { self.validation };
        Seen { negotiated, retried, validation, offered_a_token: self.validation == Validation::Token }
    }

    fn take_ticket(&mut self) -> Option<Ticket> {
        self.connection.as_ref().filter(|_| self.has_its_token())?.record.lock().take_ticket()
    }

    fn is_confirmed(&self) -> bool {
        self.has_its_token() && self.connection.as_ref().is_some_and(|own| own.stats().frame_rx.handshake_done > 0)
    }

    fn wakes_at(&self) -> Option<Instant> {
        self.connection.as_ref()?.wakes_at()
    }

    /// The meter's writes are then those of TLS, and not datagrams.
    fn sum_up(&mut self, outcome: &mut Outcome) {
        let Some(connection) = &self.connection else { return };
        let (record, meter) = (connection.record.lock(), &mut outcome.meter);
        meter.flight_bytes = dissect::bytes_to_finished(&record.sent);
        meter.writes = record.writes.iter().map(|&(began, end)| pqshake_link::Write { began, end }).collect();
        if meter.keep == Keep::Bytes {
            meter.recorded.clone_from(&record.sent);
        }
        outcome.lost_datagrams = connection.stats().path.lost_packets;
    }
}
