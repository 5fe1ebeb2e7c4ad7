//! One connection to a server in another process. It never blocks.

mod destination;
mod faults;
mod lookup;
mod socket;
mod tickets;

use std::net::SocketAddr;
use std::task::Poll;
use std::time::Instant;

use mio::event::Event;
use mio::{Registry, Token};
use pqshake_results::{Cause, Phase, Validation};
use pqshake_tls::{Error, Ticket};

pub(crate) use destination::{Destination, presented_tiers, requests};
pub(crate) use lookup::resolve;
pub(crate) use tickets::Tickets;

use crate::channel::{Channel, Turn};
use crate::connection::{Fault, Outcome};
use crate::web::Trouble;
use socket::Socket;

const NO_TICKET: &str = "the server issued no ticket, so nothing can resume; turn on its session tickets";
const NO_TOKEN: &str =
    "the server issued no address token, or no ticket; turn that on there, or leave out --validation";

pub(crate) struct Visit<'a> {
    destination: &'a Destination,
    socket: Socket,
    /// Made once TCP is connected, as in real clients.
    pub channel: Option<Box<dyn Channel + 'a>>,
    ticket: Option<Ticket>,
    pub resumes: bool,
    state: State,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Connecting,
    Handshake,
    Exchange,
    /// A ticket, HANDSHAKE_DONE or the server's close shows that it took the client's Finished.
    Closing,
    Over,
}

impl<'a> Visit<'a> {
    /// Begins to connect, from `own` if that is given.
    pub fn open(destination: &'a Destination, own: Option<SocketAddr>) -> Result<Self, Fault> {
        let socket = Socket::connect(destination.address, own, destination.quic.is_some());
        let (socket, ticket) =
            (socket.map_err(|error| faults::of_io(Phase::Connect, &error))?, destination.tickets.spend());
        let (resumes, state, outcome) = (ticket.is_some(), State::Connecting, Outcome::default());
        Ok(Self { destination, socket, channel: None, ticket, resumes, state, outcome })
    }

    pub fn is_over(&self) -> bool {
        self.state == State::Over
    }

    /// When it must advance, even without an event.
    pub fn wakes_at(&self) -> Option<Instant> {
        self.channel.as_ref()?.wakes_at()
    }

    /// Does all that can be done now, and asks for the next event. The first call has no event.
    pub fn advance(&mut self, event: Option<&Event>, registry: &Registry, token: Token, scratch: &mut [u8]) {
        event.inspect(|event| self.socket.note(event));
        // UDP needs no `connect`, and on loopback TCP's is over when it returns, which spares a wait.
        let step = match event.is_some() || self.is_quic() || self.destination.address.ip().is_loopback() {
            true => self.converse(scratch),
            false => Ok(()),
        };
        let sent = self.socket.send().and_then(|()| match self.state {
            State::Over => Ok(()),
            state => self.socket.watch(registry, token, state == State::Connecting),
        });
        if let Err(fault) = step.and_then(|()| sent.map_err(|error| faults::of_io(self.phase(), &error))) {
            self.fail(fault);
        }
        self.leave();
    }

    pub fn time_out(&mut self) {
        let lacking = match &self.destination.quic {
            Some(quic) if quic.validation == Validation::Token => Some(NO_TOKEN),
            _ => self.destination.tickets.are_wanted().then_some(NO_TICKET),
        };
        // A QUIC server never closes for want of a ticket to give.
        let is_heard =
            self.is_quic() && self.state == State::Closing && self.destination.lacks_credentials() && !self.resumes;
        self.fail(match lacking.filter(|_| is_heard) {
            Some(detail) => Fault::new(Phase::Ticket, Cause::Mismatch, detail.into()),
            None => Fault::timeout(self.phase(), self.destination.timeout),
        });
        self.leave();
    }

    fn is_quic(&self) -> bool {
        self.destination.quic.is_some()
    }

