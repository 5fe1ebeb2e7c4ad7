//! Connects a cell's client to its server over sockets, with each on its own thread, and joins their outcomes.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mio::Waker;
use pqshake_link::{End, Link, Trace};
use pqshake_net::{
    Announcement, Attempt, Connection, ConnectionId, Driver, Ended, Fault, Options, Outcome, Progress, Recording,
    Timeout, open_socket,
};
use pqshake_results::{Phase, Sample, Sides};

use super::endpoints::Endpoints;
use super::sample::{sample, with_bare_datagrams};
use super::server_thread::{ServerEnd, ServerThread};
use crate::path::{EMULATED_PORTS, SamplePath};

/// One connection to make.
pub(super) struct Dial<'a> {
    /// The number of its sample, which comes back when it has ended.
    pub number: u64,
    pub endpoints: &'a Endpoints,
    /// The emulated path; `None` is loopback.
    pub path: Option<&'a SamplePath>,
    pub timeout: Duration,
    pub recording: Recording,
}

/// A connection of which both ends are done.
pub(crate) struct Finished {
    /// The number that it was dialled with.
    pub number: u64,
    pub attempt: Attempt,
    /// Its packets, if it crossed an emulated path.
    pub trace: Option<Trace>,
    /// The round-trip time of its path, if that was drawn from an audience.
    pub drawn_rtt_ms: Option<f64>,
}

impl Finished {
    /// An attempt of which nothing is known but its client's fault.
    pub(super) fn failed(number: u64, start: Instant, fault: Fault) -> Self {
        let outcomes = Sides { client: fault.into(), server: Outcome::default() };
        Self { number, attempt: Attempt { start, outcomes }, trace: None, drawn_rtt_ms: None }
    }

    /// The record of this connection in the results.
    pub fn sample(&self) -> Sample {
        let mut sample = sample(&self.attempt, self.trace.as_ref());
        if let Some(path) = &mut sample.path {
            path.rtt_ms = self.drawn_rtt_ms;
        }
        sample
    }
}

/// The client's thread of all connections over loopback or an emulated path.
pub(crate) struct Sockets {
    driver: Driver,
    waker: Arc<Waker>,
    server: ServerThread,
    link: Option<Arc<Link>>,
    emulated_ports: std::iter::Cycle<RangeInclusive<u16>>,
    /// By the client's port.
    open: HashMap<u16, Open>,
    ports: HashMap<ConnectionId, u16>,
    finished: Vec<Finished>,
}

struct Open {
    number: u64,
    id: ConnectionId,
    timeout: Duration,
    drawn_rtt_ms: Option<f64>,
    must_abort_server: bool,
    client: Option<Ended>,
    server: Option<ServerEnd>,
}

impl Sockets {
    /// Starts the server's thread. With a link, the calling thread moves to its client end for good.
    pub fn start(link: Option<Arc<Link>>) -> io::Result<Self> {
        let driver = Driver::new(Options { keeps_sockets: true, ..Options::default() })?;
        let waker = Arc::new(driver.waker()?);
        let server = ServerThread::start(link.clone(), waker.clone())?;
        if let Some(link) = &link {
            link.join(End::Client).map_err(io::Error::other)?;
        }
        let (open, ports, finished) = Default::default();
        Ok(Self { driver, waker, server, link, emulated_ports: EMULATED_PORTS.cycle(), open, ports, finished })
    }

    /// A handle with which another thread can end a wait in [`Self::turn`].
    pub fn waker(&self) -> Arc<Waker> {
        self.waker.clone()
    }

    /// Starts a connection, and returns its id unless it failed at once. [`Self::turn`] returns it once it has ended.
    pub(super) fn dial(&mut self, dial: &Dial) -> Option<ConnectionId> {
        let start = Instant::now();
        match self.try_dial(dial) {
            Ok(id) => Some(id),
            Err(error) => {
                self.finished.push(Finished::failed(dial.number, start, Fault::of(Phase::Connect, error)));
                None
            }
        }
    }

