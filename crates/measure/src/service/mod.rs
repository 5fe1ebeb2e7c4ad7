//! The built-in server: TLS 1.3 and just enough HTTP, on TCP and on QUIC, with a readiness loop on each thread.

mod guest;
mod host;
mod quic_host;

use std::collections::HashSet;
use std::io;
use std::net::{SocketAddr, TcpListener, UdpSocket};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use pqshake_catalogue::{Cipher, Kex};
use pqshake_results::{Http, QuicSpec, Side, Transport, Validation};
use pqshake_tls::pki::Chain;
use pqshake_tls::{Config, Context, Error, Role};
use serde::{Deserialize, Serialize};
use socket2::{Domain, Socket, Type};

use crate::channel::quic;
pub use crate::servers::{COMMAND, serve};
use crate::sockets::lock;
use crate::web::Pages;

const BACKLOG: i32 = 4096;
/// Of one thread, and more than `load --connections` may ask for. Each takes tens of kilobytes.
const MAX_GUESTS: usize = 60_000;
/// How a warning about a failed `accept` begins.
pub(crate) const CANNOT_ACCEPT: &str = "cannot accept a connection";

#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub address: SocketAddr,
    pub threads: usize,
    pub stack: String,
    pub implementation: Option<String>,
    pub providers: Vec<PathBuf>,
    pub groups: Vec<Kex>,
    pub cipher: Cipher,
    pub chain: Chain,
    /// Clients must present a chain under this one's root.
    pub client_chain: Option<Chain>,
    /// Of every page whose path is not a size.
    pub response_bytes: u64,
    /// These decide its transports.
    pub https: Vec<Http>,
    pub early_data: bool,
    pub quic: Option<QuicSpec>,
    pub validation: Validation,
}

impl Settings {
    /// Whether its stack can do all that it asks for.
    pub fn check(&self) -> Result<(), Error> {
        self.context(Transport::Tcp).and_then(|_| self.quic()).map(drop)
    }

    fn quic(&self) -> Result<Option<Arc<quic::Settings>>, Error> {
        let of = |spec| quic::Settings::new(&*self.context(Transport::Quic)?, Side::Server, spec, self.validation);
        self.quic.as_ref().map(of).transpose()
    }

    pub fn context(&self, transport: Transport) -> Result<Box<dyn Context>, Error> {
        let https =
            Http::ALL.into_iter().rev().filter(|http| http.transport() == transport && self.https.contains(http));
        pqshake_tls::stack(&self.stack).map_err(Error::Unsupported)?.configure(&Config {
            role: Role::Server,
            groups: self.groups.iter().collect(),
            key_shares: 0,
            cipher: self.cipher,
            identity: Some(&self.chain),
            peer: self.client_chain.as_ref(),
            implementation: self.implementation.as_deref(),
            key_log: None,
            alpn: if self.https == [Http::One] { Vec::new() } else { https.map(Http::alpn).collect() },
            early_data: self.early_data,
        })
    }
}

/// Its threads run until the process ends.
pub struct Service {
    pub address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    context: Box<dyn Context>,
    pages: Pages,
    early_data: bool,
    handshakes: AtomicU64,
    warn: fn(&str),
    /// The warnings that have been given.
    warned: Mutex<HashSet<String>>,
}

impl Shared {
    /// Each different error is told once.
    fn note_failed_accept(&self, error: &io::Error) {
        let warning = format!("{CANNOT_ACCEPT}: {}", crate::environment::with_remedy(error));
        if lock(&self.warned).insert(warning.clone()) {
            (self.warn)(&warning);
        }
    }
}

impl Service {
    /// `warn` is told of what goes wrong while it serves.
    pub fn start(settings: &Settings, warn: fn(&str)) -> io::Result<Self> {
        crate::environment::allow_most_descriptors();
        let (context, quic) = (settings.context(Transport::Tcp), settings.quic().map_err(io::Error::other)?);
        let (pages, early_data) = (Pages(settings.response_bytes), settings.early_data);
        let (context, warned) = (context.map_err(io::Error::other)?, Mutex::default());
        let shared = Arc::new(Shared { context, pages, early_data, handshakes: 0.into(), warn, warned });
        let has_tcp = settings.https.iter().any(|http| http.transport() == Transport::Tcp);
        // The threads' listeners share their port, and would share it with another server of this user too.
        let mut address = settings.address;
        if has_tcp {
            address = TcpListener::bind(address)?.local_addr()?;
        }
        if quic.is_some() {
            address = UdpSocket::bind(address)?.local_addr()?;
        }
        let thread = || std::thread::Builder::new().name("serve".into());
        for _ in 0..settings.threads {
            if has_tcp {
                let (host, shared) = (host::Host::new(listen(address)?)?, shared.clone());
                thread().spawn(move || host.run(&shared))?;
            }
            if let Some(quic) = &quic {
                let (host, shared) = (quic_host::QuicHost::new(address, quic.clone())?, shared.clone());
                thread().spawn(move || host.run(&shared))?;
            }
        }
        Ok(Self { address, shared })
    }

    /// Those completed so far.
    pub fn handshakes(&self) -> u64 {
        self.shared.handshakes.load(Ordering::Relaxed)
    }
}

fn listen(address: SocketAddr) -> io::Result<mio::net::TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    socket.set_reuse_address(true)?;
    socket.set_reuse_port(true)?;
    socket.set_nonblocking(true)?;
    // Connections inherit it.
    socket.set_tcp_nodelay(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(mio::net::TcpListener::from_std(socket.into()))
}
