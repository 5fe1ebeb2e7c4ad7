//! HTTP/1.1 requests to a server that is not ours.

use std::io::ErrorKind;
use std::task::Poll;
use std::time::Instant;

use http::Method;
use pqshake_tls::Error;

use super::response::Response;
use super::{Course, Line, Requests, Step, Talk, Trouble};

pub(crate) struct Fetch<'a> {
    requests: &'a Requests,
    /// Whether the last request asks the server to close.
    closes: bool,
    begun: u32,
    unsent: Vec<u8>,
    response: Option<Response>,
    course: Course,
}

impl<'a> Fetch<'a> {
    pub fn new(requests: &'a Requests, closes: bool) -> Self {
        Self { requests, closes, begun: 0, unsent: Vec::new(), response: None, course: Course::default() }
    }
}

impl Talk for Fetch<'_> {
    fn step(&mut self, line: &mut Line) -> Result<Step, Trouble> {
        let Requests { method, host, path, count, .. } = self.requests;
        let response = self.response.get_or_insert_with(|| {
            self.begun += 1;
            let close = if self.closes && self.begun == *count { "Connection: close\r\n" } else { "" };
            self.unsent =
                format!("{method} {path} HTTP/1.1\r\nHost: {host}\r\nUser-Agent: pqshake\r\n{close}\r\n").into();
            Response::new(method != Method::HEAD)
        });
        if !self.unsent.is_empty() {
            let written =
                line.endpoint.write(line.transport, &self.unsent)?.map(|length| drop(self.unsent.drain(..length)));
            return Ok(if written.is_ready() { Step::Moved } else { Step::Blocked });
        }
        let is_whole = match line.endpoint.read(line.transport, line.scratch) {
            Ok(Poll::Pending) => return Ok(Step::Blocked),
            Ok(Poll::Ready(length)) => {
                let arrived = Instant::now();
                let is_whole = response.take(&line.scratch[..length])?;
                if response.has_a_head() {
                    self.course.first_byte_at.get_or_insert(arrived);
                }
                is_whole
            }
            Err(Error::Io(error)) if error.kind() == ErrorKind::UnexpectedEof && response.may_end() => true,
            Err(error) => return Err(error.into()),
        };
        self.response.take_if(|_| is_whole);
        self.course.responses += u32::from(is_whole);
        self.course.last_byte_at = (is_whole && self.begun == *count).then(Instant::now);
        Ok(if self.course.last_byte_at.is_some() { Step::Done } else { Step::Moved })
    }

    fn course(&self) -> Course {
        self.course
    }
}
