//! Runs both sides of a connection in turn on one thread, with no sockets between them.

use std::collections::VecDeque;
use std::io::{self, IoSlice, Read, Write};
use std::sync::Arc;
use std::time::Instant;

use pqshake_results::{Cause, Side, Sides};

use super::{Attempt, Conversation, Fault, Keep, Scratch, Setup};

/// A writer waits once this much is unread, so that a large body stays in the cache.
const BUFFER_BYTES: usize = 128 << 10;

#[derive(Default)]
pub(crate) struct Memory {
    unread: [Queue; 2],
    scratch: Scratch,
}

#[derive(Default)]
struct Queue {
    bytes: VecDeque<u8>,
    /// The length of each datagram among them, unless they are a stream.
    datagrams: Option<VecDeque<usize>>,
}

impl Queue {
    fn reset(&mut self, has_datagrams: bool) {
        self.bytes.clear();
        self.datagrams = has_datagrams.then(VecDeque::new);
    }
}

impl Memory {
    /// Gets a cell that resumes this many tickets. The error is a first visit that failed.
    pub fn prime(&mut self, setup: &Setup, tickets: usize) -> Result<(), Box<Attempt>> {
        while setup.has_fewer_tickets_than(tickets) {
            let attempt = self.connect(&Arc::new(setup.first_visit()), Keep::Counts);
            if attempt.fault().is_some() {
                return Err(Box::new(attempt));
            }
        }
        Ok(())
    }

    pub fn connect(&mut self, setup: &Arc<Setup>, keep: Keep) -> Attempt {
        self.unread.iter_mut().for_each(|queue| queue.reset(setup.is_quic()));
        let mut sides = Sides::each(|side| Conversation::new(side, setup.clone(), keep));
        let moved = |sides: &Sides<Conversation>| {
            Sides::each(|side| sides[side].outcome.meter.sent + sides[side].outcome.meter.received)
        };
        let start = Instant::now();
        while !(sides.client.is_over() && sides.server.is_over()) {
            let before = moved(&sides);
            let [to_server, to_client] = &mut self.unread;
            sides.client.advance(&mut Pipes { incoming: to_client, outgoing: to_server }, &mut self.scratch);
            sides.server.advance(&mut Pipes { incoming: to_server, outgoing: to_client }, &mut self.scratch);
            // A side may finish a flight that its peer has refused, which shows the flight's size.
            for (side, unread) in [(Side::Server, to_server), (Side::Client, to_client)] {
                if sides[side].is_over() {
                    unread.reset(setup.is_quic());
                }
            }
            if moved(&sides) != before && !(sides.client.is_over() && setup.server_lingers()) {
                continue;
            }
            // A QUIC server that has only sent Retry packets has no timer yet, while its client may be pacing.
            let timer = Side::BOTH.into_iter().filter_map(|side| sides[side].wakes_at()).min();
            if let Some(at) = timer.filter(|_| !sides.client.is_over() && !sides.server.is_over()) {
                std::thread::sleep(at.saturating_duration_since(Instant::now()));
            } else if sides.client.is_over() && setup.server_lingers() {
                sides.server.end(None);
            } else {
                for side in Side::BOTH {
                    let fault = Fault::new(sides[side].phase(), Cause::Protocol, "the peer sent nothing more".into());
                    let waiting = !sides[side].is_over();
                    sides[side].end(waiting.then_some(fault));
                }
            }
        }
        Attempt { start, outcomes: Sides { client: sides.client.outcome, server: sides.server.outcome } }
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
        match datagrams {
            // QUIC's own windows bound these, and none may be lost.
            Some(lengths) => bytes.write_vectored(pieces).inspect(|&length| lengths.push_back(length)),
            None if bytes.len() >= BUFFER_BYTES => Err(io::ErrorKind::WouldBlock.into()),
            None => bytes.write_vectored(pieces),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
