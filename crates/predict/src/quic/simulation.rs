//! Runs a QUIC handshake between two of quinn's state machines in virtual time, over the link's own model of a path.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use pqshake_link::{Direction, Flow, PacketOutcome, Shaping};
use pqshake_net::quic::{HEADER_BYTES, PEER, Unvalidated, WindowChecks, endpoint_config, send_block, transport_config};
use pqshake_net::{SendBlock, lock};
use pqshake_results::{PathSpec, Side, Sides, Validation};
use quinn_proto::{
    ClientConfig, Connection, DatagramEvent, Endpoint, EndpointConfig, ServerConfig, TokenLog, TokenReuseError,
    TokenStore,
};

use super::Handshake;
use super::session::Script;
use crate::path::shapes;

/// How long the machine takes over its part.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    /// The time for the cryptography that follows the ClientHello and the ServerHello.
    pub compute: Sides<Duration>,
    /// The time to read a datagram and answer it.
    pub datagram: Duration,
    pub timer_lateness: Duration,
    /// `None` leaves the path's jitter out.
    pub jitter_seed: Option<u64>,
}

/// The arrival at the client of a datagram with more of the server's flight.
#[derive(Clone, Copy)]
pub(super) struct Delivery {
    /// How much of the flight has arrived with it.
    pub flight_bytes: u64,
    pub round_trips: u32,
    /// What the server had last waited for when it sent the datagram.
    pub blocked_by: Option<SendBlock>,
}

/// What the simulations of one cell share.
pub(super) struct Simulator {
    validation: Validation,
    endpoint: Arc<EndpointConfig>,
    /// The server's settings, which hold the key of its address tokens.
    server: ServerConfig,
    token: Arc<ReusableToken>,
}

impl Simulator {
    pub fn new(validation: Validation, timing: Timing) -> Self {
        let small = Handshake { first_hello_bytes: 1, retry: None, server_hello_bytes: 1, flight_bytes: 2 };
        let token = Arc::new(ReusableToken::default());
        let mut server = ServerConfig::with_crypto(Script::new(&small));
        server.validation_token.log(token.clone());
        let simulator = Self { validation, endpoint: Arc::new(endpoint_config()), server, token };
        if validation == Validation::Token
            && let Some(mut first_connection) = simulator.start(&small, &PathSpec::default(), timing)
        {
            while lock(&simulator.token.0).is_none() && first_connection.step().is_some() {}
        }
        simulator
    }

    /// Starts a handshake; `None` if quinn cannot run with the path's settings.
    pub fn start(&self, handshake: &Handshake, path: &PathSpec, timing: Timing) -> Option<Simulation> {
        let mut transport = transport_config(&path.quic()).ok()?;
        transport.max_idle_timeout(None);
        let (script, transport, origin) = (Script::new(handshake), Arc::new(transport), Instant::now());
        let (mut client, mut server) = (ClientConfig::new(script.clone()), self.server.clone());
        client.transport_config(transport.clone());
        if self.validation == Validation::Token {
            client.token_store(self.token.clone());
        }
        server.transport_config(transport).crypto = script.clone();

        let lossless = |shape: Shaping| {
            let jitter = if timing.jitter_seed.is_some() { shape.jitter } else { Duration::ZERO };
            Shaping { loss: 0.0, queue_packets: usize::MAX, jitter, ..shape }
        };
        let seeds = timing.jitter_seed.unwrap_or_default().into();
        let [up, down] = Flow { shapes: shapes(path).map(lossless), seeds, capture: false }.directions();
        let end = |server, direction| End::new(Endpoint::new(self.endpoint.clone(), server, false, None), direction);
        let mut ends = Sides { client: end(None, up), server: end(Some(Arc::new(server)), down) };
        ends.client.connection = Some(ends.client.endpoint.connect(origin, client, PEER, "localhost").ok()?.1);

        let (handshake, sends_retry) = (*handshake, self.validation == Validation::Retry);
        let mut simulation =
            Simulation { handshake, script, timing, sends_retry, origin, ends, deliveries: Vec::new() };
        // The client makes its key share first.
        simulation.ends.client.clock += timing.datagram;
        simulation.flush(Side::Client);
        Some(simulation)
    }
}

/// One simulated handshake.
pub(super) struct Simulation {
    handshake: Handshake,
    script: Arc<Script>,
    timing: Timing,
    sends_retry: bool,
    origin: Instant,
    ends: Sides<End>,
    pub deliveries: Vec<Delivery>,
}

struct End {
    endpoint: Endpoint,
    connection: Option<Connection>,
    /// The direction of the path towards its peer.
    direction: Direction,
    unread: VecDeque<Datagram>,
    /// Its own virtual time, before which it is busy.
    clock: Duration,
    bytes: Unvalidated,
    blocked_by: Option<SendBlock>,
    /// The most one-way trips of the path behind any datagram that it has read, and behind any that brought it data.
    read_one_way_trips: u32,
    data_one_way_trips: u32,
    /// Whether it has just read data, so that what it sends next is an answer and not a probe.
    has_read_data: bool,
}

struct Datagram {
    arrival: Duration,
    bytes: Vec<u8>,
    /// Counted as [`pqshake_link::Transmission`] counts them.
    one_way_trips: u32,
    blocked_by: Option<SendBlock>,
    is_retry: bool,
}

