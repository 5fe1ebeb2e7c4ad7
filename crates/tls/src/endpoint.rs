//! What a TLS library must offer to be measured.

use std::any::Any;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Poll;

use pqshake_catalogue::{AlgorithmInfo, Cipher, Kex, Scheme, Sig};
use pqshake_crypto::{Built, Code, Kem, Signature};

use crate::pki::Chain;
use crate::quic::Quic;

pub const PORTABLE: &str = "portable";
pub const OPTIMIZED: &str = "optimized";

pub trait Stack: Sync {
    fn name(&self) -> &'static str;

    fn build(&self) -> Build;

    /// An algorithm on its own, with the code that a handshake would run. See [`Config::implementation`].
    fn kem(&self, kex: &Kex, implementation: Option<&str>) -> Result<Built<dyn Kem>, Error>;

    fn signature(&self, sig: &Sig, implementation: Option<&str>) -> Result<Built<dyn Signature>, Error>;

    /// A limit of the stack's default settings that this message passes, and that the adapter lifts.
    fn lifted_limit(&self, _message: &str, _bytes: u64) -> Option<String> {
        None
    }

    /// Does all the work that connections can share.
    fn configure(&self, config: &Config) -> Result<Box<dyn Context>, Error>;
}

pub trait Context: Send + Sync {
    /// A client that is given a ticket offers to resume with it.
    fn endpoint(&self, ticket: Option<Ticket>) -> Result<Box<dyn Endpoint>, Error>;

    /// The code that its endpoints run for an algorithm.
    fn code(&self, algorithm: &AlgorithmInfo) -> Code;

    /// The same settings for QUIC, if they are for HTTP/3.
    fn quic(&self) -> Result<Quic, Error> {
        Err(Error::Unsupported("pqshake's QUIC is quinn, which runs on rustls alone; use --stack rustls".into()))
    }
}

/// One end of one connection. `Pending` means that the transport would block.
///
/// Each write of the stack goes straight to the transport: buffering a flight would change how it
/// falls into segments, and with that the number of round trips.
pub trait Endpoint {
    fn handshake(&mut self, transport: &mut dyn Transport) -> Result<Poll<()>, Error>;

    /// Also takes in tickets. The end of the stream is an error.
    fn read(&mut self, transport: &mut dyn Transport, buffer: &mut [u8]) -> Result<Poll<usize>, Error>;

    /// After `Pending`, the same bytes must be offered again.
    fn write(&mut self, transport: &mut dyn Transport, bytes: &[u8]) -> Result<Poll<usize>, Error>;

    /// Sends close_notify, if the transport takes it at once.
    fn close(&mut self, transport: &mut dyn Transport);

    fn negotiated(&self) -> Negotiated<'_>;

    /// The ticket that arrived on this connection, if one has and it was not taken yet.
    fn take_ticket(&mut self) -> Option<Ticket>;
}

/// A vectored write must reach the peer as one, as it would through a socket.
pub trait Transport: Read + Write {}

impl<T: Read + Write> Transport for T {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Client,
    Server,
}

/// Every stack also speaks TLS 1.3 alone, issues one ticket, and compresses nothing.
#[derive(Clone)]
pub struct Config<'a> {
    pub role: Role,
    pub groups: Vec<&'a Kex>,
    /// The client sends a key share for this many of the first groups.
    pub key_shares: usize,
    pub cipher: Cipher,
    /// The chain that this side presents.
    pub identity: Option<&'a Chain>,
    /// The chain that the peer must present.
    pub peer: Option<&'a Chain>,
    /// [`PORTABLE`], [`OPTIMIZED`] or a provider's name. `None` is the stack's own code where it has any,
    /// then our fastest, then a provider's.
    pub implementation: Option<&'a str>,
    pub key_log: Option<KeyLog>,
    /// The preferred first. With none, the extension is neither sent nor answered.
    pub alpn: Vec<&'static str>,
    /// A client with a ticket offers 0-RTT. A server accepts it, and keeps its sessions so that each serves once.
    pub early_data: bool,
}

/// Sessions that a server keeps for 0-RTT.
pub(crate) const MAX_SESSIONS: usize = 16_384;

