//! One side's part in a connection: the handshake, then its turns at HTTP. It never blocks.

use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use nix::time::ClockId;
use pqshake_results::{Cause, Phase, Side};
use pqshake_tls::{Ticket, Transport};

use super::meter::{Keep, Meter};
use super::{Fault, Outcome, Setup};
use crate::channel::{Channel, Turn};
use crate::web::RECORD_BYTES;

/// Where a thread's conversations read into.
pub(crate) struct Scratch(pub Vec<u8>);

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
    pub setup: Arc<Setup>,
    /// Made in the first turn, so that making it is timed.
    channel: Option<Box<dyn Channel>>,
    /// For the channel to offer.
    ticket: Option<Ticket>,
    state: State,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Handshake,
    Exchange,
    /// TLS 1.3 tickets follow the handshake, so a client that left at once could never resume.
    AwaitingTicket,
    Over,
}

impl Conversation {
    pub fn new(side: Side, setup: Arc<Setup>, keep: Keep) -> Self {
        let outcome = Outcome { meter: Meter { keep, ..Meter::default() }, ..Outcome::default() };
        let ticket = (side == Side::Client).then(|| setup.spend_ticket()).flatten();
        Self { side, setup, channel: None, ticket, state: State::Handshake, outcome }
    }

    pub fn is_over(&self) -> bool {
        self.state == State::Over
    }

    pub fn phase(&self) -> Phase {
        match self.state {
            State::Handshake => Phase::Handshake,
            State::AwaitingTicket => Phase::Ticket,
            _ => self.channel.as_ref().map_or(Phase::Request, |channel| channel.phase()),
        }
    }

    /// When it must advance, even if nothing has arrived.
    pub fn wakes_at(&self) -> Option<Instant> {
        self.channel.as_ref()?.wakes_at()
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
        self.state = State::Over;
        self.channel.take().into_iter().for_each(|mut channel| channel.sum_up(&mut self.outcome));
        self.outcome.fault = self.outcome.fault.take().or(fault);
    }

    fn step(
        &mut self,
        transport: &mut dyn Transport,
        scratch: &mut Scratch,
        cpu_began: Duration,
    ) -> Result<Poll<()>, Fault> {
        let phase = self.phase();
        let channel = match &mut self.channel {
            Some(channel) => channel,
            None => {
                let opened = self.setup.channel(self.side, self.ticket.take());
                self.channel.insert(opened.map_err(|error| Fault::of_tls(phase, &error))?)
            }
        };
        let turn = &mut Turn { transport, scratch: &mut scratch.0, outcome: &mut self.outcome };
        let failed = |trouble| Fault::of_trouble(phase, trouble, Fault::of_tls);
        self.state = match self.state {
            State::Handshake if channel.handshake(turn).map_err(failed)?.is_ready() => {
                let outcome = &mut self.outcome;
                outcome.handshake_cpu = outcome.cpu + (thread_cpu() - cpu_began);
                let verdict = self.setup.wanted.check(self.side, &channel.seen(outcome));
                verdict.map(|()| State::Exchange).map_err(|detail| Fault::new(phase, Cause::Mismatch, detail))?
            }
            State::Exchange => match channel.exchange(turn) {
                Ok(Poll::Ready(())) if self.side == Side::Client => State::AwaitingTicket,
                Ok(Poll::Ready(())) => State::Over,
                Ok(Poll::Pending) => return Ok(Poll::Pending),
                Err(trouble) => return Err(Fault::of_trouble(channel.phase(), trouble, Fault::of_tls)),
            },
            State::AwaitingTicket => {
                let ticket = channel.take_ticket();
                let heard = if ticket.is_none() { channel.listen(turn).map_err(failed)? } else { Poll::Pending };
                let Some(ticket) = ticket.or_else(|| channel.take_ticket()) else { return Ok(heard) };
                self.setup.keep_ticket(ticket);
                State::Over
            }
            State::Handshake | State::Over => return Ok(Poll::Pending),
        };
        Ok(Poll::Ready(()))
    }
}