impl End {
    fn new(endpoint: Endpoint, direction: Direction) -> Self {
        Self {
            endpoint,
            connection: None,
            direction,
            unread: VecDeque::new(),
            clock: Duration::ZERO,
            bytes: Unvalidated { sent_bytes: 0, received_bytes: 0 },
            blocked_by: None,
            read_one_way_trips: 0,
            data_one_way_trips: 0,
            has_read_data: false,
        }
    }
}

impl Simulation {
    /// Lets the side with the earliest event act on it; `None` if neither has one.
    pub fn step(&mut self) -> Option<()> {
        let next = Side::BOTH.map(|side| Some((self.next_event(side)?, side)));
        let (now, side) = next.into_iter().flatten().min()?;
        self.ends[side].clock = now;
        if let Some(datagram) = self.ends[side].unread.pop_front_if(|datagram| datagram.arrival <= now) {
            self.read(side, &datagram);
        }
        self.ends[side].clock += self.timing.datagram;
        self.flush(side);
        Some(())
    }

    fn next_event(&mut self, side: Side) -> Option<Duration> {
        let end = &mut self.ends[side];
        let timer = end.connection.as_mut().and_then(Connection::poll_timeout);
        let timer = timer.map(|at| at - self.origin + self.timing.timer_lateness);
        let arrival = end.unread.front().map(|datagram| datagram.arrival);
        Some(timer.into_iter().chain(arrival).min()?.max(end.clock))
    }

    fn read(&mut self, side: Side, datagram: &Datagram) {
        let (end, mut reply) = (&mut self.ends[side], Vec::new());
        let (now, before) = (self.origin + end.clock, self.script.read_bytes(side));
        end.bytes.received_bytes += datagram.bytes.len() as u64;
        end.read_one_way_trips = end.read_one_way_trips.max(datagram.one_way_trips);
        match (end.endpoint.handle(now, PEER, None, None, datagram.bytes[..].into(), &mut reply), &mut end.connection) {
            (Some(DatagramEvent::ConnectionEvent(_, event)), Some(connection)) => connection.handle_event(event),
            (Some(DatagramEvent::NewConnection(incoming)), Some(_)) => end.endpoint.ignore(incoming),
            (Some(DatagramEvent::NewConnection(incoming)), None) => {
                if self.sends_retry && !incoming.remote_address_validated() {
                    let _in_the_reply = end.endpoint.retry(incoming, &mut reply);
                    return self.send(side, reply, datagram.one_way_trips + 1, true);
                }
                end.connection = end.endpoint.accept(incoming, now, &mut reply, None).ok().map(|(_, opened)| opened);
            }
            _ => {}
        }

        let read = self.script.read_bytes(side);
        end.has_read_data = read > before || datagram.is_retry;
        if end.has_read_data {
            end.data_one_way_trips = end.data_one_way_trips.max(datagram.one_way_trips);
        }
        let start = self.handshake.flight_start();
        let hello_end = match side {
            Side::Client => start + self.handshake.server_hello_bytes,
            Side::Server => self.handshake.client_hello_bytes(),
        };
        if before < hello_end && hello_end <= read {
            end.clock += self.timing.compute[side];
        }
        if side == Side::Client && read > before.max(start) {
            let (round_trips, blocked_by) = (end.data_one_way_trips / 2, datagram.blocked_by);
            self.deliveries.push(Delivery { flight_bytes: read - start, round_trips, blocked_by });
        }
    }

    /// Runs a side's timers, and sends all that it may.
    fn flush(&mut self, side: Side) {
        let now = self.origin + self.ends[side].clock;
        let Some(mut connection) = self.ends[side].connection.take() else { return };
        connection.handle_timeout(now);
        let checks = loop {
            let (mut bytes, crypto_frames) = (Vec::new(), connection.stats().frame_tx.crypto);
            let (made, checks) = WindowChecks::during(|| connection.poll_transmit(now, 1, &mut bytes));
            if made.is_none() {
                break checks;
            }
            let end = &self.ends[side];
            let has_data = connection.stats().frame_tx.crypto > crypto_frames;
            let answers_data = has_data && end.has_read_data && end.blocked_by.is_none();
            self.send(
                side,
                bytes,
                1 + if answers_data { end.data_one_way_trips } else { end.read_one_way_trips },
                false,
            );
        };
        let end = &mut self.ends[side];
        // Once the address is validated, a server that is past the limit and silent has nothing more to send.
        end.blocked_by = send_block(checks, if side == Side::Server { Some(end.bytes) } else { None });
        (end.connection, end.has_read_data) = (Some(connection), false);
    }

    fn send(&mut self, side: Side, bytes: Vec<u8>, one_way_trips: u32, is_retry: bool) {
        let end = &mut self.ends[side];
        end.bytes.sent_bytes += bytes.len() as u64;
        if let PacketOutcome::Arrives(arrival) = end.direction.admit(end.clock, bytes.len() + HEADER_BYTES as usize) {
            let datagram = Datagram { arrival, bytes, one_way_trips, blocked_by: end.blocked_by, is_retry };
            self.ends[side.peer()].unread.push_back(datagram);
        }
    }
}

/// The first token that the client receives, which the server takes any number of times.
#[derive(Default)]
struct ReusableToken(Mutex<Option<Bytes>>);

impl TokenStore for ReusableToken {
    fn insert(&self, _: &str, token: Bytes) {
        lock(&self.0).get_or_insert(token);
    }

    fn take(&self, _: &str) -> Option<Bytes> {
        lock(&self.0).clone()
    }
}

impl TokenLog for ReusableToken {
    fn check_and_insert(&self, _: u128, _: SystemTime, _: Duration) -> Result<(), TokenReuseError> {
        Ok(())
    }
}
