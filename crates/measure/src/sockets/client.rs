//! The client's side: opens connections, keeps their time limits, and joins both sides' outcomes.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mio::net::TcpStream;
use mio::{Token, Waker};
use pqshake_link::{End, Link, Seeds, Sending, Trace};
use pqshake_results::{Phase, Sample, Side, Sides};

use super::queueing::Loop;
use super::server::{Announcement, Report, Server};
use super::socket::Socket;
use super::{Path, Progress, WAKE, route};
use crate::channel::quic;
use crate::connection::{Attempt, Conversation, Fault, Keep, Outcome, Scratch, Setup, thread_cpu};
use crate::wire::tcp_socket;

/// Taken in turn on an emulated path, so that the server has forgotten a port when it comes again.
pub(crate) const EMULATED_PORTS: RangeInclusive<u16> = 10_000..=65_000;

pub(crate) struct Dial<'a> {
    /// Comes back when the connection has ended.
    pub id: u64,
    pub setup: &'a Arc<Setup>,
    /// With the seeds of its losses and delays; `None` is loopback.
    pub path: Option<(&'a Path, Seeds)>,
    pub timeout: Duration,
    pub keep: Keep,
}

pub(crate) struct Ended {
    pub id: u64,
    pub attempt: Attempt,
    pub trace: Option<Trace>,
}

impl Ended {
    pub fn sample(&self) -> Sample {
        let path = self.trace.as_ref().map(|trace| Box::new(route::sample(trace, &self.attempt)));
        Sample { path, ..self.attempt.sample() }
    }

    /// On QUIC, what its sender knows of each packet of the trace.
    pub fn datagrams(&self) -> Vec<Option<&quic::Datagram>> {
        self.trace.as_ref().map(|trace| route::datagrams(trace, &self.attempt)).unwrap_or_default()
    }

    /// Why each packet of the trace left when it did.
    pub fn sendings(&self) -> Vec<Sending> {
        self.trace.as_ref().map(|trace| route::sendings(trace, &self.attempt)).unwrap_or_default()
    }
}

pub(crate) struct Sockets {
    events: Loop,
    waker: Arc<Waker>,
    server: Server,
    link: Option<Arc<Link>>,
    ports: std::iter::Cycle<RangeInclusive<u16>>,
    open: HashMap<u16, Open>,
    ended: Vec<Ended>,
    scratch: Scratch,
}

struct Open {
    id: u64,
    socket: Socket,
    connected: bool,
    conversation: Conversation,
    start: Instant,
    timeout: Duration,
    /// With the progress that had been made when it was set. `None` once the client is done.
    deadline: Option<(Instant, u64)>,
    progress: Progress,
    report: Option<Report>,
    awaits_report: bool,
}

impl Sockets {
    /// With a link, the calling thread moves to its client end for good.
    pub fn start(link: Option<Arc<Link>>) -> io::Result<Self> {
        let events = Loop::new()?;
        let waker = Arc::new(Waker::new(events.poll.registry(), WAKE)?);
        let server = Server::start(link.clone(), waker.clone())?;
        link.iter().try_for_each(|link| link.join(End::Client)).map_err(io::Error::other)?;
        let (ports, open, ended) = (EMULATED_PORTS.cycle(), HashMap::new(), Vec::new());
        Ok(Self { events, waker, server, link, ports, open, ended, scratch: Scratch::default() })
    }

    /// Ends a wait in [`Self::turn`] from another thread.
    pub fn waker(&self) -> Arc<Waker> {
        self.waker.clone()
    }

    pub fn dial(&mut self, dial: &Dial) {
        let start = Instant::now();
        if let Err(error) = self.try_dial(dial) {
            let outcomes = Sides { client: Fault::of_io(Phase::Connect, &error).into(), server: Outcome::default() };
            self.ended.push(Ended { id: dial.id, attempt: Attempt { start, outcomes }, trace: None });
        }
    }

    fn try_dial(&mut self, dial: &Dial) -> io::Result<()> {
        let (own, server) = match dial.path {
            Some((path, _)) => {
                let port = self.ports.find(|port| !self.open.contains_key(port)).expect("the ports cycle");
                ((path.route.client, port), path.route.server)
            }
            None => ((Ipv4Addr::LOCALHOST, 0), Ipv4Addr::LOCALHOST),
        };
        let is_quic = dial.setup.is_quic();
        let socket = if is_quic { quic::socket(own.into())? } else { tcp_socket(own.into())? };
        socket.bind(&SocketAddr::from(own).into())?;
        let port = socket.local_addr()?.as_socket().map_or(0, |address| address.port());

        let progress = Progress::default();
        self.server
            .announce(port, Announcement { setup: dial.setup.clone(), keep: dial.keep, progress: progress.clone() });
        if let Some((link, (path, seeds))) = self.link.as_ref().zip(dial.path) {
            link.open(port, &path.flow(seeds, dial.keep == Keep::Bytes));
        }
        let mut conversation = Conversation::new(Side::Client, dial.setup.clone(), dial.keep);

        let (cpu_began, start) = (thread_cpu(), Instant::now());
        let begun = match socket.connect(&SocketAddr::from((server, self.server.ports[usize::from(is_quic)])).into()) {
            Err(error) if error.raw_os_error() == Some(nix::libc::EINPROGRESS) => Ok(()),
            other => other,
        };
        let mut socket =
            if is_quic { Socket::Udp(socket.into()) } else { Socket::Tcp(TcpStream::from_std(socket.into())) };
        if let Err(error) = begun.and_then(|()| socket.watch(self.events.poll.registry(), Token(port.into()))) {
            conversation.end(Some(Fault::of_io(Phase::Connect, &error)));
        }
        conversation.outcome.cpu += thread_cpu() - cpu_began;

        let (id, timeout, deadline) = (dial.id, dial.timeout, Some((start + dial.timeout, 0)));
        let mut open = Open {
            id,
            socket,
            connected: false,
            conversation,
            start,
            timeout,
            deadline,
            progress,
            report: None,
            awaits_report: true,
        };
        if is_quic {
            open.advance(Instant::now(), &mut self.scratch);
        }
        self.open.insert(port, open);
        self.settle(port)
    }

