//! 0-RTT over a byte stream. Stacks have calls of their own for it, which this hides behind the usual ones.
//!
//! A client's first call of `handshake` sends only its ClientHello, and what it writes before the next call is early
//! data. A server may read and write once it has accepted that. Otherwise both wait for the handshake.

use std::collections::VecDeque;
use std::io::Read;
use std::task::Poll;

use crate::{Endpoint, Error, Negotiated, Role, Ticket, Transport};

/// What a server's tickets allow: the default of OpenSSL and nginx.
pub(crate) const MAX_EARLY_BYTES: u32 = 16_384;

pub(crate) trait EarlyCalls: Endpoint {
    /// With no bytes, a client only offers early data. 0 for any bytes means that no more may be early.
    fn write_early(&mut self, transport: &mut dyn Transport, bytes: &[u8]) -> Result<Poll<usize>, Error>;

    /// Takes a server through its flight. 0 is the end of the early data.
    fn read_early(&mut self, transport: &mut dyn Transport, buffer: &mut [u8]) -> Result<Poll<usize>, Error>;
}

/// `early` is the role of an endpoint that offers or accepts early data.
pub(crate) fn boxed(inner: impl EarlyCalls + 'static, early: Option<Role>) -> Box<dyn Endpoint> {
    let state = match early {
        None => return Box::new(inner),
        Some(Role::Client) => State::Unsent,
        Some(Role::Server) => State::Reading,
    };
    Box::new(Early { inner, state, is_blocked: false, arrived: VecDeque::new() })
}

struct Early<E> {
    inner: E,
    state: State,
    /// A write is half done, and no message of the handshake may cut in.
    is_blocked: bool,
    arrived: VecDeque<u8>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unsent,
    Writing { room: usize },
    Reading,
    Finishing,
    Over,
}

impl<E: EarlyCalls> Endpoint for Early<E> {
    fn handshake(&mut self, transport: &mut dyn Transport) -> Result<Poll<()>, Error> {
        if self.state == State::Unsent && self.inner.write_early(transport, &[])?.is_ready() {
            self.state = State::Writing { room: MAX_EARLY_BYTES as usize };
            return Ok(Poll::Pending);
        }
        if self.state == State::Unsent || self.is_blocked {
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
        Ok(self.inner.handshake(transport)?.map(|()| self.state = State::Over))
    }

    fn read(&mut self, transport: &mut dyn Transport, buffer: &mut [u8]) -> Result<Poll<usize>, Error> {
        match self.state {
            _ if !self.arrived.is_empty() => Ok(Poll::Ready(self.arrived.read(buffer)?)),
            State::Over => self.inner.read(transport, buffer),
            _ => Ok(Poll::Pending),
        }
    }

    fn write(&mut self, transport: &mut dyn Transport, bytes: &[u8]) -> Result<Poll<usize>, Error> {
        let most = match self.state {
            State::Over => return self.inner.write(transport, bytes),
            State::Writing { room: room @ 1.. } => room.min(bytes.len()),
            State::Reading => bytes.len(),
            _ => return Ok(Poll::Pending),
        };
        let written = self.inner.write_early(transport, &bytes[..most])?;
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
