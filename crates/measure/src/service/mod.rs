//! The built-in server: TLS 1.3 and just enough HTTP/1.1, with a readiness loop on each thread.

mod guest;
mod host;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use pqshake_catalogue::{Cipher, Kex};
use pqshake_tls::pki::Chain;
use pqshake_tls::{Config, Context, Error, Role};
use serde::{Deserialize, Serialize};
use socket2::{Domain, Socket, Type};

pub use crate::servers::{COMMAND, serve};

const BACKLOG: i32 = 4096;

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
}

impl Settings {
    pub fn context(&self) -> Result<Box<dyn Context>, Error> {
        pqshake_tls::stack(&self.stack).map_err(Error::Unsupported)?.configure(&Config {
            role: Role::Server,
            groups: self.groups.iter().collect(),
            key_shares: 0,
            cipher: self.cipher,
            identity: Some(&self.chain),
            peer: self.client_chain.as_ref(),
            implementation: self.implementation.as_deref(),
            key_log: None,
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
    response_bytes: u64,
    handshakes: AtomicU64,
}

impl Service {
    pub fn start(settings: &Settings) -> io::Result<Self> {
        crate::environment::allow_most_descriptors();
        let context = settings.context().map_err(io::Error::other)?;
        let shared = Arc::new(Shared { context, response_bytes: settings.response_bytes, handshakes: 0.into() });
        // The threads' listeners share their port, and would share it with another server of this user too.
        let address = TcpListener::bind(settings.address)?.local_addr()?;
        for _ in 0..settings.threads {
            let (host, shared) = (host::Host::new(listen(address)?)?, shared.clone());
            std::thread::Builder::new().name("serve".into()).spawn(move || host.run(&shared))?;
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
