//! One client of the built-in server.

use std::sync::atomic::Ordering;
use std::task::Poll;

use mio::net::TcpStream;
use pqshake_results::Http;
use pqshake_tls::{Endpoint, Error};

use super::Shared;
use crate::web::{Http2, Line, MAX_HEAD_BYTES, Message, Sender, Step, Talk, Trouble, content_length, room_for_headers};
use crate::wire::Wire;

/// Of a response, this much is made ready at a time.
const MAX_UNSENT_BYTES: usize = 64 << 10;

pub(super) struct Guest {
    pub wire: Wire,
    /// Made with the first bytes, so that a silent client costs little.
    endpoint: Option<Box<dyn Endpoint>>,
    is_established: bool,
    state: State,
    /// What has come of the next request.
    request: Vec<u8>,
}

enum State {
    Silent,
    Http2(Http2),
    Waiting,
    Answering { body_left: u64, response: Sender, is_last: bool },
    Leaving,
}

impl Guest {
    pub fn new(stream: TcpStream) -> Self {
        Self {
            wire: Wire::new(stream),
            endpoint: None,
            is_established: false,
            state: State::Silent,
            request: Vec::new(),
        }
    }

    /// Whether the connection goes on.
    pub fn advance(&mut self, shared: &Shared, scratch: &mut [u8]) -> bool {
        // A client that sends and never reads must not make the server hoard answers.
        if self.wire.send().is_ok() && self.wire.unsent_bytes() > 0 {
            return true;
        }
        loop {
            let step = self.step(shared, scratch);
            let is_ready = matches!(step, Ok(Poll::Ready(())));
            if is_ready && self.wire.unsent_bytes() < MAX_UNSENT_BYTES {
                continue;
            }
            // After an error this carries the alert.
            if self.wire.send().is_err() || step.is_err() {
                return false;
            }
            if self.wire.unsent_bytes() > 0 || !is_ready {
                return self.wire.unsent_bytes() > 0 || !matches!(self.state, State::Leaving);
            }
        }
    }

    fn step(&mut self, shared: &Shared, scratch: &mut [u8]) -> Result<Poll<()>, Trouble> {
        let endpoint = match &mut self.endpoint {
            Some(endpoint) => endpoint,
            None => self.endpoint.insert(shared.context.endpoint(None)?),
        };
        let wire = &mut self.wire;
        if !self.is_established {
            self.is_established = endpoint.handshake(wire)?.is_ready();
            shared.handshakes.fetch_add(self.is_established.into(), Ordering::Relaxed);
            if !(self.is_established || shared.early_data && endpoint.negotiated().early) {
                return Ok(Poll::Pending);
            }
        }
        match &mut self.state {
            State::Silent if endpoint.negotiated().alpn == Some(Http::Two.alpn()) => {
                self.state = State::Http2(Http2::server(shared.pages))
            }
            State::Silent => self.state = State::Waiting,
            State::Http2(talk) => {
                if talk.step(&mut Line { endpoint: &mut **endpoint, transport: wire, scratch })? == Step::Blocked {
                    return Ok(Poll::Pending);
                }
            }
            State::Waiting => match answer(&mut self.request, shared)? {
                Some(state) => self.state = state,
                None => return Ok(endpoint.read(wire, scratch)?.map(|length| self.request.extend(&scratch[..length]))),
            },
            State::Answering { body_left: left @ 1.., .. } => {
                *left -= self.request.drain(..self.request.len().min(*left as usize)).len() as u64;
                if *left > 0 {
                    return Ok(endpoint.read(wire, scratch)?.map(|length| self.request.extend(&scratch[..length])));
                }
            }
            State::Answering { response, .. } if !response.next().is_empty() => {
                return Ok(endpoint.write(wire, response.next())?.map(|length| response.sent(length)));
            }
            State::Answering { is_last: false, .. } => self.state = State::Waiting,
            State::Answering { .. } if !self.is_established => return Ok(Poll::Pending),
            State::Answering { .. } => {
                endpoint.close(wire);
                self.state = State::Leaving;
            }
            State::Leaving => return Ok(Poll::Pending),
        }
        Ok(Poll::Ready(()))
    }
}

/// Takes the head of a request out of `arrived`, if it is whole.
fn answer(arrived: &mut Vec<u8>, shared: &Shared) -> Result<Option<State>, Error> {
    let mut headers = room_for_headers(arrived);
    let mut request = httparse::Request::new(&mut headers);
    let length = match request.parse(arrived) {
        Ok(httparse::Status::Complete(length)) => length,
        Ok(httparse::Status::Partial) if arrived.len() <= MAX_HEAD_BYTES => return Ok(None),
        _ => return Err(Error::Protocol("not HTTP".into())),
    };
    let asks_to_close = |header: &httparse::Header| {
        header.name.eq_ignore_ascii_case("connection") && header.value.eq_ignore_ascii_case(b"close")
    };
    let is_last = request.version == Some(0) || request.headers.iter().any(asks_to_close);
    let bytes = shared.pages.size(request.path.unwrap_or_default());
    let closes = if is_last { "Connection: close\r\n" } else { "" };
    let response = Sender::new(&Message {
        head: format!("HTTP/1.1 200 OK\r\nContent-Length: {bytes}\r\n{closes}\r\n"),
        body_bytes: if request.method == Some("HEAD") { 0 } else { bytes },
    });
    let body_left = content_length(request.headers).unwrap_or(0);
    arrived.drain(..length);
    Ok(Some(State::Answering { body_left, response, is_last }))
}
