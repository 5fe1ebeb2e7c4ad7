//! What the HTTP/1.1 client and server share: writing a message, and finding its headers.

use bytes::Buf;

use super::messages::{Body, RECORD_BYTES};
use super::session::{Step, TlsIo};
use crate::error::Error;

/// The limit on the size of a message's headers, and of its trailers. Their number has none.
pub(super) const MAX_HEAD_BYTES: usize = 256 << 10;

/// As many empty headers as the head at the start of `message` has lines, for `httparse` to fill.
pub(super) fn room_for_headers<'a>(message: &[u8]) -> Vec<httparse::Header<'a>> {
    let lines = message.trim_ascii_start().split(|&byte| byte == b'\n');
    vec![httparse::EMPTY_HEADER; lines.take_while(|line| !matches!(line, [] | [b'\r'])).count()]
}

/// The value of the Content-Length header, if there is a valid one.
pub(super) fn content_length(headers: &[httparse::Header]) -> Option<u64> {
    let stated = headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"))?;
    str::from_utf8(stated.value).ok()?.parse().ok()
}

/// Writes one request or response. Its head shares a TLS record with the start of its body, as in web servers.
pub(super) struct MessageWriter {
    first_record: Vec<u8>,
    body: Body,
}

impl MessageWriter {
    pub fn new(head: String, mut body: Body) -> Self {
        let shared = body.remaining().min(RECORD_BYTES.saturating_sub(head.len()));
        let mut first_record = head.into_bytes();
        first_record.extend(&body.chunk()[..shared]);
        body.advance(shared);
        Self { first_record, body }
    }

    /// Writes one record. It is done when the whole message has been written.
    pub fn step(&mut self, tls: &mut TlsIo) -> Result<Step, Error> {
        let written = if self.first_record.is_empty() {
            tls.write(self.body.chunk())?.map(|length| self.body.advance(length))
        } else {
            tls.write(&self.first_record)?.map(|length| drop(self.first_record.drain(..length)))
        };
        Ok(if self.first_record.is_empty() && !self.body.has_remaining() { Step::Done } else { written.into() })
    }
}
