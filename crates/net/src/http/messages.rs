//! The requests that a client makes and the responses that a server gives, whatever the HTTP version.

use std::sync::Arc;

use bytes::Buf;
pub use http::Method;
use http::{Request, Response, header};
use pqshake_protocol::Cause;

use crate::error::Error;

/// The most application data that one TLS record holds, and so the size of each write.
pub const RECORD_BYTES: usize = 16_384;

/// The flow control window of one HTTP/2 or QUIC stream, as wide as a browser's.
pub const STREAM_WINDOW_BYTES: u32 = 6 << 20;
/// The flow control window of a whole HTTP/2 or QUIC connection, as wide as a browser's.
pub const CONNECTION_WINDOW_BYTES: u32 = 15 << 20;

pub(super) static FILLER: [u8; RECORD_BYTES] = [b'.'; RECORD_BYTES];

/// The requests that a client makes on each connection. They are all alike.
#[derive(Clone)]
pub struct Requests {
    /// The request method.
    pub method: Method,
    /// The authority: a host, with its port unless that is 443.
    pub host: String,
    /// The path, with any query.
    pub path: String,
    /// How many requests there are. It is at least 1.
    pub count: u32,
    /// The size of each request's body.
    pub upload_bytes: u64,
    /// The size that each response's body must have; `None` accepts any.
    pub response_bytes: Option<u64>,
    /// Whether an HTTP/1.1 request has a User-Agent header. Those of later versions always do.
    pub has_user_agent: bool,
    /// Whether the last HTTP/1.1 request has `Connection: close`.
    pub asks_to_close: bool,
}

impl Requests {
    /// `count` GET requests for `path`, as any web server accepts them.
    pub fn get(host: String, path: &str, count: u32) -> Self {
        let (method, path, upload_bytes, response_bytes) = (Method::GET, path.into(), 0, None);
        Self { method, host, path, count, upload_bytes, response_bytes, has_user_agent: true, asks_to_close: false }
    }

    /// The headers of one request on HTTP/2 or HTTP/3.
    pub(super) fn headers(&self) -> Request<()> {
        let mut head = Request::builder().method(&self.method).uri(format!("https://{}{}", self.host, self.path));
        if self.upload_bytes > 0 {
            head = head.header(header::CONTENT_LENGTH, self.upload_bytes);
        }
        head.header(header::USER_AGENT, "pqshake").body(()).expect("the host and the path were checked")
    }

    /// Fails a response whose body has another size than it must.
    pub(super) fn check_body(&self, body_bytes: u64) -> Result<(), Error> {
        match self.response_bytes.filter(|&expected| expected != body_bytes) {
            Some(expected) => {
                Err(Error::Http(Cause::Protocol, format!("the body has {body_bytes} B, not {expected} B")))
            }
            None => Ok(()),
        }
    }
}

/// Fails a response with a 4xx or 5xx status.
pub(super) fn check_status(status: u16) -> Result<(), Error> {
    match status {
        400.. => Err(Error::Http(Cause::Http, format!("the server answered with status {status}"))),
        _ => Ok(()),
    }
}

/// The host name or address of a certificate, as a URL writes it. One that no URL can hold becomes `localhost`.
pub fn authority(host: &str) -> String {
    let bracketed = if host.contains(':') { format!("[{host}]") } else { host.into() };
    bracketed.parse::<http::uri::Authority>().map_or("localhost".into(), |_| bracketed)
}

/// What a server serves: for each path, the size of the response's body.
#[derive(Clone)]
pub struct Pages(Arc<dyn Fn(&str) -> u64 + Send + Sync>);

impl Pages {
    /// `size` gives the bytes of the body for a request's path.
    pub fn new(size: impl Fn(&str) -> u64 + Send + Sync + 'static) -> Self {
        Self(Arc::new(size))
    }

    pub(super) fn size(&self, path: &str) -> u64 {
        self.0(path)
    }

    /// The headers and the body of the response on HTTP/2 or HTTP/3.
    pub(super) fn respond<T>(&self, request: &Request<T>) -> (Response<()>, Filler) {
        let bytes = self.size(request.uri().path());
        let head = Response::builder().header(header::CONTENT_LENGTH, bytes).body(()).expect("a number is a value");
        (head, Filler(if request.method() == Method::HEAD { 0 } else { bytes }))
    }
}

/// A body of this many bytes, which takes no memory.
pub(crate) struct Filler(pub(super) u64);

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

#[test]
fn an_ipv6_address_is_bracketed_and_a_name_that_would_break_a_header_is_replaced() {
    assert_eq!(["::1", "example.org", "a\r\nb"].map(authority), ["[::1]", "example.org", "localhost"]);
}
