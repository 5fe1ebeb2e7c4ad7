//! The server's thread. It answers only the connections that the client has announced.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use mio::net::{TcpListener, UdpSocket};
use mio::{Interest, Token, Waker};
use pqshake_link::{End, Link};
use pqshake_results::{Phase, Side};
use socket2::{Domain, SockRef, Type};

use super::queueing::Loop;
use super::socket::{Share, Socket};
use super::{Progress, WAKE, lock};
use crate::channel::quic;
use crate::connection::{Conversation, Fault, Keep, Outcome, Scratch, Setup, thread_cpu};

const LISTENER: Token = Token(WAKE.0 + 1);
const DATAGRAMS: Token = Token(WAKE.0 + 2);
/// In its own namespace the server takes the port that lets Wireshark recognise TLS.
const HTTPS_PORT: u16 = 443;

pub(super) struct Announcement {
    pub setup: Arc<Setup>,
    pub keep: Keep,
    pub progress: Progress,
}

pub(super) struct Report {
    pub port: u16,
    pub outcome: Outcome,
    /// Closing it would discard what the client has yet to read. `None` if it could not be accepted.
    pub socket: Option<Socket>,
}

/// The client's handle on the server.
pub(super) struct Server {
    /// On TCP and on UDP.
    pub ports: [u16; 2],
    pub reports: Receiver<Report>,
    announced: Arc<Mutex<HashMap<u16, Announcement>>>,
    aborts: Sender<u16>,
    waker: Waker,
}

impl Server {
    /// The thread runs until the process ends. `client` is woken for each report.
    pub fn start(link: Option<Arc<Link>>, client: Arc<Waker>) -> io::Result<Self> {
        let events = Loop::new()?;
        let waker = Waker::new(events.poll.registry(), WAKE)?;
        let ((report, reports), (aborts, aborted), (listening, ports)) = (channel(), channel(), channel());
        let announced = Arc::default();
        let shared = Arc::clone(&announced);
        std::thread::Builder::new().name("server".into()).spawn(move || match listen(link.as_deref(), &events) {
            Err(error) => drop(listening.send(Err(error))),
            Ok((listener, datagrams)) => {
                let ports = || Ok([listener.local_addr()?.port(), datagrams.local_addr()?.port()]);
                let _ = listening.send(ports());
                let open = HashMap::new();
                Thread {
                    events,
                    listener,
                    datagrams: Arc::new(datagrams),
                    announced: shared,
                    aborted,
                    report,
                    client,
                    open,
                    scratch: Scratch::default(),
                }
                .run();
            }
        })?;
        Ok(Self { ports: ports.recv().map_err(io::Error::other)??, reports, announced, aborts, waker })
    }

    /// Needs no wake-up, which would run beside the handshake that is about to be timed.
    pub fn announce(&self, port: u16, announcement: Announcement) {
        lock(&self.announced).insert(port, announcement);
    }

    /// Whether a report will follow. None does if the connection was never accepted.
    pub fn abort(&self, port: u16) -> io::Result<bool> {
        let accepted = lock(&self.announced).remove(&port).is_none();
        if accepted {
            self.aborts.send(port).map_err(io::Error::other)?;
            self.waker.wake()?;
        }
        Ok(accepted)
    }
}

fn listen(link: Option<&Link>, events: &Loop) -> io::Result<(TcpListener, UdpSocket)> {
    let address = match link {
        Some(link) => link.join(End::Server).map(|()| (Ipv4Addr::UNSPECIFIED, HTTPS_PORT)).map_err(io::Error::other)?,
        None => (Ipv4Addr::LOCALHOST, 0),
    };
    let socket = socket2::Socket::new(Domain::IPV4, Type::STREAM, None)?;
    socket.set_nonblocking(true)?;
    socket.bind(&SocketAddr::from(address).into())?;
    socket.listen(1024)?;
    let mut listener = TcpListener::from_std(socket.into());
    events.poll.registry().register(&mut listener, LISTENER, Interest::READABLE)?;

    let socket = quic::socket(address.into())?;
    socket.bind(&SocketAddr::from(address).into())?;
    let mut datagrams = UdpSocket::from_std(socket.into());
    events.poll.registry().register(&mut datagrams, DATAGRAMS, Interest::READABLE)?;
    Ok((listener, datagrams))
}

struct Thread {
    events: Loop,
    listener: TcpListener,
    datagrams: Arc<UdpSocket>,
    announced: Arc<Mutex<HashMap<u16, Announcement>>>,
    aborted: Receiver<u16>,
    report: Sender<Report>,
    client: Arc<Waker>,
    open: HashMap<u16, (Socket, Conversation, Progress)>,
    scratch: Scratch,
}

