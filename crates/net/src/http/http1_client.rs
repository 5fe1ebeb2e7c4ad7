//! The HTTP/1.1 client.

use std::io::ErrorKind;
use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

use pqshake_protocol::Phase;

use super::http1::MessageWriter;
use super::http1_response::ResponseReader;
use super::messages::{Method, Requests};
use super::session::{ResponseTimes, Session, Step, TlsIo};
use crate::error::Error;

/// Makes the requests of one connection, each after the response to the one before.
pub(crate) struct Http1Client {
    requests: Arc<Requests>,
    state: State,
    times: ResponseTimes,
}

enum State {
    Idle,
    Sending(MessageWriter),
    Receiving(ResponseReader),
}

impl Http1Client {
    pub fn new(requests: Arc<Requests>) -> Self {
        Self { requests, state: State::Idle, times: ResponseTimes::default() }
    }

    fn next_request(&self) -> MessageWriter {
        let requests = &*self.requests;
        let Requests { method, host, path, count, has_user_agent, asks_to_close, .. } = requests;
        let agent = if *has_user_agent && !requests.has_own_user_agent() { "User-Agent: pqshake\r\n" } else { "" };
        let users: String = requests.headers.iter().flat_map(|(name, value)| [name, ": ", value, "\r\n"]).collect();
        let length = requests.content_length().map(|bytes| format!("Content-Length: {bytes}\r\n")).unwrap_or_default();
        let close = if *asks_to_close && self.times.count + 1 == *count { "Connection: close\r\n" } else { "" };
        let head = format!("{method} {path} HTTP/1.1\r\nHost: {host}\r\n{agent}{users}{length}{close}\r\n");
        MessageWriter::new(head, requests.body())
    }
}

impl Session for Http1Client {
    fn step(&mut self, tls: &mut TlsIo) -> Result<Step, Error> {
        match &mut self.state {
            State::Idle => self.state = State::Sending(self.next_request()),
            State::Sending(request) => match request.step(tls)? {
                Step::Done => self.state = State::Receiving(ResponseReader::new(self.requests.method != Method::HEAD)),
                step => return Ok(step),
            },
            State::Receiving(response) => {
                let is_eof = |error: &Error| error.as_io().is_some_and(|io| io.kind() == ErrorKind::UnexpectedEof);
                let is_complete = match tls.read() {
                    Ok(Poll::Pending) => return Ok(Step::Blocked),
                    Ok(Poll::Ready(bytes)) if self.times.first_byte_at.is_some() => response.take(bytes)?,
                    Ok(Poll::Ready(bytes)) => {
                        let arrived = Instant::now();
                        let is_complete = response.take(bytes)?;
                        self.times.first_byte_at = response.has_headers().then_some(arrived);
                        is_complete
                    }
                    Err(error) if is_eof(&error) && response.ends_with_close() => true,
                    Err(error) => return Err(error),
                };
                if is_complete {
                    self.requests.check_body(response.content_length)?;
                    self.times.count += 1;
                    self.state = State::Idle;
                }
            }
        }
        if self.times.count < self.requests.count {
            return Ok(Step::Progressed);
        }
        self.times.last_byte_at = Some(Instant::now());
        Ok(Step::Done)
    }

    fn response_times(&self) -> ResponseTimes {
        self.times
    }

    fn phase(&self) -> Phase {
        if let State::Receiving(_) = self.state { Phase::Response } else { Phase::Request }
    }
}