    /// Lets a connection send the requests that its queue has been given.
    pub(super) fn wake(&mut self, id: ConnectionId) {
        self.driver.wake(id);
    }

    /// Ends a connection without a fault, unless it has ended already.
    pub(super) fn abort(&mut self, id: ConnectionId) {
        self.driver.abort(id);
    }

    fn try_dial(&mut self, dial: &Dial) -> io::Result<ConnectionId> {
        let &Dial { number, endpoints: Endpoints { client, server, .. }, path, timeout, recording } = dial;
        let (local, server_ip) = match path {
            Some(path) => {
                let port = self.emulated_ports.find(|port| !self.open.contains_key(port)).expect("the ports cycle");
                (SocketAddr::from((path.route.client, port)), path.route.server)
            }
            None => ((Ipv4Addr::LOCALHOST, 0).into(), Ipv4Addr::LOCALHOST),
        };
        let socket = open_socket(client.transport(), local)?;
        socket.bind(&local.into())?;
        let port = socket.local_addr()?.as_socket().map_or(0, |address| address.port());

        let progress = Progress::default();
        self.server.announce(port, Announcement { server: server.clone(), recording, progress: progress.clone() });
        if let Some((link, path)) = self.link.as_ref().zip(path) {
            link.open_on(port, path.open.clone());
        }
        let mut connection = Connection::client(client.clone(), recording);
        connection.progress = Some(progress);
        let address = (server_ip, self.server.port(client.transport())).into();
        let id = self.driver.connect(connection, socket, address, Timeout::Stall(timeout));
        let (must_abort_server, drawn_rtt_ms) = (server.must_be_aborted(), path.and_then(|path| path.drawn_rtt_ms));
        self.open
            .insert(port, Open { number, id, timeout, drawn_rtt_ms, must_abort_server, client: None, server: None });
        self.ports.insert(id, port);
        Ok(id)
    }

    /// Waits until there is something to do or `until` has come, does it, and returns the connections that have ended.
    pub fn turn(&mut self, until: Option<Instant>) -> io::Result<Vec<Finished>> {
        let until = if self.finished.is_empty() { until } else { Some(Instant::now()) };
        for client in self.driver.turn(until)? {
            let port = self.ports.remove(&client.id).expect("it was dialled");
            let open = self.open.get_mut(&port).expect("it is open");
            let must_abort = open.must_abort_server || client.outcome.fault.is_some();
            open.client = Some(client);
            if open.server.is_some() || must_abort && !self.server.abort(port)? {
                self.finish(port);
            }
        }
        while let Ok(server) = self.server.ended.try_recv() {
            let (port, has_failed) = (server.port, server.outcome.fault.is_some());
            let Some(open) = self.open.get_mut(&port) else { continue };
            open.server = Some(server);
            if open.client.is_some() {
                self.finish(port);
            } else if has_failed {
                self.driver.abort(open.id);
            }
        }
        Ok(std::mem::take(&mut self.finished))
    }

    /// Closes the sockets of a connection whose client has ended, and whose server has ended or never began.
    fn finish(&mut self, port: u16) {
        let open = self.open.remove(&port).expect("it is open");
        let client = open.client.expect("it has ended");
        // The link lets go first, so that the teardown is no part of the trace.
        let trace = self.link.as_ref().map(|link| link.close(port));
        drop(client.socket);
        let server = open.server.map_or_else(Outcome::default, |ServerEnd { outcome, socket, .. }| {
            drop(socket);
            outcome
        });
        let mut attempt = Attempt { start: client.start, outcomes: Sides { client: client.outcome, server } };
        attempt.enforce_timeout(open.timeout);
        let trace = trace.map(|trace| with_bare_datagrams(trace, &attempt));
        self.finished.push(Finished { number: open.number, attempt, trace, drawn_rtt_ms: open.drawn_rtt_ms });
    }
}
