//! Finds the end of an HTTP/1.1 response.

use pqshake_protocol::Cause;

use super::http1::{MAX_HEAD_BYTES, content_length, room_for_headers};
use super::messages::check_status;
use crate::error::Error;

/// Reads one response as its bytes arrive, and keeps none of its body.
pub(super) struct ResponseReader {
    /// The value of the Content-Length header, or 0 if there is none.
    pub content_length: u64,
    /// False for the response to a HEAD request.
    has_body: bool,
    /// What has arrived so far of the headers, of a chunk's size or of the trailers.
    unread: Vec<u8>,
    body: Option<Body>,
}

enum Body {
    Left(u64),
    /// So many bytes come before the next chunk's size.
    Chunked(u64),
    /// Any number of fields follow the last chunk, and then an empty line.
    Trailers,
    UntilClose,
}

impl ResponseReader {
    pub fn new(has_body: bool) -> Self {
        Self { content_length: 0, has_body, unread: Vec::new(), body: None }
    }

    /// Whether the headers of the final response have arrived.
    pub fn has_headers(&self) -> bool {
        self.body.is_some()
    }

    /// Whether the response has no stated length, so that the server's close completes it.
    pub fn ends_with_close(&self) -> bool {
        matches!(self.body, Some(Body::UntilClose))
    }

    /// Takes the next bytes, and returns whether the response is now complete.
    pub fn take(&mut self, bytes: &[u8]) -> Result<bool, Error> {
        let mut arrived = bytes.len();
        if let None | Some(Body::Chunked(_) | Body::Trailers) = self.body {
            self.unread.extend(bytes);
            while self.body.is_none() && self.take_head()? {}
            while self.take_chunk()? {}
            arrived = self.unread.len();
        }
        match &mut self.body {
            Some(Body::Left(left)) => {
                *left = left.saturating_sub(arrived as u64);
                Ok(*left == 0)
            }
            Some(Body::Trailers) => self.has_all_trailers(),
            _ => Ok(false),
        }
    }

    fn has_all_trailers(&self) -> Result<bool, Error> {
        match httparse::parse_headers(&self.unread, &mut room_for_headers(&self.unread)).map_err(not_http)? {
            httparse::Status::Complete(_) => Ok(true),
            httparse::Status::Partial => self.within_the_limit("trailers").map(|()| false),
        }
    }

    fn within_the_limit(&self, what: &str) -> Result<(), Error> {
        if self.unread.len() <= MAX_HEAD_BYTES {
            return Ok(());
        }
        let limit = MAX_HEAD_BYTES >> 10;
        let detail =
            format!("the response's {what} pass the limit of {limit}KiB; name another page, or add --requests 0");
        Err(Error::Http(Cause::Protocol, detail))
    }

    /// Skips to the next chunk, and returns whether its size has arrived. A CRLF follows each chunk's data.
    fn take_chunk(&mut self) -> Result<bool, Error> {
        let Some(Body::Chunked(left)) = &mut self.body else { return Ok(false) };
        *left -= self.unread.drain(..self.unread.len().min(*left as usize)).len() as u64;
        let (length, size) = match httparse::parse_chunk_size(&self.unread) {
            Ok(httparse::Status::Complete(chunk)) => chunk,
            Ok(_) if self.unread.len() <= MAX_HEAD_BYTES => return Ok(false),
            _ => return Err(not_http("a chunk has no size")),
        };
        self.unread.drain(..length);
        self.body = Some(if size == 0 { Body::Trailers } else { Body::Chunked(size.saturating_add(2)) });
        Ok(true)
    }

    /// Parses a status line and headers, and returns whether they were complete. An interim response is dropped.
    fn take_head(&mut self) -> Result<bool, Error> {
        let is_chunked = |header: &httparse::Header| {
            header.name.eq_ignore_ascii_case("transfer-encoding")
                && header.value.to_ascii_lowercase().ends_with(b"chunked")
        };
        let mut headers = room_for_headers(&self.unread);
        let mut response = httparse::Response::new(&mut headers);
        // RFC 9112 has a client accept a folded header.
        let mut parser = httparse::ParserConfig::default();
        parser.allow_obsolete_multiline_headers_in_responses(true);
        let length = match parser.parse_response(&mut response, &self.unread).map_err(not_http)? {
            httparse::Status::Complete(length) => length,
            httparse::Status::Partial => return self.within_the_limit("headers").map(|()| false),
        };
        let status = response.code.unwrap_or_default();
        check_status(status)?;
        self.content_length = content_length(response.headers).unwrap_or(0);
        self.body = match status {
            ..200 => None,
            _ if !self.has_body || [204, 304].contains(&status) => Some(Body::Left(0)),
            _ if response.headers.iter().any(is_chunked) => Some(Body::Chunked(0)),
            _ => Some(content_length(response.headers).map_or(Body::UntilClose, Body::Left)),
        };
        self.unread.drain(..length);
        Ok(true)
    }
}

fn not_http(why: impl std::fmt::Display) -> Error {
    let detail = format!("the answer is not HTTP/1.1 ({why}); --requests 0 makes handshakes alone");
    Error::Http(Cause::Protocol, detail)
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn a_response_is_complete_with_its_last_byte_and_no_sooner(
        body in 0..300usize,
        piece in 1..400usize,
        headers in 0..200usize,
        trailers in 0..3usize,
        hints: bool,
        chunked: bool,
    ) {
        let (headers, trailers) = ("A: 1\r\n".repeat(headers) + "Folded: 1\r\n 2\r\n", "Checksum: 1\r\n".repeat(trailers));
        let interim = if hints { "HTTP/1.1 103 Early Hints\r\n\r\n" } else { "" };
        let rest = if chunked {
            format!("Transfer-Encoding: Chunked\r\n\r\n{}0\r\n{trailers}\r\n", "b\r\n0\r\n\r\nxxxxxx\r\n".repeat(body % 9))
        } else {
            format!("content-LENGTH: {body}\r\n\r\n{}", "x".repeat(body))
        };
        let text = format!("{interim}HTTP/1.1 200 OK\r\n{headers}{rest}");
        let mut response = ResponseReader::new(true);
        proptest::prop_assert!(!response.take(interim.as_bytes()).unwrap() && !response.has_headers());
        let whole: Vec<_> = text.as_bytes().chunks(piece).map(|bytes| response.take(bytes).ok().unwrap()).collect();
        proptest::prop_assert!(!response.ends_with_close());
        proptest::prop_assert_eq!(whole.iter().position(|&whole| whole), Some(whole.len() - 1));
    }
}
