//! Blocking TCP over the link, with no TLS.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use pqshake_link::{End, Flow, Link, Shaping, TcpSettings};
use socket2::{Domain, Socket, Type};

const PORT: u16 = 7;
const PATIENCE: Duration = Duration::from_secs(60);

/// A link with a server that answers each number with that many bytes, in one write.
pub struct Rig {
    pub link: Link,
    /// Of the latest connection.
    pub port: u16,
}

pub struct Connection {
    socket: TcpStream,
    /// Just before `connect`.
    pub start: Instant,
}

pub fn shape(rtt_ms: u64) -> Shaping {
    let delay = Duration::from_millis(rtt_ms) / 2;
    Shaping { delay, jitter: Duration::ZERO, loss: 0.0, burst: None, bit_per_s: None, queue_packets: 1000 }
}

impl Rig {
    /// Leaves the calling thread at the client's end.
    pub fn start() -> Self {
        let link = Link::start(1500).unwrap();
        link.join(End::Server).unwrap();
        let listener = TcpListener::bind(("0.0.0.0", PORT)).unwrap();
        thread::spawn(move || {
            for mut socket in listener.incoming().flatten() {
                socket.set_nodelay(true).unwrap();
                thread::spawn(move || -> std::io::Result<()> {
                    let mut wanted = [0; 4];
                    loop {
                        socket.read_exact(&mut wanted)?;
                        socket.write_all(&vec![0; u32::from_be_bytes(wanted) as usize])?;
                    }
                });
            }
        });
        link.join(End::Client).unwrap();
        Self { link, port: 10_000 }
    }

    pub fn connect(&mut self, shapes: [Shaping; 2], initcwnd: u32) -> Connection {
        let route = self.link.route(&TcpSettings { mtu: 1500, initcwnd, cc: "cubic".into() }).unwrap();
        self.port += 1;
        let (port, socket) = (self.port, Socket::new(Domain::IPV4, Type::STREAM, None).unwrap());
        socket.set_tcp_nodelay(true).and(socket.set_read_timeout(Some(PATIENCE))).unwrap();
        socket.bind(&SocketAddr::from((route.client, port)).into()).unwrap();
        self.link.open(port, &Flow { shapes, seeds: u64::from(port).into(), capture: false });
        let start = Instant::now();
        socket.connect_timeout(&SocketAddr::from((route.server, PORT)).into(), PATIENCE).unwrap();
        Connection { socket: socket.into(), start }
    }
}

impl Connection {
    /// Returns the time from the request to the last byte.
    pub fn fetch(&mut self, bytes: u32) -> Duration {
        let (mut reply, start) = (vec![0; bytes as usize], Instant::now());
        self.socket.write_all(&bytes.to_be_bytes()).and_then(|()| self.socket.read_exact(&mut reply)).unwrap();
        start.elapsed()
    }
}