impl Thread {
    fn run(mut self) {
        loop {
            let timer = self.open.values().filter_map(|(_, conversation, _)| conversation.wakes_at()).min();
            for (token, since) in self.events.wait(timer).expect("the poll is valid") {
                match token {
                    LISTENER => self.accept_all(),
                    DATAGRAMS => self.sort_datagrams(since),
                    WAKE => {
                        while let Ok(port) = self.aborted.try_recv() {
                            self.finish(port);
                        }
                    }
                    Token(port) => self.advance(port as u16, since.elapsed()),
                }
            }
            let now = Instant::now();
            let due = self
                .open
                .iter()
                .filter(|(_, (_, conversation, _))| conversation.wakes_at().is_some_and(|at| at <= now));
            Vec::from_iter(due.map(|(&port, _)| port)).into_iter().for_each(|port| self.advance(port, Duration::ZERO));
        }
    }

    fn accept_all(&mut self) {
        loop {
            match self.accept() {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return,
                Err(error) if error.kind() != io::ErrorKind::ConnectionAborted => return self.fail_waiting(&error),
                _ => {}
            }
        }
    }

    /// Those that wait for an `accept` that has failed would otherwise time out, or count that wait as their time.
    fn fail_waiting(&mut self, error: &io::Error) {
        for (port, _) in lock(&self.announced).extract_if(|_, announcement| !announcement.setup.is_quic()) {
            let outcome = Fault::of_io(Phase::Connect, error).into();
            let _ = self.report.send(Report { port, outcome, socket: None });
        }
        let _ = self.client.wake();
    }

    fn accept(&mut self) -> io::Result<()> {
        let began = thread_cpu();
        let (stream, peer) = self.listener.accept()?;
        let ready = stream.set_nodelay(true);
        if let Some(conversation) = self.admit(peer.port(), Socket::Tcp(stream), ready) {
            conversation.outcome.cpu += thread_cpu() - began;
            self.advance(peer.port(), Duration::ZERO);
        }
        Ok(())
    }

    /// `None` unless it was announced.
    fn admit(&mut self, port: u16, mut socket: Socket, ready: io::Result<()>) -> Option<&mut Conversation> {
        let Announcement { setup, keep, progress } = lock(&self.announced).remove(&port)?;
        let mut conversation = Conversation::new(Side::Server, setup, keep);
        if let Err(error) = ready.and_then(|()| socket.watch(self.events.poll.registry(), Token(port.into()))) {
            conversation.end(Some(Fault::of_io(Phase::Connect, &error)));
        }
        Some(&mut self.open.entry(port).insert_entry((socket, conversation, progress)).into_mut().1)
    }

    /// A connection has its turn once all that has arrived for it is sorted.
    fn sort_datagrams(&mut self, since: Instant) {
        let (mut ports, mut cpu) = (Vec::new(), thread_cpu());
        while let Ok((length, client)) = self.datagrams.recv_from(&mut self.scratch.0) {
            let port = client.port();
            if !self.open.contains_key(&port) {
                let share = Share { socket: self.datagrams.clone(), client, arrived: VecDeque::new() };
                self.admit(port, Socket::Shared(share), Ok(()));
            }
            if let Some((Socket::Shared(share), conversation, _)) = self.open.get_mut(&port) {
                share.arrived.push_back(self.scratch.0[..length].into());
                let before = std::mem::replace(&mut cpu, thread_cpu());
                conversation.outcome.cpu += cpu - before;
                ports.extend((!ports.contains(&port)).then_some(port));
            }
        }
        for port in ports {
            self.events.note_serving(port);
            self.advance(port, since.elapsed());
        }
    }

    fn advance(&mut self, port: u16, waited: Duration) {
        let Some((socket, conversation, progress)) = self.open.get_mut(&port) else {
            return;
        };
        // Once its flight is out, a wait here no longer delays the client's handshake.
        if conversation.outcome.meter.sent == 0 {
            conversation.outcome.queued += waited;
        }
        conversation.advance(socket.transport(), &mut self.scratch);
        progress.set(Side::Server, conversation.outcome.meter.received);
        if conversation.is_over() {
            self.finish(port);
        }
    }

    fn finish(&mut self, port: u16) {
        if let Some((mut socket, mut conversation, _)) = self.open.remove(&port) {
            conversation.end(None);
            // Each of these fails only for a socket that is already dead or a client that is gone.
            if let Socket::Tcp(stream) = &mut socket {
                let _ = self.events.poll.registry().deregister(stream);
                let _ = SockRef::from(&*stream).set_linger(Some(Duration::ZERO));
            }
            let _ = self.report.send(Report { port, outcome: conversation.outcome, socket: Some(socket) });
            let _ = self.client.wake();
        }
    }
}
