//! The interface of HTTP over a TLS stream, and the times that every HTTP client notes.

use std::task::Poll;
use std::time::Instant;

use pqshake_protocol::{Cause, Phase};
use pqshake_tls::{Endpoint, Transport};

use crate::error::Error;

/// When a client's responses arrived.
#[derive(Clone, Copy, Default)]
pub struct ResponseTimes {
    /// When the headers of the first final response had come. An interim one, such as 103 Early Hints, does not count.
    pub first_byte_at: Option<Instant>,
    /// When the last response was complete.
    pub last_byte_at: Option<Instant>,
    /// How many responses are complete.
    pub count: u32,
}

/// One end of HTTP/1.1 or HTTP/2 on a TLS stream.
pub(crate) trait Session {
    /// Does a bounded piece of work, such as one read or one write.
    fn step(&mut self, tls: &mut TlsIo) -> Result<Step, Error>;

    /// When a client's responses have arrived so far.
    fn response_times(&self) -> ResponseTimes {
        ResponseTimes::default()
    }

    /// Whether a request or a response is under way.
    fn phase(&self) -> Phase {
        Phase::Response
    }
}

/// The TLS stream that a session reads and writes during one step.
pub(crate) struct TlsIo<'a> {
    pub endpoint: &'a mut dyn Endpoint,
    pub transport: &'a mut dyn Transport,
    pub scratch: &'a mut [u8],
}

impl TlsIo<'_> {
    /// Reads application data into the scratch buffer.
    pub fn read(&mut self) -> Result<Poll<&[u8]>, Error> {
        Ok(self.endpoint.read(self.transport, self.scratch)?.map(|length| &self.scratch[..length]))
    }

    /// Writes application data. After `Pending`, the same bytes must be offered again.
    pub fn write(&mut self, bytes: &[u8]) -> Result<Poll<usize>, Error> {
        Ok(self.endpoint.write(self.transport, bytes)?)
    }
}

/// The result of one step of a session.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    /// It waits for the transport.
    Blocked,
    /// Another step may follow at once.
    Progressed,
    /// All requests or responses are done.
    Done,
}

impl From<Poll<()>> for Step {
    fn from(poll: Poll<()>) -> Self {
        if poll.is_ready() { Self::Progressed } else { Self::Blocked }
    }
}

/// The error for a failure inside the library of an HTTP version.
pub(super) fn library_error(version: &str, error: impl std::fmt::Display) -> Error {
    Error::Http(Cause::Protocol, format!("{version} failed: {error}"))
}

/// The error for a server that ended the connection gracefully while a request was open.
pub(super) fn goaway_error() -> Error {
    Error::Http(Cause::Network, "the server sent GOAWAY".into())
}
