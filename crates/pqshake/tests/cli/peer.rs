//! Our endpoints on sockets, for tests whose other end is another process.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::time::Duration;

use pqshake_catalogue::{Catalogue, Cipher};
use pqshake_tls::pki::{self, Chain};
use pqshake_tls::{Config, Context, KeyLog, Role};
use socket2::SockRef;

use crate::support::Folder;
pub use crate::support::Running;

pub const PATIENCE: Duration = Duration::from_secs(120);

pub fn make_chain(folder: &Folder, sig: &str) {
    folder.pqshake(&format!("certs new --sig {sig} --out .")).exits(0);
}

pub struct Settings<'a> {
    pub stack: &'a str,
    pub role: Role,
    pub kex: &'a str,
    pub mutual: bool,
    pub lenient: bool,
    pub key_log: Option<KeyLog>,
}

impl Settings<'_> {
    /// The chain in the folder serves both sides.
    pub fn context(self, folder: &Path) -> Box<dyn Context> {
        let (catalogue, [cert, key, ca]) = (Catalogue::builtin(), pki::FILE_NAMES.map(|name| [folder.join(name)]));
        let chain = Chain {
            lenient: self.lenient,
            ..pki::load(&catalogue, &cert, &key, &ca, &mut Default::default()).unwrap().chain
        };
        let config = Config {
            role: self.role,
            groups: vec![catalogue.kex(self.kex).unwrap()],
            key_shares: usize::from(self.role == Role::Client),
            cipher: Cipher::default(),
            identity: (self.role == Role::Server || self.mutual).then_some(&chain),
            peer: (self.role == Role::Client || self.mutual).then_some(&chain),
            implementation: None,
            key_log: self.key_log,
            alpn: Vec::new(),
            early_data: false,
            extensions: Default::default(),
        };
        pqshake_tls::stack(self.stack).unwrap().configure(&config).unwrap()
    }
}

/// Gives up in the end, should the client never come.
pub fn accept(listener: &TcpListener) -> TcpStream {
    SockRef::from(listener).set_read_timeout(Some(PATIENCE)).unwrap();
    listener.accept().unwrap().0
}
