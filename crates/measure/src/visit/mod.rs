//! One connection to a server in another process. It never blocks.

mod destination;
mod faults;
mod response;
mod tickets;

use std::io;
use std::net::SocketAddr;
use std::task::Poll;
use std::time::{Duration, Instant};

use mio::event::Event;
use mio::net::TcpStream;
use mio::{Registry, Token};
use pqshake_results::{Cause, Phase};
use pqshake_tls::{Context, Endpoint, Error, Ticket, dissect};
use socket2::{Domain, Socket, Type};

pub(crate) use destination::{Destination, presented_tiers, request, resolve};
pub(crate) use tickets::Tickets;

use crate::connection::{Fault, Metered, Outcome};
use crate::wire::{Record, Wire};
use response::Response;

const NO_TICKET: &str = "the server issued no ticket, so nothing can resume; turn on its session tickets";

pub(crate) struct Visit<'a> {
    destination: &'a Destination,
    wire: Wire,
    /// Made once TCP is connected, as in real clients.
    pub endpoint: Option<Box<dyn Endpoint>>,
    ticket: Option<Ticket>,
    pub resumes: bool,
    state: State,
    pub outcome: Outcome,
}

enum State {
    Connecting,
    Handshake,
    Response(Response),
    /// A ticket, or the server's close, shows that it took the client's Finished.
    Closing,
    Over,
}

impl<'a> Visit<'a> {
    /// Begins to connect, from `own` if that is given.
    pub fn open(destination: &'a Destination, own: Option<SocketAddr>) -> Result<Self, Fault> {
        let stream = connect(destination.address, own).map_err(|error| faults::of_io(Phase::Connect, &error))?;
        let (mut wire, ticket) = (Wire::new(stream), destination.tickets.spend());
        wire.record = Some(Record::default());
        let (resumes, state, outcome) = (ticket.is_some(), State::Connecting, Outcome::default());
        Ok(Self { destination, wire, endpoint: None, ticket, resumes, state, outcome })
    }

    pub fn is_over(&self) -> bool {
        matches!(self.state, State::Over)
    }

    /// Does all that can be done now, and asks for the next event. The first call has no event.
    pub fn advance(&mut self, event: Option<&Event>, registry: &Registry, token: Token, scratch: &mut [u8]) {
        event.inspect(|event| self.wire.note(event));
        // On loopback `connect` is over when it returns, which spares a wait.
        let step = match event.is_some() || self.destination.address.ip().is_loopback() {
            true => self.converse(scratch),
            false => Ok(()),
        };
        let sent = self.wire.send().and_then(|()| match self.state {
            State::Over => Ok(()),
            _ => self.wire.watch(registry, token, matches!(self.state, State::Connecting)),
        });
        if let Err(fault) = step.and_then(|()| sent.map_err(|error| faults::of_io(self.phase(), &error))) {
            self.fail(fault);
        }
    }

    pub fn time_out(&mut self) {
        self.fail(Fault::timeout(self.phase(), self.destination.timeout));
    }

    fn phase(&self) -> Phase {
        match self.state {
            State::Connecting => Phase::Connect,
            State::Handshake if self.wire.unsent_bytes() as u64 == self.outcome.meter.sent => Phase::Connect,
            State::Handshake => Phase::Handshake,
            State::Response(_) => Phase::Response,
            State::Closing | State::Over => Phase::Ticket,
        }
    }

    fn fail(&mut self, fault: Fault) {
        let destination = self.destination;
        self.endpoint
            .as_mut()
            .and_then(|endpoint| endpoint.take_ticket())
            .into_iter()
            .for_each(|ticket| destination.tickets.keep(ticket));
        self.outcome.fault = Some(faults::in_context(fault, &self.outcome, destination.visitor.presented().is_some()));
        self.state = State::Over;
    }

    fn converse(&mut self, scratch: &mut [u8]) -> Result<(), Fault> {
        while !self.is_over() && self.step(scratch)?.is_ready() {}
        Ok(())
    }

