//! Runs both ends of a connection in turn on one thread, with buffers in place of sockets.

use std::collections::VecDeque;
use std::io::{self, IoSlice, Read, Write};
use std::sync::Arc;
use std::time::Instant;

use pqshake_protocol::{Cause, Side, Sides, Transport};

use crate::client::Client;
use crate::connection::Connection;
use crate::error::Fault;
use crate::http::RECORD_BYTES;
use crate::meter::Recording;
use crate::outcome::Attempt;
use crate::server::Server;

/// A writer waits once this much is unread, so that a large body stays in the CPU's cache.
const BUFFER_BYTES: usize = 128 << 10;

/// Connects a client and a server in memory. Its buffers are kept from one connection to the next.
pub struct MemoryLink {
    to_server: Queue,
    to_client: Queue,
    scratch: Vec<u8>,
}

impl Default for MemoryLink {
    fn default() -> Self {
        Self { to_server: Queue::default(), to_client: Queue::default(), scratch: vec![0; RECORD_BYTES] }
    }
}

#[derive(Default)]
struct Queue {
    bytes: VecDeque<u8>,
    /// The length of each datagram among those bytes; `None` for a stream.
    datagrams: Option<VecDeque<usize>>,
}

impl Queue {
    fn reset(&mut self, transport: Transport) {
        self.bytes.clear();
        self.datagrams = (transport == Transport::Quic).then(VecDeque::new);
    }
}

impl MemoryLink {
    /// Makes one connection, and returns when both ends are done.
    pub fn connect(&mut self, client: &Arc<Client>, server: &Arc<Server>, recording: Recording) -> Attempt {
        let Self { to_server, to_client, scratch } = self;
        let transport = client.transport();
        to_server.reset(transport);
        to_client.reset(transport);
        let mut ends = Sides {
            client: Connection::client(client.clone(), recording),
            server: Connection::server(server.clone(), transport, recording),
        };
        let traffic = |ends: &Sides<Connection>| {
            Sides::each(|side| ends[side].outcome.meter.sent + ends[side].outcome.meter.received)
        };
        let start = Instant::now();
        while !(ends.client.has_ended() && ends.server.has_ended()) {
            let before = traffic(&ends);
            ends.client.advance(&mut Pipes { incoming: to_client, outgoing: to_server }, scratch);
            ends.server.advance(&mut Pipes { incoming: to_server, outgoing: to_client }, scratch);
            // A side may finish a flight that its peer has refused, which shows the flight's size.
            for (side, unread) in [(Side::Server, &mut *to_server), (Side::Client, &mut *to_client)] {
                if ends[side].has_ended() {
                    unread.reset(transport);
                }
            }
            if ends.client.has_ended() && server.must_be_aborted() {
                ends.server.end(None, &mut io::empty());
            } else if traffic(&ends) == before {
                wait_or_fail(&mut ends);
            }
        }
        Attempt { start, outcomes: Sides { client: ends.client.outcome, server: ends.server.outcome } }
    }
}

/// Neither end could go on. Sleeps until a QUIC timer is due, or else fails each end that is still waiting.
fn wait_or_fail(ends: &mut Sides<Connection>) {
    // A QUIC server that has only sent Retry packets has no timer yet, while its client may be pacing.
    let timer = Side::BOTH.into_iter().filter_map(|side| ends[side].wakes_at()).min();
    if let Some(at) = timer.filter(|_| !ends.client.has_ended() && !ends.server.has_ended()) {
        return std::thread::sleep(at.saturating_duration_since(Instant::now()));
    }
    for end in [&mut ends.client, &mut ends.server].into_iter().filter(|end| !end.has_ended()) {
        let fault = Fault::new(end.phase(), Cause::Protocol, "the peer sent nothing more".into());
        end.end(Some(fault), &mut io::empty());
    }
}

struct Pipes<'a> {
    incoming: &'a mut Queue,
    outgoing: &'a mut Queue,
}

impl Read for Pipes<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Queue { bytes, datagrams } = &mut self.incoming;
        match datagrams.as_mut().and_then(VecDeque::pop_front) {
            Some(length) => bytes.read_exact(&mut buffer[..length]).map(|()| length),
            None if bytes.is_empty() => Err(io::ErrorKind::WouldBlock.into()),
            None => bytes.read(buffer),
        }
    }
}

impl Write for Pipes<'_> {
    /// Takes all or nothing, so that the meter sees the stack's writes at their own sizes.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, pieces: &[IoSlice<'_>]) -> io::Result<usize> {
        let Queue { bytes, datagrams } = &mut self.outgoing;
        // QUIC's own windows bound the datagrams, and none may be lost.
        if datagrams.is_none() && bytes.len() >= BUFFER_BYTES {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        let length = bytes.write_vectored(pieces)?;
        if let Some(lengths) = datagrams {
            lengths.push_back(length);
        }
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
