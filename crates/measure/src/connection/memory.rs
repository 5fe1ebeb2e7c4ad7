//! Runs both sides of a connection in turn on one thread, with no sockets between them.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Instant;

use pqshake_results::{Cause, Side, Sides};

use super::{Attempt, Conversation, Fault, Keep, Scratch, Setup};

/// A writer waits once this much is unread, so that a large body stays in the cache.
const BUFFER_BYTES: usize = 128 << 10;

#[derive(Default)]
pub(crate) struct Memory {
    unread: [VecDeque<u8>; 2],
    scratch: Scratch,
}

impl Memory {
    /// Takes a ticket for a cell that resumes. The error is the first visit, which failed.
    pub fn prime(&mut self, setup: &Setup) -> Result<(), Box<Attempt>> {
        if let Some(first_visit) = setup.first_visit().map(Arc::new) {
            let attempt = self.connect(&first_visit, Keep::Counts);
            if attempt.fault().is_some() {
                return Err(Box::new(attempt));
            }
            setup.keep_ticket(first_visit.ticket());
        }
        Ok(())
    }

    pub fn connect(&mut self, setup: &Arc<Setup>, keep: Keep) -> Attempt {
        self.unread.iter_mut().for_each(VecDeque::clear);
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
            if moved(&sides) == before {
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
    incoming: &'a mut VecDeque<u8>,
    outgoing: &'a mut VecDeque<u8>,
}

impl Read for Pipes<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.incoming.is_empty() { Err(io::ErrorKind::WouldBlock.into()) } else { self.incoming.read(buffer) }
    }
}

impl Write for Pipes<'_> {
    /// Takes all or nothing, so that the meter sees the stack's writes at their own sizes.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.outgoing.len() >= BUFFER_BYTES {
            Err(io::ErrorKind::WouldBlock.into())
        } else {
            self.outgoing.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
