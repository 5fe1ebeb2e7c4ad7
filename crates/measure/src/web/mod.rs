//! HTTP of each version, with bodies that are filler. A connection's requests follow one another.

mod fetch;
mod http1;
mod http2;
pub(crate) mod http3;
mod response;
mod streams;
mod tasks;

use std::time::Instant;

use bytes::Buf;
use http::{Method, Request, Response, StatusCode, header};
use pqshake_results::{Cause, Phase};
use pqshake_tls::{Endpoint, Error, Transport};

pub(crate) use fetch::Fetch;
pub(crate) use http1::{MAX_HEAD_BYTES, Message, Sender, Turns, content_length, messages, room_for_headers};
pub(crate) use http2::Http2;
pub(crate) use tasks::Tasks;

use crate::settings::units;

/// The most that one TLS record holds, and so the size of each write.
pub(crate) const RECORD_BYTES: usize = 16_384;

/// The flow control of HTTP/2 and QUIC, as wide as a browser's.
pub(crate) const STREAM_WINDOW_BYTES: u32 = 6 << 20;
pub(crate) const CONNECTION_WINDOW_BYTES: u32 = 15 << 20;

static FILLER: [u8; RECORD_BYTES] = [b'.'; RECORD_BYTES];

/// What a client asks for on each connection.
#[derive(Clone)]
pub(crate) struct Requests {
    pub method: Method,
    /// With its port.
    pub host: String,
    pub path: String,
    pub count: u32,
    pub upload_bytes: u64,
    /// `None` takes any size.
    pub response_bytes: Option<u64>,
}

/// The size of every page whose path is not a size.
#[derive(Clone, Copy)]
pub(crate) struct Pages(pub u64);

/// A client's times.
#[derive(Clone, Copy, Default)]
pub(crate) struct Course {
    /// When the head of the first final response had come. An interim one, such as 103 Early Hints, does not count.
    pub first_byte_at: Option<Instant>,
    /// Of the last response.
    pub last_byte_at: Option<Instant>,
    /// Those that have come whole from a server in another process.
    pub responses: u32,
}

#[derive(Debug)]
pub(crate) enum Trouble {
    Tls(Error),
    Http(Cause, String),
}

/// HTTP over a TLS stream.
pub(crate) trait Talk {
    /// Does a bounded piece of work.
    fn step(&mut self, line: &mut Line) -> Result<Step, Trouble>;

    fn course(&self) -> Course;

    fn phase(&self) -> Phase {
        Phase::Response
    }
}

pub(crate) struct Line<'a> {
    pub endpoint: &'a mut dyn Endpoint,
    pub transport: &'a mut dyn Transport,
    pub scratch: &'a mut [u8],
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Step {
    Blocked,
    Moved,
    Done,
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        Self::Tls(error)
    }
}

impl Trouble {
    fn of(version: &str, error: impl std::fmt::Display) -> Self {
        Self::Http(Cause::Protocol, format!("{version} failed: {error}"))
    }

    fn of_goaway() -> Self {
        Self::Http(Cause::Network, "the server sent GOAWAY".into())
    }

    fn unless_success(status: u16) -> Result<(), Self> {
        match status {
            400.. => Err(Self::Http(Cause::Http, format!("the server answered with status {status}"))),
            _ => Ok(()),
        }
    }
}

/// A certificate's name as a URL has it.
pub(crate) fn authority(host: &str) -> String {
    let bracketed = if host.contains(':') { format!("[{host}]") } else { host.into() };
    bracketed.parse::<http::uri::Authority>().map_or("localhost".into(), |_| bracketed)
}

impl Requests {
    fn head(&self) -> Request<()> {
        let mut head = Request::builder().method(&self.method).uri(format!("https://{}{}", self.host, self.path));
        if self.upload_bytes > 0 {
            head = head.header(header::CONTENT_LENGTH, self.upload_bytes);
        }
        head.header(header::USER_AGENT, "pqshake").body(()).expect("the host and the path were checked")
    }

    fn check(&self, status: StatusCode, body_bytes: u64) -> Result<(), Trouble> {
        Trouble::unless_success(status.as_u16())?;
        match self.response_bytes.filter(|&wanted| wanted != body_bytes) {
            Some(wanted) => Err(Trouble::Http(Cause::Protocol, format!("the body has {body_bytes} B, not {wanted} B"))),
            None => Ok(()),
        }
    }
}

impl Pages {
    pub fn size(self, path: &str) -> u64 {
        path.strip_prefix('/').and_then(|size| units::size(size).ok()).unwrap_or(self.0)
    }

    fn answer<T>(self, request: &Request<T>) -> (Response<()>, Filler) {
        let bytes = self.size(request.uri().path());
        let head = Response::builder().header(header::CONTENT_LENGTH, bytes).body(()).expect("a number is a value");
        (head, Filler(if request.method() == Method::HEAD { 0 } else { bytes }))
    }
}

/// A body of this many bytes, which takes no memory.
pub(crate) struct Filler(u64);

impl Buf for Filler {
    fn remaining(&self) -> usize {
        self.0 as usize
    }

    fn chunk(&self) -> &[u8] {
        &FILLER[..self.remaining().min(RECORD_BYTES)]
    }

    fn advance(&mut self, length: usize) {
        self.0 -= length as u64;
    }
}
