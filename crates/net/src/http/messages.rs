//! The requests that a client makes and the responses that a server gives, whatever the HTTP version.

use std::sync::Arc;

use bytes::{Buf, Bytes};
pub use http::Method;
use http::{Request, Response, header};
use pqshake_protocol::Cause;

use super::queue::RequestQueue;
use crate::error::Error;

/// The most application data that one TLS record holds, and so the size of each write.
pub const RECORD_BYTES: usize = 16_384;

/// The flow control window of one HTTP/2 or QUIC stream, as wide as a browser's.
pub const STREAM_WINDOW_BYTES: u32 = 6 << 20;
/// The flow control window of a whole HTTP/2 or QUIC connection, as wide as a browser's.
pub const CONNECTION_WINDOW_BYTES: u32 = 15 << 20;

static FILLER: [u8; RECORD_BYTES] = [b'.'; RECORD_BYTES];

/// The requests that a client makes on each connection. They are all alike, unless a queue gives them.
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
    /// The contents of that body; `None` sends filler.
    pub body: Option<Bytes>,
    /// The user's headers, which are valid. One for User-Agent replaces pqshake's own.
    pub headers: Vec<(String, String)>,
    /// The size that each response's body must have; `None` accepts any.
    pub response_bytes: Option<u64>,
    /// Whether an HTTP/1.1 request has a User-Agent header. Those of later versions always do.
    pub has_user_agent: bool,
    /// Whether the last HTTP/1.1 request has `Connection: close`.
    pub asks_to_close: bool,
    /// On HTTP/2 and HTTP/3, the queue that says when to send each request, and the size of its response.
    pub queue: Option<Arc<RequestQueue>>,
}

impl Requests {
    /// `count` GET requests for `path`, as any web server accepts them.
    pub fn get(host: String, path: &str, count: u32) -> Self {
        Self {
            method: Method::GET,
            host,
            path: path.into(),
            count,
            upload_bytes: 0,
            body: None,
            headers: Vec::new(),
            response_bytes: None,
            has_user_agent: true,
            asks_to_close: false,
            queue: None,
        }
    }

    /// The value of Content-Length. Servers want one with these methods, even where there is no body.
    pub(super) fn content_length(&self) -> Option<u64> {
        let expects_a_body = [Method::POST, Method::PUT, Method::PATCH].contains(&self.method);
        (expects_a_body || self.upload_bytes > 0).then_some(self.upload_bytes)
    }

    /// Whether the user's headers name a User-Agent.
    pub(super) fn has_own_user_agent(&self) -> bool {
        self.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("user-agent"))
    }

    /// The body of one request.
    pub(super) fn body(&self) -> Body {
        self.body.clone().map_or(Body::Filler(self.upload_bytes), Body::Given)
    }

    /// The headers of one request on HTTP/2 or HTTP/3.
    pub(super) fn headers(&self) -> Request<()> {
        let mut head = Request::builder().method(&self.method).uri(format!("https://{}{}", self.host, self.path));
        if let Some(length) = self.content_length() {
            head = head.header(header::CONTENT_LENGTH, length);
        }
        if !self.has_own_user_agent() {
            head = head.header(header::USER_AGENT, "pqshake");
        }
        for (name, value) in &self.headers {
            head = head.header(name, value);
        }
        head.body(()).expect("the host, the path and the headers were checked")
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
pub struct Pages {
    size: Arc<dyn Fn(&str) -> u64 + Send + Sync>,
    /// The name and the value of each header that a response has besides its length.
    pub headers: &'static [(&'static str, &'static str)],
}

impl Pages {
    /// `size` gives the bytes of the body for a request's path.
    pub fn new(size: impl Fn(&str) -> u64 + Send + Sync + 'static) -> Self {
        Self { size: Arc::new(size), headers: &[] }
    }

    /// Pages whose path is their size, as in `/1000`.
    pub fn sized_by_path() -> Self {
        Self::new(|path| path.split(['/', '?']).nth(1).and_then(|size| size.parse().ok()).unwrap_or(0))
    }

    pub(super) fn size(&self, path: &str) -> u64 {
        (self.size)(path)
    }

    /// The headers and the body of the response on HTTP/2 or HTTP/3.
    pub(super) fn respond<T>(&self, request: &Request<T>) -> (Response<()>, Body) {
        let bytes = self.size(request.uri().path());
        let head = Response::builder().header(header::CONTENT_LENGTH, bytes);
        let head = self.headers.iter().fold(head, |head, &(name, value)| head.header(name, value));
        let head = head.body(()).expect("the headers are valid");
        (head, Body::Filler(if request.method() == Method::HEAD { 0 } else { bytes }))
    }
}

/// What is left to send of a message's body.
pub(crate) enum Body {
    /// This many bytes, which take no memory.
    Filler(u64),
    Given(Bytes),
}

impl Buf for Body {
    fn remaining(&self) -> usize {
        match self {
            Self::Filler(bytes) => *bytes as usize,
            Self::Given(bytes) => bytes.len(),
        }
    }

    /// At most what one TLS record holds.
    fn chunk(&self) -> &[u8] {
        let source: &[u8] = if let Self::Given(bytes) = self { bytes } else { &FILLER };
        &source[..self.remaining().min(RECORD_BYTES)]
    }

    fn advance(&mut self, length: usize) {
        match self {
            Self::Filler(bytes) => *bytes -= length as u64,
            Self::Given(bytes) => bytes.advance(length),
        }
    }
}

#[test]
fn an_ipv6_address_is_bracketed_and_a_name_that_would_break_a_header_is_replaced() {
    assert_eq!(["::1", "example.org", "a\r\nb"].map(authority), ["[::1]", "example.org", "localhost"]);
}
