//! The thread that runs the server's end of each connection over sockets. It serves only announced clients.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use mio::Waker;
use pqshake_link::{End, Link};
use pqshake_net::{Admission, Announcement, Announcements, Driver, Fault, Listener, Options, Outcome, Socket, lock};
use pqshake_results::{Phase, Transport};

use crate::driver_thread;

/// In its own namespace the server takes the port that lets Wireshark recognise TLS.
const HTTPS_PORT: u16 = 443;

/// The server's end of a connection that has ended.
pub(super) struct ServerEnd {
    /// The client's port, which names a connection on both threads.
    pub port: u16,
    pub outcome: Outcome,
    /// Still open, since closing it would discard what the client has yet to read.
    pub socket: Option<Socket>,
}

/// The client's handle on the server's thread.
pub(super) struct ServerThread {
    pub ended: Receiver<ServerEnd>,
    tcp_port: u16,
    udp_port: u16,
    announced: Announcements,
    aborts: Sender<u16>,
    waker: Waker,
}

impl ServerThread {
    /// Starts the thread, which runs until the process ends. It wakes `client` whenever a connection has ended.
    pub fn start(link: Option<Arc<Link>>, client: Arc<Waker>) -> io::Result<Self> {
        let ((report, ended), (aborts, aborted)) = (channel(), channel());
        let announced = Announcements::default();
        let (admission, announcements) = (Admission::Announced(announced.clone()), announced.clone());
        let ([tcp_port, udp_port], waker) = driver_thread::spawn(
            "server",
            move || listen(link.as_deref(), admission),
            move |driver| serve(driver, &announcements, &aborted, &report, &client),
        )?;
        Ok(Self { ended, tcp_port, udp_port, announced, aborts, waker })
    }

    /// The port on which the server listens for a transport.
    pub fn port(&self, transport: Transport) -> u16 {
        if transport == Transport::Tcp { self.tcp_port } else { self.udp_port }
    }

    /// Says how to serve the client on `port`. This does not wake the thread, which would disturb the timed handshake.
    pub fn announce(&self, port: u16, announcement: Announcement) {
        lock(&self.announced).insert(port, announcement);
    }

    /// Ends the server's side of a connection, and returns whether a [`ServerEnd`] will follow. None does for a
    /// connection that was never accepted.
    pub fn abort(&self, port: u16) -> io::Result<bool> {
        let was_accepted = lock(&self.announced).remove(&port).is_none();
        if was_accepted {
            self.aborts.send(port).map_err(io::Error::other)?;
            self.waker.wake()?;
        }
        Ok(was_accepted)
    }
}

/// With a link, the calling thread moves to its server end.
fn listen(link: Option<&Link>, admission: Admission) -> io::Result<(Driver, ([u16; 2], Waker))> {
    let mut address = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
    if let Some(link) = link {
        link.join(End::Server).map_err(io::Error::other)?;
        address = (Ipv4Addr::UNSPECIFIED, HTTPS_PORT).into();
    }
    let listener = Listener::bind(address, &[Transport::Tcp, Transport::Quic], admission)?;
    let ports = [listener.port(Transport::Tcp)?, listener.port(Transport::Quic)?];
    let mut driver = Driver::new(Options { keeps_sockets: true, ..Options::default() })?;
    driver.listen(listener)?;
    let waker = driver.waker()?;
    Ok((driver, (ports, waker)))
}

fn serve(
    mut driver: Driver,
    announcements: &Announcements,
    aborted: &Receiver<u16>,
    report: &Sender<ServerEnd>,
    client: &Waker,
) {
    // Both calls fail only when the client is gone.
    let hand_over = |end| {
        let _ = report.send(end);
        let _ = client.wake();
    };
    loop {
        for ended in driver.turn(None).expect("the poll is valid") {
            hand_over(ServerEnd { port: ended.peer.port(), outcome: ended.outcome, socket: ended.socket });
        }
        for port in aborted.try_iter() {
            if let Some(id) = driver.accepted_from(port) {
                driver.abort(id);
            }
        }
        // Clients that wait for an `accept` that has failed would otherwise time out, or count that wait as their time.
        for error in driver.take_accept_errors() {
            for (port, _) in lock(announcements).extract_if(|_, announcement| announcement.server.quic.is_none()) {
                let error = io::Error::from_raw_os_error(error.raw_os_error().unwrap_or_default());
                hand_over(ServerEnd { port, outcome: Fault::of(Phase::Connect, error).into(), socket: None });
            }
        }
    }
}
