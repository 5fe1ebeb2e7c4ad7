//! HTTP/1.1 requests and responses whose bodies are filler.

use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

use pqshake_results::{Cause, Cell, Phase, Side, Sides};

use super::{Course, FILLER, Line, RECORD_BYTES, Step, Talk, Trouble};

/// The limit on the head of a message from another program, and on its trailers. Their number has none.
pub(crate) const MAX_HEAD_BYTES: usize = 256 << 10;

#[derive(Clone)]
pub(crate) struct Message {
    pub head: String,
    pub body_bytes: u64,
}

/// The request and the response of a cell, by who sends them.
pub(crate) fn messages(cell: &Cell, host: &str) -> Sides<Message> {
    let (upload, response) = (cell.upload_bytes, cell.response_bytes);
    let request = match upload {
        0 => format!("GET / HTTP/1.1\r\nHost: {host}\r\n\r\n"),
        _ => format!("POST / HTTP/1.1\r\nHost: {host}\r\nContent-Length: {upload}\r\n\r\n"),
    };
    Sides {
        client: Message { head: request, body_bytes: upload },
        server: Message {
            head: format!("HTTP/1.1 200 OK\r\nContent-Length: {response}\r\n\r\n"),
            body_bytes: response,
        },
    }
}

/// As many empty headers as the head at the start of `message` has lines.
pub(crate) fn room_for_headers<'a>(message: &[u8]) -> Vec<httparse::Header<'a>> {
    let lines = message.trim_ascii_start().split(|&byte| byte == b'\n');
    vec![httparse::EMPTY_HEADER; lines.take_while(|line| !matches!(line, [] | [b'\r'])).count()]
}

pub(crate) fn content_length(headers: &[httparse::Header]) -> Option<u64> {
    let stated = headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"))?;
    str::from_utf8(stated.value).ok()?.parse().ok()
}

/// One side's turns with a peer that is ours too, so that both know each message beforehand.
pub(crate) struct Turns {
    side: Side,
    messages: Arc<Sides<Message>>,
    /// Requests and responses so far, and in all.
    done: u32,
    count: u32,
    turn: Option<Turn>,
    course: Course,
}

enum Turn {
    Sending(Sender),
    Receiving(Receiver),
}

impl Turns {
    /// There is at least one request.
    pub fn new(side: Side, messages: Arc<Sides<Message>>, requests: u32) -> Self {
        Self { side, messages, done: 0, count: 2 * requests, turn: None, course: Course::default() }
    }
}

impl Talk for Turns {
    fn step(&mut self, line: &mut Line) -> Result<Step, Trouble> {
        let sender = Side::BOTH[self.done as usize % 2];
        let turn = self.turn.get_or_insert_with(|| match &self.messages[sender] {
            message if sender == self.side => Turn::Sending(Sender::new(message)),
            message => Turn::Receiving(Receiver::new(sender, message)),
        });
        let is_whole = match turn {
            Turn::Sending(sender) => {
                let Poll::Ready(length) = line.endpoint.write(line.transport, sender.next())? else {
                    return Ok(Step::Blocked);
                };
                sender.sent(length);
                sender.next().is_empty()
            }
            Turn::Receiving(receiver) => {
                let Poll::Ready(length) = line.endpoint.read(line.transport, line.scratch)? else {
                    return Ok(Step::Blocked);
                };
                self.course.first_byte_at.get_or_insert_with(Instant::now);
                receiver.take(&line.scratch[..length]).map_err(|detail| Trouble::Http(Cause::Protocol, detail))?
            }
        };
        if is_whole {
            (self.done, self.turn) = (self.done + 1, None);
        }
        self.course.last_byte_at = (self.done == self.count).then(Instant::now);
        Ok(if self.done == self.count { Step::Done } else { Step::Moved })
    }

    fn course(&self) -> Course {
        self.course
    }

