//! The channel for TLS over a byte stream, with HTTP/1.1 or HTTP/2.

use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

use pqshake_protocol::{Http, Phase, Side, Validation};
use pqshake_tls::{Endpoint, Ticket, dissect};

use crate::channel::{Channel, Io, Observed, Polled};
use crate::error::Error;
use crate::http::{Http1Client, Http1Server, Http2, Pages, Requests, Session, Step, TlsIo};
use crate::meter::{Metered, Recording};
use crate::outcome::Outcome;

/// One end of a TLS connection on a byte stream.
pub(crate) struct TlsStream {
    side: Side,
    endpoint: Box<dyn Endpoint>,
    http: HttpState,
    /// Whether a client offers 0-RTT data, or a server may accept it.
    has_early_data: bool,
}

enum HttpState {
    /// A server learns from ALPN which version to speak. It answers this many HTTP/1.1 requests, or any number.
    AwaitingAlpn(Pages, Option<u32>),
    Running(Box<dyn Session>),
    Done,
}

impl TlsStream {
    /// The client's end. Without requests it makes only the handshake.
    pub fn client(endpoint: Box<dyn Endpoint>, http: Http, requests: Option<Arc<Requests>>, is_early: bool) -> Self {
        let http = match requests {
            None => HttpState::Done,
            Some(requests) if http == Http::One => HttpState::Running(Box::new(Http1Client::new(requests))),
            Some(requests) => HttpState::Running(Box::new(Http2::client(requests))),
        };
        Self { side: Side::Client, endpoint, http, has_early_data: is_early }
    }

    /// The server's end. `requests` is how many the client will make, if that is known.
    pub fn server(endpoint: Box<dyn Endpoint>, pages: &Pages, requests: Option<u32>, early_data: bool) -> Self {
        let http = if requests == Some(0) { HttpState::Done } else { HttpState::AwaitingAlpn(pages.clone(), requests) };
        Self { side: Side::Server, endpoint, http, has_early_data: early_data }
    }

    /// Advances HTTP before the handshake is complete, and returns whether that sent anything.
    fn exchange_early_data(&mut self, io: &mut Io) -> Result<bool, Error> {
        let before = io.outcome.meter.sent;
        let _ = self.exchange(io)?;
        let meter = &mut io.outcome.meter;
        if meter.sent > before {
            meter.early = if meter.early.is_empty() { before } else { meter.early.start }..meter.sent;
        }
        Ok(meter.sent > before)
    }
}

fn metered<'a>(outcome: &'a mut Outcome, transport: &'a mut dyn pqshake_tls::Transport) -> Metered<'a> {
    Metered { meter: &mut outcome.meter, transport }
}

impl Channel for TlsStream {
    fn handshake(&mut self, io: &mut Io) -> Polled {
        let is_client = self.side == Side::Client;
        while self.endpoint.handshake(&mut metered(io.outcome, io.transport))?.is_pending() {
            let may_exchange = self.has_early_data && (is_client || self.endpoint.negotiated().early);
            // A server's handshake stands still while a response is half written, so it is tried again after one.
            if !may_exchange || !self.exchange_early_data(io)? || is_client {
                return Ok(Poll::Pending);
            }
        }
        let (outcome, now) = (&mut *io.outcome, Instant::now());
        let meter = &mut outcome.meter;
        // The client's time ends as it hands over Finished. Once that write has woken the
        // server, the server may take the client's core, and its work would count.
        outcome.handshake_at = meter.last_write_began.filter(|_| is_client).or(Some(now));
        outcome.handshake_sent = meter.sent - (meter.early.end - meter.early.start);
        outcome.handshake_received = meter.received;
        if meter.recording == Recording::Bytes {
            meter.recording = Recording::Writes;
        }
        Ok(Poll::Ready(()))
    }

    fn exchange(&mut self, io: &mut Io) -> Polled {
        if let HttpState::AwaitingAlpn(pages, requests) = &self.http {
            self.http = HttpState::Running(if self.endpoint.negotiated().alpn == Some(Http::Two.alpn()) {
                Box::new(Http2::server(pages.clone()))
            } else {
                Box::new(Http1Server::new(pages.clone(), *requests))
            });
        }
        let HttpState::Running(session) = &mut self.http else { return Ok(Poll::Ready(())) };
        let transport = &mut metered(io.outcome, io.transport);
        let tls = &mut TlsIo { endpoint: &mut *self.endpoint, transport, scratch: io.scratch };
        let mut step = Ok(Step::Progressed);
        while matches!(step, Ok(Step::Progressed)) {
            step = session.step(tls);
        }
        io.outcome.responses = session.response_times();
        if step? == Step::Blocked {
            return Ok(Poll::Pending);
        }
        self.http = HttpState::Done;
        Ok(Poll::Ready(()))
    }

    fn read_on(&mut self, io: &mut Io) -> Polled {
        Ok(self.endpoint.read(&mut metered(io.outcome, io.transport), io.scratch)?.map(drop))
    }

    fn close(&mut self, io: &mut Io) {
        self.endpoint.close(&mut metered(io.outcome, io.transport));
    }

    fn observed(&self, outcome: &Outcome) -> Observed<'_> {
        let (negotiated, retried) =
            (self.endpoint.negotiated(), dissect::is_hello_retry_request(&outcome.meter.first_received));
        Observed { negotiated, retried, validation: Validation::None, offered_a_token: false }
    }

    fn take_ticket(&mut self) -> Option<Ticket> {
        self.endpoint.take_ticket()
    }

    fn phase(&self) -> Phase {
        if let HttpState::Running(session) = &self.http { session.phase() } else { Phase::Response }
    }
}
