//! What a TLS library must offer to be measured.

use std::any::Any;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Poll;

use pqshake_catalogue::{About, Cipher, Kex, Sig};
use pqshake_crypto::{Built, Code, Kem, Signature};

use crate::pki::Chain;

pub const PORTABLE: &str = "portable";
pub const OPTIMIZED: &str = "optimized";

pub trait Stack: Sync {
    fn name(&self) -> &'static str;

    fn build(&self) -> Build;

    /// An algorithm on its own, with the code that a handshake would run. See [`Config::implementation`].
    fn kem(&self, kex: &Kex, implementation: Option<&str>) -> Result<Built<dyn Kem>, Error>;

    fn signature(&self, sig: &Sig, implementation: Option<&str>) -> Result<Built<dyn Signature>, Error>;

    /// A limit of the stack's default settings that this message passes, and that the adapter lifts.
    fn lifted_limit(&self, message: &str, bytes: u64) -> Option<String>;

    /// Does all the work that connections can share.
    fn configure(&self, config: &Config) -> Result<Box<dyn Context>, Error>;
}

pub trait Context: Send + Sync {
    /// A client that is given a ticket offers to resume with it.
    fn endpoint(&self, ticket: Option<&Ticket>) -> Result<Box<dyn Endpoint>, Error>;

    /// The code that its endpoints run for an algorithm.
    fn code(&self, algorithm: &About) -> Code;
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

    fn negotiated(&self) -> Negotiated<'_>;

    /// The ticket that arrived on this connection, if one has.
    fn ticket(&self) -> Option<Ticket>;
}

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
}

/// What a completed handshake turned out to be, by the names that TLS uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Negotiated<'a> {
    pub group: Option<&'a str>,
    pub cipher: Option<&'a str>,
    /// The scheme with which the peer signed, if it did.
    pub peer_signature: Option<&'a str>,
    pub resumed: bool,
}

/// Opaque to all but the stack that received it.
#[derive(Clone)]
pub struct Ticket(pub Arc<dyn Any + Send + Sync>);

/// Collects secrets in the `SSLKEYLOGFILE` format.
#[derive(Clone, Default)]
pub struct KeyLog(Arc<Mutex<String>>);

impl KeyLog {
    pub fn push(&self, line: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend([line, "\n"]);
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
    #[error("the peer's chain was refused: {0}")]
    Certificate(String),
    #[error("{0}")]
    Protocol(String),
    #[error("{0}")]
    Io(#[from] io::Error),
}