    /// Waits at most `until` for something to do, does it, and returns the connections that ended.
    pub fn turn(&mut self, until: Option<Instant>) -> io::Result<Vec<Ended>> {
        if self.ended.is_empty() {
            let deadlines = self.open.values().filter_map(|open| Some(open.deadline?.0));
            let timers = self.open.values().filter_map(|open| open.conversation.wakes_at());
            let mut ready = self.events.wait(deadlines.chain(timers).chain(until).min())?;
            let now = Instant::now();
            let due = self.open.iter().filter(|(_, open)| open.conversation.wakes_at().is_some_and(|at| at <= now));
            ready.extend(due.map(|(&port, _)| (Token(port.into()), now)));
            for (token, since) in ready {
                let port = token.0 as u16;
                if let Some(open) = self.open.get_mut(&port).filter(|_| token != WAKE) {
                    open.advance(since, &mut self.scratch);
                    self.settle(port)?;
                }
            }
            while let Ok(report) = self.server.reports.try_recv() {
                let port = report.port;
                if let Some(open) = self.open.get_mut(&port) {
                    (open.report, open.awaits_report) = (Some(report), false);
                    self.settle(port)?;
                }
            }
            let now = Instant::now();
            let overdue: Vec<_> =
                self.open.iter_mut().filter_map(|(&port, open)| open.expire(now).then_some(port)).collect();
            overdue.into_iter().try_for_each(|port| self.settle(port))?;
        }
        Ok(std::mem::take(&mut self.ended))
    }

    /// Passes one side's failure on to the other, and closes the connection once both are done.
    fn settle(&mut self, port: u16) -> io::Result<()> {
        let open = self.open.get_mut(&port).expect("it is open");
        if open.report.as_ref().is_some_and(|report| report.outcome.fault.is_some()) {
            open.conversation.end(None);
        }
        if !open.conversation.is_over() {
            return Ok(());
        }
        let must_tell = open.conversation.outcome.fault.is_some() || open.conversation.setup.server_lingers();
        if open.deadline.take().is_some() && open.awaits_report && must_tell {
            open.awaits_report = self.server.abort(port)?;
        }
        if !open.awaits_report {
            let open = self.open.remove(&port).expect("it is open");
            // The link lets go first, so that the teardown is no part of the trace.
            let trace = self.link.as_ref().map(|link| link.close(port));
            drop(open.socket);
            let server = open.report.map_or_else(Outcome::default, |Report { outcome, socket, .. }| {
                drop(socket);
                outcome
            });
            let mut attempt =
                Attempt { start: open.start, outcomes: Sides { client: open.conversation.outcome, server } };
            attempt.enforce(open.timeout);
            let trace = trace.map(|trace| route::with_bare_datagrams(trace, &attempt));
            self.ended.push(Ended { id: open.id, attempt, trace });
        }
        Ok(())
    }
}

impl Open {
    fn advance(&mut self, ready_since: Instant, scratch: &mut Scratch) {
        let conversation = &mut self.conversation;
        if conversation.phase() == Phase::Handshake {
            conversation.outcome.queued += ready_since.elapsed();
        }
        // The first event says that `connect` is over. As in real clients, the key share is made after it.
        if !std::mem::replace(&mut self.connected, true)
            && let Socket::Tcp(stream) = &self.socket
            && let Ok(Some(error)) | Err(error) = stream.take_error()
        {
            conversation.end(Some(Fault::of_io(Phase::Connect, &error)));
        }
        conversation.advance(self.socket.transport(), scratch);
        self.progress.set(Side::Client, conversation.outcome.meter.received);
    }

    /// Whether it has just timed out. After the handshake, only a stall does.
    fn expire(&mut self, now: Instant) -> bool {
        let Some((_, progress)) = self.deadline.filter(|&(deadline, _)| deadline <= now) else {
            return false;
        };
        let phase = if self.connected { self.conversation.phase() } else { Phase::Connect };
        if phase > Phase::Handshake && self.progress.total() > progress {
            self.deadline = Some((now + self.timeout, self.progress.total()));
            return false;
        }
        self.conversation.end(Some(Fault::timeout(phase, self.timeout)));
        true
    }
}
