//! The HTTP/1.1 server.

use std::task::Poll;

use pqshake_protocol::{Cause, Phase};

use super::http1::{MAX_HEAD_BYTES, MessageWriter, content_length, room_for_headers};
use super::messages::{Body, Pages};
use super::session::{Session, Step, TlsIo};
use crate::error::Error;

/// Answers the requests of one connection, until one of them asks to close.
pub(crate) struct Http1Server {
    pages: Pages,
    /// How many more requests it answers at most.
    requests_left: Option<u32>,
    /// What has been read and not yet parsed: the start of a request, or several pipelined ones.
    unparsed: Vec<u8>,
    current: Option<Exchange>,
}

/// A request whose headers have been parsed, with its response.
struct Exchange {
    request_body_left: u64,
    response: MessageWriter,
    is_last: bool,
}

impl Http1Server {
    pub fn new(pages: Pages, requests: Option<u32>) -> Self {
        Self { pages, requests_left: requests, unparsed: Vec::new(), current: None }
    }

    /// Takes the next request out of what has been read, if its headers are complete.
    fn parse_request(&mut self) -> Result<Option<Exchange>, Error> {
        let mut headers = room_for_headers(&self.unparsed);
        let mut request = httparse::Request::new(&mut headers);
        let head_bytes = match request.parse(&self.unparsed) {
            Ok(httparse::Status::Complete(length)) => length,
            Ok(httparse::Status::Partial) if self.unparsed.len() <= MAX_HEAD_BYTES => return Ok(None),
            _ => return Err(Error::Http(Cause::Protocol, "the request is not HTTP/1.1".into())),
        };
        let is_close = |header: &httparse::Header| {
            header.name.eq_ignore_ascii_case("connection") && header.value.eq_ignore_ascii_case(b"close")
        };
        let asks_to_close = request.version == Some(0) || request.headers.iter().any(is_close);
        let bytes = self.pages.size(request.path.unwrap_or_default());
        let close = if asks_to_close { "Connection: close\r\n" } else { "" };
        let others: String = self.pages.headers.iter().flat_map(|&(name, value)| [name, ": ", value, "\r\n"]).collect();
        let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {bytes}\r\n{others}{close}\r\n");
        let response = MessageWriter::new(head, Body::Filler(if request.method == Some("HEAD") { 0 } else { bytes }));

        let body_bytes = content_length(request.headers).unwrap_or(0);
        let body_read = body_bytes.min((self.unparsed.len() - head_bytes) as u64);
        self.unparsed.drain(..head_bytes + body_read as usize);
        self.requests_left = self.requests_left.map(|left| left - 1);
        let is_last = asks_to_close || self.requests_left == Some(0);
        Ok(Some(Exchange { request_body_left: body_bytes - body_read, response, is_last }))
    }
}

impl Session for Http1Server {
    fn step(&mut self, tls: &mut TlsIo) -> Result<Step, Error> {
        if self.current.is_none() {
            self.current = self.parse_request()?;
        }
        match &mut self.current {
            None => Ok(tls.read()?.map(|bytes| self.unparsed.extend(bytes)).into()),
            Some(Exchange { request_body_left: left @ 1.., .. }) => {
                let Poll::Ready(bytes) = tls.read()? else { return Ok(Step::Blocked) };
                let (body, next_request) = bytes.split_at((*left).min(bytes.len() as u64) as usize);
                *left -= body.len() as u64;
                self.unparsed.extend(next_request);
                Ok(Step::Progressed)
            }
            Some(exchange) => match exchange.response.step(tls)? {
                Step::Done if !exchange.is_last => {
                    self.current = None;
                    Ok(Step::Progressed)
                }
                step => Ok(step),
            },
        }
    }

    fn phase(&self) -> Phase {
        if let Some(Exchange { request_body_left: 0, .. }) = self.current { Phase::Response } else { Phase::Request }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{PlainText, seeded};

    /// What the server sends for `input`, which arrives `piece` bytes at a time, and how its last step ended.
    fn serve(input: &str, piece: usize) -> (String, Result<Step, Error>) {
        let mut server = Http1Server::new(Pages::new(|path| path.len() as u64), None);
        let mut endpoint = PlainText { incoming: input.as_bytes().to_vec().into(), outgoing: Vec::new() };
        let tls =
            &mut TlsIo { endpoint: &mut endpoint, transport: &mut std::io::empty(), scratch: &mut vec![0; piece] };
        let last = std::iter::repeat_with(|| server.step(tls)).find(|step| !matches!(step, Ok(Step::Progressed)));
        (String::from_utf8(endpoint.outgoing).unwrap(), last.unwrap())
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn pipelined_requests_are_answered_in_order_however_they_are_split(body in 0..300usize, piece in 1..400usize) {
            let post = format!("POST /a HTTP/1.1\r\nContent-Length: {body}\r\n\r\n{}", "x".repeat(body));
            let (sent, last) = serve(&(post + "HEAD /ab HTTP/1.1\r\n\r\nGET / HTTP/1.0\r\n\r\nGET /never"), piece);
            let ok = "HTTP/1.1 200 OK\r\nContent-Length:";
            prop_assert_eq!(sent, format!("{ok} 2\r\n\r\n..{ok} 3\r\n\r\n{ok} 1\r\nConnection: close\r\n\r\n."));
            prop_assert_eq!(last.unwrap(), Step::Done);
        }
    }

    #[test]
    fn garbage_and_endless_headers_end_the_connection_without_an_answer() {
        for input in ["\0\0\0".into(), format!("GET / HTTP/1.1\r\nA: {}", "a".repeat(MAX_HEAD_BYTES))] {
            let (sent, last) = serve(&input, 16_384);
            assert!(sent.is_empty() && last.is_err());
        }
    }
}