    fn step(&mut self, scratch: &mut [u8]) -> Result<Poll<()>, Fault> {
        let (phase, destination) = (self.phase(), self.destination);
        let failed = |error| faults::of_tls(phase, &error);
        let Some(endpoint) = &mut self.endpoint else {
            self.endpoint = Some(destination.visitor.endpoint(self.ticket.take()).map_err(failed)?);
            self.state = State::Handshake;
            return Ok(Poll::Ready(()));
        };
        let outcome = &mut self.outcome;
        let transport = &mut Metered { meter: &mut outcome.meter, transport: &mut self.wire };
        match &mut self.state {
            State::Handshake => {
                if endpoint.handshake(transport).map_err(failed)?.is_pending() {
                    return Ok(Poll::Pending);
                }
                let meter = &*transport.meter;
                outcome.handshake_at = meter.last_write_began;
                (outcome.handshake_sent, outcome.handshake_received) = (meter.sent, meter.received);
                let retried = dissect::is_retry(&meter.first_received);
                if let Some(wanted) = &destination.wanted {
                    let got = endpoint.negotiated();
                    let phase = if self.resumes && !got.resumed { Phase::Ticket } else { phase };
                    let verdict = wanted.check_visit(&got, self.resumes, retried);
                    verdict.map_err(|detail| Fault::new(phase, Cause::Mismatch, detail))?;
                }
                self.state = match &destination.request {
                    Some(request) => {
                        let _ = endpoint.write(transport, request.as_bytes()).map_err(failed)?;
                        State::Response(Response::to(request))
                    }
                    None => {
                        endpoint.close(transport);
                        State::Closing
                    }
                };
                self.wire.record = None;
            }
            State::Response(response) => {
                let is_whole = match endpoint.read(transport, scratch) {
                    Ok(Poll::Pending) => return Ok(Poll::Pending),
                    Ok(Poll::Ready(length)) => {
                        outcome.first_byte_at.get_or_insert_with(Instant::now);
                        response.take(&scratch[..length])?
                    }
                    Err(Error::Io(error)) if error.kind() == io::ErrorKind::UnexpectedEof && response.may_end() => true,
                    Err(error) => return Err(failed(error)),
                };
                if is_whole {
                    outcome.last_byte_at = Some(Instant::now());
                    self.state = if destination.tickets.are_wanted() { State::Closing } else { State::Over };
                }
            }
            State::Closing => {
                let read = endpoint.read(transport, scratch);
                match (endpoint.take_ticket(), read) {
                    (_, Err(error)) if !matches!(error, Error::Io(_)) => return Err(failed(error)),
                    (Some(ticket), _) => destination.tickets.keep(ticket),
                    (None, Ok(read)) => return Ok(read.map(drop)),
                    (None, Err(_)) if destination.tickets.are_wanted() && !self.resumes => {
                        return Err(Fault::new(phase, Cause::Mismatch, NO_TICKET.into()));
                    }
                    (None, Err(_)) => {}
                }
                self.state = State::Over;
            }
            State::Connecting | State::Over => unreachable!("it has an endpoint, and is not over"),
        }
        Ok(Poll::Ready(()))
    }
}

fn connect(server: SocketAddr, own: Option<SocketAddr>) -> io::Result<TcpStream> {
    #[cfg(target_os = "linux")]
    let socket = Socket::new(Domain::for_address(server), Type::STREAM.nonblocking(), None)?;
    #[cfg(not(target_os = "linux"))]
    let socket = Socket::new(Domain::for_address(server), Type::STREAM, None)
        .and_then(|socket| socket.set_nonblocking(true).map(|()| socket))?;
    socket.set_tcp_nodelay(true)?;
    // Closing then resets the connection, which leaves no port in TIME_WAIT at either end.
    socket.set_linger(Some(Duration::ZERO))?;
    own.map(|own| socket.bind(&own.into())).transpose()?;
    match socket.connect(&server.into()) {
        Err(error) if error.raw_os_error() != Some(nix::libc::EINPROGRESS) => Err(error),
        _ => Ok(TcpStream::from_std(socket.into())),
    }
}
