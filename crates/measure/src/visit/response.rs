//! Finds the end of an HTTP/1.1 response to a request with `Connection: close`.

use pqshake_results::{Cause, Phase};

use crate::connection::{Fault, MOST_HEAD_BYTES, MOST_HEADERS, content_length};

pub(super) struct Response {
    has_body: bool,
    head: Vec<u8>,
    body: Option<Body>,
}

enum Body {
    Left(u64),
    UntilClose,
}

impl Response {
    pub fn to(request: &str) -> Self {
        Self { has_body: !request.starts_with("HEAD "), head: Vec::new(), body: None }
    }

    /// Whether the server's close would complete it.
    pub fn may_end(&self) -> bool {
        matches!(self.body, Some(Body::UntilClose))
    }

    /// Whether it is now whole.
    pub fn take(&mut self, bytes: &[u8]) -> Result<bool, Fault> {
        let mut arrived = bytes.len();
        if self.body.is_none() {
            self.head.extend(bytes);
            while self.body.is_none() && self.take_head()? {}
            arrived = self.head.len();
        }
        let Some(Body::Left(left)) = &mut self.body else { return Ok(false) };
        *left = left.saturating_sub(arrived as u64);
        Ok(*left == 0)
    }

    /// Whether a head was whole. An interim one is dropped.
    fn take_head(&mut self) -> Result<bool, Fault> {
        let fault = |cause, detail| Fault::new(Phase::Response, cause, detail);
        let not_http = |why: String| {
            fault(Cause::Protocol, format!("the answer is not HTTP/1.1 ({why}); --requests 0 makes handshakes alone"))
        };
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut response = httparse::Response::new(&mut headers);
        let length = match response.parse(&self.head).map_err(|error| not_http(error.to_string()))? {
            httparse::Status::Complete(length) => length,
            _ if self.head.len() > MOST_HEAD_BYTES => return Err(not_http("its head has no end".into())),
            _ => return Ok(false),
        };
        self.body = match response.code.unwrap_or_default() {
            ..200 => None,
            status @ 400.. => return Err(fault(Cause::Http, format!("the server answered with status {status}"))),
            status if !self.has_body || [204, 304].contains(&status) => Some(Body::Left(0)),
            _ => Some(content_length(response.headers).map_or(Body::UntilClose, Body::Left)),
        };
        self.head.drain(..length);
        Ok(true)
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn a_response_is_whole_with_its_last_byte_and_no_sooner(body in 0..300usize, piece in 1..400usize, hints: bool) {
        let interim = if hints { "HTTP/1.1 103 Early Hints\r\n\r\n" } else { "" };
        let text = format!("{interim}HTTP/1.1 200 OK\r\ncontent-LENGTH: {body}\r\n\r\n{}", "x".repeat(body));
        let mut response = Response::to("GET /");
        let whole: Vec<_> = text.as_bytes().chunks(piece).map(|bytes| response.take(bytes).ok().unwrap()).collect();
        proptest::prop_assert_eq!(whole.iter().position(|&whole| whole), Some(whole.len() - 1));
    }
}
