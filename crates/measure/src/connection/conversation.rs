//! One side's part in a connection: the handshake, then its turns at HTTP. It never blocks.

use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use nix::time::ClockId;
use pqshake_results::{Cause, Phase, Side};
use pqshake_tls::{Endpoint, Ticket, Transport, dissect};

use super::http::{RECORD_BYTES, Receiver, Sender};
use super::meter::{Keep, Meter, Metered};
use super::{Fault, Outcome, Setup};

/// Where a thread's conversations read into.
pub(crate) struct Scratch(Vec<u8>);

impl Default for Scratch {
    fn default() -> Self {
        Self(vec![0; RECORD_BYTES])
    }
}

/// The CPU time of the calling thread, in user space and in the kernel.
pub(crate) fn thread_cpu() -> Duration {
    ClockId::CLOCK_THREAD_CPUTIME_ID.now().expect("every supported system has this clock").into()
}

pub(crate) struct Conversation {
    side: Side,
    setup: Arc<Setup>,
    /// Made in the first turn, so that making it is timed.
    endpoint: Option<Box<dyn Endpoint>>,
    /// For the endpoint to offer.
    ticket: Option<Ticket>,
    state: State,
    /// Requests and responses so far.
    messages: u32,
    pub outcome: Outcome,
}

enum State {
    Handshake,
    Sending(Sender),
    Receiving(Receiver),
    AwaitingTicket,
    Over,
}

impl Conversation {
    pub fn new(side: Side, setup: Arc<Setup>, keep: Keep) -> Self {
        let outcome = Outcome { meter: Meter { keep, ..Meter::default() }, ..Outcome::default() };
        let ticket = (side == Side::Client).then(|| setup.spend_ticket()).flatten();
        Self { side, setup, endpoint: None, ticket, state: State::Handshake, messages: 0, outcome }
    }

    pub fn is_over(&self) -> bool {
        matches!(self.state, State::Over)
    }

    pub fn phase(&self) -> Phase {
        match self.state {
            State::Handshake => Phase::Handshake,
            State::AwaitingTicket => Phase::Ticket,
            _ if self.messages.is_multiple_of(2) => Phase::Request,
            _ => Phase::Response,
        }
    }

    /// Goes on until the transport would block or the conversation is over.
    pub fn advance(&mut self, transport: &mut dyn Transport, scratch: &mut Scratch) {
        if self.is_over() {
            return;
        }
        let began = thread_cpu();
        let mut step = Ok(Poll::Ready(()));
        while matches!(step, Ok(Poll::Ready(()))) && !self.is_over() {
            step = self.step(transport, scratch, began);
        }
        if step.is_err() || self.is_over() {
            self.end(step.err());
        }
        self.outcome.cpu += thread_cpu() - began;
    }

    pub fn end(&mut self, fault: Option<Fault>) {
        (self.state, self.endpoint) = (State::Over, None);
        self.outcome.fault = self.outcome.fault.take().or(fault);
    }

    fn step(
        &mut self,
        transport: &mut dyn Transport,
        scratch: &mut Scratch,
        cpu_began: Duration,
    ) -> Result<Poll<()>, Fault> {
        let phase = self.phase();
        let failed = |error| Fault::of_tls(phase, &error);
        let endpoint = match &mut self.endpoint {
            Some(endpoint) => endpoint,
            None => self.endpoint.insert(self.setup.endpoint(self.side, self.ticket.take()).map_err(failed)?),
        };
        let outcome = &mut self.outcome;
        let transport = &mut Metered { meter: &mut outcome.meter, transport };

        match &mut self.state {
            State::Handshake => {
                if endpoint.handshake(transport).map_err(failed)?.is_pending() {
                    return Ok(Poll::Pending);
                }
                let meter = &mut outcome.meter;
                // The client's time ends as it hands over Finished. Once that write has woken the
                // server, the server may take the client's core, and its work would count.
                outcome.handshake_at =
                    meter.last_write_began.filter(|_| self.side == Side::Client).or(Some(Instant::now()));
                outcome.handshake_cpu = outcome.cpu + (thread_cpu() - cpu_began);
                (outcome.handshake_sent, outcome.handshake_received) = (meter.sent, meter.received);
                if meter.keep == Keep::Bytes {
                    meter.keep = Keep::Writes;
                }
                let verdict = self.setup.wanted.check(
                    self.side,
                    &endpoint.negotiated(),
                    dissect::is_retry(&meter.first_received),
                );
                verdict.map_err(|detail| Fault::new(phase, Cause::Mismatch, detail))?;
            }
            State::Sending(sender) => {
                while !sender.next().is_empty() {
                    let Poll::Ready(length) = endpoint.write(transport, sender.next()).map_err(failed)? else {
                        return Ok(Poll::Pending);
                    };
                    sender.sent(length);
                }
                self.messages += 1;
            }
            State::Receiving(receiver) => loop {
                let Poll::Ready(length) = endpoint.read(transport, &mut scratch.0).map_err(failed)? else {
                    return Ok(Poll::Pending);
                };
                outcome.first_byte_at.get_or_insert_with(Instant::now);
                if receiver.take(&scratch.0[..length]).map_err(|detail| Fault::new(phase, Cause::Protocol, detail))? {
                    self.messages += 1;
                    outcome.last_byte_at = (self.messages == 2 * self.setup.requests).then(Instant::now);
                    break;
                }
            },
            State::AwaitingTicket => {
                let ticket = endpoint.take_ticket();
                if ticket.is_none() && endpoint.read(transport, &mut scratch.0).map_err(failed)?.is_ready() {
                    return Err(Fault::new(phase, Cause::Protocol, "data came in place of a ticket".into()));
                }
                let Some(ticket) = ticket.or_else(|| endpoint.take_ticket()) else {
                    return Ok(Poll::Pending);
                };
                self.setup.keep_ticket(ticket);
                self.state = State::Over;
                return Ok(Poll::Ready(()));
            }
            State::Over => return Ok(Poll::Pending),
        }
        self.state = self.next_state();
        Ok(Poll::Ready(()))
    }

    /// TLS 1.3 tickets follow the handshake, so a client that left at once could never resume.
    fn next_state(&self) -> State {
        let sender = Side::BOTH[self.messages as usize % 2];
        let message = &self.setup.messages[sender];
        match (self.messages < 2 * self.setup.requests, self.side) {
            (true, side) if side == sender => State::Sending(Sender::new(message)),
            (true, _) => State::Receiving(Receiver::new(sender, message)),
            (false, Side::Client) => State::AwaitingTicket,
            (false, Side::Server) => State::Over,
        }
    }
}
