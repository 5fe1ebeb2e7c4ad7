//! 0-RTT over a byte stream. Stacks have calls of their own for it, which this hides behind the usual ones.
//!
//! A client's first call of `handshake` sends only its ClientHello, and what it writes before the next call is early
//! data. A server may read and write once it has accepted that. Otherwise both wait for the handshake.

use std::collections::VecDeque;
use std::io::Read;
use std::task::Poll;

use crate::{Endpoint, Error, Negotiated, Ticket, Transport};

/// The most 0-RTT data that a client sends and a server's tickets allow: the default of OpenSSL and nginx.
pub(crate) const MAX_EARLY_BYTES: u32 = 16_384;

/// How many sessions a server keeps, so that each ticket serves for 0-RTT only once.
pub(crate) const MAX_SESSIONS: usize = 16_384;

/// A stack's separate calls for 0-RTT data.
pub(crate) trait EarlyDataIo: Endpoint {
    /// Writes early data, and returns how much. An empty write makes a client send only its ClientHello. A result of 0
    /// for a write that is not empty means that no more early data is allowed.
    fn write_early(&mut self, transport: &mut dyn Transport, bytes: &[u8]) -> Result<Poll<usize>, Error>;

    /// Advances a server's handshake, and reads early data. A result of 0 means that there is no more of it.
    fn read_early(&mut self, transport: &mut dyn Transport, buffer: &mut [u8]) -> Result<Poll<usize>, Error>;
}

/// How an endpoint uses 0-RTT.
pub(crate) enum EarlyData {
    /// A client offers it, if its ticket allows any bytes.
    Offer { max_bytes: u32 },
    /// A server accepts it.
    Accept,
}

/// Boxes an endpoint. If it uses 0-RTT, its ordinary `read` and `write` carry the early data.
pub(crate) fn boxed(inner: impl EarlyDataIo + 'static, early: Option<EarlyData>) -> Box<dyn Endpoint> {
    let state = match early {
        None => return Box::new(inner),
        Some(EarlyData::Offer { max_bytes: 0 }) => State::Finishing,
        Some(EarlyData::Offer { max_bytes }) => State::Unsent { room: max_bytes.min(MAX_EARLY_BYTES) as usize },
        Some(EarlyData::Accept) => State::Reading,
    };
    Box::new(EarlyDataEndpoint { inner, state, is_blocked: false, arrived: VecDeque::new() })
}

struct EarlyDataEndpoint<E> {
    inner: E,
    state: State,
    /// A write is half done, and no message of the handshake may cut in.
    is_blocked: bool,
    /// Early data that a server has received, and its application has yet to read.
    arrived: VecDeque<u8>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// A client has yet to send its ClientHello.
    Unsent {
        room: usize,
    },
    /// A client may write this many more bytes of early data.
    Writing {
        room: usize,
    },
    /// A server reads early data.
    Reading,
    /// No more data is early, and the handshake is not complete.
    Finishing,
    Established,
}

impl<E: EarlyDataIo> Endpoint for EarlyDataEndpoint<E> {
    fn handshake(&mut self, transport: &mut dyn Transport) -> Result<Poll<()>, Error> {
        if let State::Unsent { room } = self.state {
            if self.inner.write_early(transport, &[])?.is_ready() {
                self.state = State::Writing { room };
            }
            return Ok(Poll::Pending);
        }
        if self.is_blocked {
            return Ok(Poll::Pending);
        }
        while self.state == State::Reading {
            let mut buffer = [0; 1024];
            match self.inner.read_early(transport, &mut buffer)? {
                Poll::Pending => return Ok(Poll::Pending),
                Poll::Ready(0) => break,
                Poll::Ready(length) => self.arrived.extend(&buffer[..length]),
            }
        }
        self.state = State::Finishing;
        let progress = self.inner.handshake(transport)?;
        if progress.is_ready() {
            self.state = State::Established;
        }
        Ok(progress)
    }

    fn read(&mut self, transport: &mut dyn Transport, buffer: &mut [u8]) -> Result<Poll<usize>, Error> {
        match self.state {
            _ if !self.arrived.is_empty() => Ok(Poll::Ready(self.arrived.read(buffer)?)),
            State::Established => self.inner.read(transport, buffer),
            _ => Ok(Poll::Pending),
        }
    }

    fn write(&mut self, transport: &mut dyn Transport, bytes: &[u8]) -> Result<Poll<usize>, Error> {
        let max_bytes = match self.state {
            State::Established => return self.inner.write(transport, bytes),
            State::Writing { room: room @ 1.. } => room.min(bytes.len()),
            State::Reading => bytes.len(),
            _ => return Ok(Poll::Pending),
        };
        let written = self.inner.write_early(transport, &bytes[..max_bytes])?;
        self.is_blocked = written.is_pending();
        if let (State::Writing { room }, Poll::Ready(length)) = (&mut self.state, written) {
            *room -= length;
        }
        Ok(if written == Poll::Ready(0) { Poll::Pending } else { written })
    }

    fn close(&mut self, transport: &mut dyn Transport) {
        self.inner.close(transport);
    }

    fn negotiated(&self) -> Negotiated<'_> {
        self.inner.negotiated()
    }

    fn take_ticket(&mut self) -> Option<Ticket> {
        self.inner.take_ticket()
    }
}