impl Config<'_> {
    /// The algorithm of each known tier of both chains.
    pub(crate) fn signatures(&self) -> impl Iterator<Item = &Sig> {
        [self.identity, self.peer].into_iter().flatten().flat_map(Chain::signatures)
    }
}

/// What a completed handshake turned out to be, by the names that TLS uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Negotiated<'a> {
    pub group: Option<&'a str>,
    pub cipher: Option<&'a str>,
    /// The scheme with which the peer signed, if it did.
    pub peer_signature: Option<&'a str>,
    pub resumed: bool,
    pub alpn: Option<&'a str>,
    /// The server accepted 0-RTT.
    pub early: bool,
}

/// Names what a stack reports by its code point.
pub(crate) struct Names {
    groups: Vec<(u16, String)>,
    peer_signatures: Vec<(u16, String)>,
    alpn: Vec<&'static str>,
}

impl Names {
    pub fn of(config: &Config) -> Self {
        Self::new(&config.groups, config.peer.map(|chain| chain.sig.scheme()).as_slice(), &config.alpn)
    }

    pub fn new(groups: &[&Kex], peer_signatures: &[Scheme], alpn: &[&'static str]) -> Self {
        Self {
            groups: groups.iter().map(|kex| (kex.about.code_point, kex.about.tls_name.clone())).collect(),
            peer_signatures: peer_signatures.iter().map(|scheme| (scheme.code_point, scheme.name.clone())).collect(),
            alpn: alpn.into(),
        }
    }

    pub fn protocol(&self, chosen: Option<&[u8]>) -> Option<&'static str> {
        self.alpn.iter().copied().find(|name| Some(name.as_bytes()) == chosen)
    }

    /// With no protocol, and no early data.
    pub fn negotiated(
        &self,
        group: Option<u16>,
        cipher: Option<u16>,
        scheme: Option<u16>,
        resumed: bool,
    ) -> Negotiated<'_> {
        fn name(known: &[(u16, String)], code_point: u16) -> &str {
            known.iter().find(|(own, _)| *own == code_point).map_or("one that was not offered", |(_, name)| name)
        }
        Negotiated {
            group: group.map(|group| name(&self.groups, group)),
            cipher: Cipher::ALL.into_iter().find(|own| Some(own.code_point()) == cipher).map(Cipher::name),
            peer_signature: scheme.map(|scheme| name(&self.peer_signatures, scheme)),
            resumed,
            alpn: None,
            early: false,
        }
    }
}

/// Good for one connection, and opaque to all but the stack that received it.
pub struct Ticket(pub Box<dyn Any + Send>);

/// Collects secrets in the `SSLKEYLOGFILE` format.
#[derive(Clone, Default)]
pub struct KeyLog(Arc<Mutex<String>>);

impl KeyLog {
    pub fn push(&self, line: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend([line, "\n"]);
    }

    pub(crate) fn add(&self, label: &str, client_random: &[u8], secret: &[u8]) {
        self.push(&format!("{label} {} {}", hex::encode(client_random), hex::encode(secret)));
    }

    /// Empties the log.
    pub fn take(&self) -> String {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

pub struct Build {
    pub version: String,
    pub vendored: bool,
    pub options: String,
    pub cpu_settings: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Unsupported(String),
    /// What the peer sent passes a size or a count that the stack cannot be told to raise.
    #[error("{0}")]
    Limit(String),
    #[error("the peer's chain was refused: {0}")]
    Certificate(String),
    #[error("{0}")]
    Protocol(String),
    #[error("{0}")]
    Io(#[from] io::Error),
}

impl Error {
    /// For a chain of the user's that the stack cannot be told to be lenient with.
    pub(crate) fn own_chain(reason: impl std::fmt::Display) -> Self {
        Self::Unsupported(format!(
            "this stack takes no such chain ({reason}); name its root with --ca, or rebuild it with --like"
        ))
    }

    pub(crate) fn closed() -> Self {
        Self::Io(io::Error::new(io::ErrorKind::UnexpectedEof, "the peer closed the connection"))
    }
}

pub(crate) fn unless_blocked<T>(result: io::Result<T>) -> io::Result<Poll<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(Poll::Pending),
        other => other.map(Poll::Ready),
    }
}
