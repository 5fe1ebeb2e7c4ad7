//! The server's thread. It answers only the connections that the client has announced.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mio::net::{TcpListener, TcpStream};
use mio::{Interest, Token, Waker};
use pqshake_link::{End, Link};
use pqshake_results::{Phase, Side};
use socket2::{Domain, SockRef, Socket, Type};

use super::queueing::Loop;
use super::{BOTH_WAYS, Progress, WAKE, lock};
use crate::connection::{Conversation, Fault, Keep, Outcome, Scratch, Setup, thread_cpu};

const LISTENER: Token = Token(WAKE.0 + 1);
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
    /// Closing it would discard what the client has yet to read.
    pub socket: TcpStream,
}

/// The client's handle on the server.
pub(super) struct Server {
    pub port: u16,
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
        let ((report, reports), (aborts, aborted), (listening, port)) = (channel(), channel(), channel());
        let announced = Arc::default();
        let shared = Arc::clone(&announced);
        std::thread::Builder::new().name("server".into()).spawn(move || match listen(link.as_deref(), &events) {
            Err(error) => drop(listening.send(Err(error))),
            Ok(listener) => {
                let _ = listening.send(listener.local_addr().map(|address| address.port()));
                let open = HashMap::new();
                Thread {
                    events,
                    listener,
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
        Ok(Self { port: port.recv().map_err(io::Error::other)??, reports, announced, aborts, waker })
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

fn listen(link: Option<&Link>, events: &Loop) -> io::Result<TcpListener> {
    let address = match link {
        Some(link) => link.join(End::Server).map(|()| (Ipv4Addr::UNSPECIFIED, HTTPS_PORT)).map_err(io::Error::other)?,
        None => (Ipv4Addr::LOCALHOST, 0),
    };
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
    socket.set_nonblocking(true)?;
    socket.bind(&SocketAddr::from(address).into())?;
    socket.listen(1024)?;
    let mut listener = TcpListener::from_std(socket.into());
    events.poll.registry().register(&mut listener, LISTENER, Interest::READABLE)?;
    Ok(listener)
}

struct Thread {
    events: Loop,
    listener: TcpListener,
    announced: Arc<Mutex<HashMap<u16, Announcement>>>,
    aborted: Receiver<u16>,
    report: Sender<Report>,
    client: Arc<Waker>,
    open: HashMap<u16, (TcpStream, Conversation, Progress)>,
    scratch: Scratch,
}

impl Thread {
    fn run(mut self) {
        loop {
            for (token, since) in self.events.wait(None).expect("the poll is valid") {
                match token {
                    LISTENER => while self.accept().is_ok() {},
                    WAKE => {
                        while let Ok(port) = self.aborted.try_recv() {
                            self.finish(port);
                        }
                    }
                    Token(port) => self.advance(port as u16, since.elapsed()),
                }
            }
        }
    }

    fn accept(&mut self) -> io::Result<()> {
        let began = thread_cpu();
        let (mut socket, peer) = self.listener.accept()?;
        let port = peer.port();
        let Some(Announcement { setup, keep, progress }) = lock(&self.announced).remove(&port) else {
            return Ok(());
        };
        let mut conversation = Conversation::new(Side::Server, setup, keep);
        let registered = socket
            .set_nodelay(true)
            .and_then(|()| self.events.poll.registry().register(&mut socket, Token(port.into()), BOTH_WAYS));
        if let Err(error) = registered {
            conversation.end(Some(Fault::of_io(Phase::Connect, &error)));
        }
        conversation.outcome.cpu += thread_cpu() - began;
        self.open.insert(port, (socket, conversation, progress));
        self.advance(port, Duration::ZERO);
        Ok(())
    }

    fn advance(&mut self, port: u16, waited: Duration) {
        let Some((socket, conversation, progress)) = self.open.get_mut(&port) else {
            return;
        };
        // Once its flight is out, a wait here no longer delays the client's handshake.
        if conversation.outcome.meter.sent == 0 {
            conversation.outcome.queued += waited;
        }
        conversation.advance(socket, &mut self.scratch);
        progress.set(Side::Server, conversation.outcome.meter.received);
        if conversation.is_over() {
            self.finish(port);
        }
    }

    fn finish(&mut self, port: u16) {
        if let Some((mut socket, conversation, _)) = self.open.remove(&port) {
            // Each of these fails only for a socket that is already dead or a client that is gone.
            let _ = self.events.poll.registry().deregister(&mut socket);
            let _ = SockRef::from(&socket).set_linger(Some(Duration::ZERO));
            let _ = self.report.send(Report { port, outcome: conversation.outcome, socket });
            let _ = self.client.wake();
        }
    }
}