    fn phase(&self) -> Phase {
        if self.done.is_multiple_of(2) { Phase::Request } else { Phase::Response }
    }
}

/// The head shares a record with the start of the body, as it does in web servers.
pub(crate) struct Sender {
    first: Vec<u8>,
    filler_left: u64,
}

impl Sender {
    pub fn new(message: &Message) -> Self {
        let shared = message.body_bytes.min((RECORD_BYTES - message.head.len()) as u64);
        let first = [message.head.as_bytes(), &FILLER[..shared as usize]].concat();
        Self { first, filler_left: message.body_bytes - shared }
    }

    /// Empty once all is sent.
    pub fn next(&self) -> &[u8] {
        if self.first.is_empty() { &FILLER[..self.filler_left.min(RECORD_BYTES as u64) as usize] } else { &self.first }
    }

    pub fn sent(&mut self, length: usize) {
        if self.first.is_empty() { self.filler_left -= length as u64 } else { drop(self.first.drain(..length)) }
    }
}

struct Receiver {
    sender: Side,
    wanted_body_bytes: u64,
    head: Vec<u8>,
    /// `None` until the head is whole.
    body_left: Option<u64>,
}

impl Receiver {
    pub fn new(sender: Side, message: &Message) -> Self {
        Self { sender, wanted_body_bytes: message.body_bytes, head: Vec::new(), body_left: None }
    }

    /// Whether the message is now whole.
    pub fn take(&mut self, bytes: &[u8]) -> Result<bool, String> {
        let (left, arrived) = match self.body_left {
            Some(left) => (left, bytes.len()),
            None => {
                self.head.extend(bytes);
                let Some(head_bytes) = self.check_head()? else {
                    return Ok(false);
                };
                (self.wanted_body_bytes, self.head.len() - head_bytes)
            }
        };
        let left = left.checked_sub(arrived as u64).ok_or("the body is longer than its Content-Length")?;
        self.body_left = Some(left);
        Ok(left == 0)
    }

    /// The length of the head, once it is whole.
    fn check_head(&self) -> Result<Option<usize>, String> {
        let mut headers = [httparse::EMPTY_HEADER; 16];
        let parsed = match self.sender {
            Side::Client => httparse::Request::new(&mut headers).parse(&self.head),
            Side::Server => httparse::Response::new(&mut headers).parse(&self.head),
        };
        let httparse::Status::Complete(length) = parsed.map_err(|error| format!("not HTTP: {error}"))? else {
            return Ok(None);
        };
        let stated = content_length(&headers).unwrap_or(0);
        match stated == self.wanted_body_bytes {
            true => Ok(Some(length)),
            false => Err(format!("the body has {stated} B, not {} B", self.wanted_body_bytes)),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{cell, seeded};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_message_is_whole_at_its_last_byte_however_it_is_split(
            body in 0..40_000u64,
            pieces in prop::collection::vec(1..RECORD_BYTES, 1..8),
            sender in prop::sample::select(&Side::BOTH[..]),
        ) {
            let message = &messages(&Cell { response_bytes: body, upload_bytes: body, ..cell() }, "localhost")[sender];
            let (mut writer, mut reader) = (Sender::new(message), Receiver::new(sender, message));
            let mut total = 0;
            for piece in pieces.into_iter().cycle() {
                let length = piece.min(writer.next().len());
                let whole = reader.take(&writer.next()[..length]).unwrap();
                writer.sent(length);
                total += length as u64;
                prop_assert_eq!(whole, writer.next().is_empty());
                if whole {
                    break;
                }
            }
            prop_assert_eq!(total, message.head.len() as u64 + body);
        }
    }

    #[test]
    fn a_response_of_another_size_is_refused() {
        let wanted = messages(&Cell { response_bytes: 10, ..cell() }, "localhost");
        let refusal =
            Receiver::new(Side::Server, &wanted.server).take(b"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabc");
        assert_eq!(refusal, Err("the body has 3 B, not 10 B".into()));
    }
}