    /// The kernel ends a TCP connection that is dropped, and nobody else a QUIC one.
    fn leave(&mut self) {
        if let (State::Over, Socket::Udp { socket, .. }, Some(channel)) =
            (self.state, &mut self.socket, &mut self.channel)
        {
            channel.close(&mut Turn { transport: socket, scratch: &mut [], outcome: &mut Outcome::default() });
        }
    }

    fn phase(&self) -> Phase {
        match self.state {
            State::Connecting => Phase::Connect,
            State::Handshake if self.socket.unsent_bytes() == Some(self.outcome.meter.sent) => Phase::Connect,
            State::Handshake => Phase::Handshake,
            State::Exchange => Phase::Response,
            State::Closing | State::Over => Phase::Ticket,
        }
    }

    fn fail(&mut self, fault: Fault) {
        let destination = self.destination;
        if let Some(channel) = &mut self.channel {
            channel.take_ticket().into_iter().for_each(|ticket| destination.tickets.keep(ticket));
            channel.sum_up(&mut self.outcome);
        }
        self.outcome.fault = Some(faults::in_context(fault, &self.outcome, destination));
        self.state = State::Over;
    }

    fn converse(&mut self, scratch: &mut [u8]) -> Result<(), Fault> {
        while !self.is_over() && self.step(scratch)?.is_ready() {}
        Ok(())
    }

    fn step(&mut self, scratch: &mut [u8]) -> Result<Poll<()>, Fault> {
        let (phase, destination, is_quic) = (self.phase(), self.destination, self.is_quic());
        let failed = |trouble, outcome: &Outcome| faults::of_trouble(phase, trouble, outcome, is_quic);
        let Some(channel) = &mut self.channel else {
            let channel = destination.channel(self.ticket.take());
            self.channel = Some(channel.map_err(|error| failed(error.into(), &self.outcome))?);
            self.state = State::Handshake;
            return Ok(Poll::Ready(()));
        };
        let turn = &mut Turn { transport: self.socket.transport(), scratch, outcome: &mut self.outcome };
        let wants_a_ticket = destination.tickets.are_wanted();
        self.state = match self.state {
            State::Handshake if channel.handshake(turn).map_err(|own| failed(own, turn.outcome))?.is_ready() => {
                if let Some(wanted) = &destination.wanted {
                    let seen = channel.seen(turn.outcome);
                    // A server may decline a ticket, or its early data.
                    let is_declined =
                        self.resumes && !(seen.negotiated.resumed && seen.negotiated.early == wanted.early);
                    let phase = if is_declined { Phase::Ticket } else { phase };
                    wanted
                        .check_visit(&seen, self.resumes)
                        .map_err(|detail| Fault::new(phase, Cause::Mismatch, detail))?;
                }
                self.socket.read_freely();
                State::Exchange
            }
            State::Exchange if channel.exchange(turn).map_err(|own| failed(own, turn.outcome))?.is_ready() => {
                let has_asked = destination.requests.is_some();
                if has_asked && !wants_a_ticket && !is_quic {
                    State::Over
                } else {
                    // That makes a server on TCP say what it has left, and end the connection.
                    (!is_quic && !destination.asks_to_close()).then(|| channel.close(turn));
                    State::Closing
                }
            }
            State::Closing => {
                let heard = channel.listen(turn);
                match (channel.take_ticket(), heard) {
                    (_, Err(trouble)) if !matches!(trouble, Trouble::Tls(Error::Io(_))) => {
                        return Err(failed(trouble, turn.outcome));
                    }
                    (Some(ticket), _) => destination.tickets.keep(ticket),
                    (None, Ok(_)) if !wants_a_ticket && channel.is_confirmed() => {}
                    (None, Ok(heard)) => return Ok(heard),
                    (None, Err(_)) if wants_a_ticket && !self.resumes => {
                        return Err(Fault::new(phase, Cause::Mismatch, NO_TICKET.into()));
                    }
                    (None, Err(_)) => {}
                }
                State::Over
            }
            State::Handshake | State::Exchange => return Ok(Poll::Pending),
            State::Connecting | State::Over => unreachable!("it has a channel, and is not over"),
        };
        Ok(Poll::Ready(()))
    }
}
