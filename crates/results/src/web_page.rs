//! A web page as it is replayed: its connections, the sizes of its responses, and what each request waits for. It
//! holds no URL, host name or header of the page.

use serde::{Deserialize, Serialize};

/// The requests that load one page.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WebPage {
    /// The name of the file that it was read from.
    pub name: String,
    /// The number of origins that it loads from.
    pub origins: usize,
    /// In the order in which they began. There is at least one, and the first is on connection 0.
    pub requests: Vec<PageRequest>,
}

/// One request of a page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageRequest {
    /// The number of its connection. A connection is opened by its first request.
    pub connection: usize,
    /// The size of its response.
    pub bytes: u64,
    /// What it waits for; `None` is the start of the load.
    pub after: Option<ResponseEvent>,
    /// How long after that the browser sent it.
    pub delay_ms: u64,
}

/// The arrival of the headers or of the last byte of a response.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ResponseEvent {
    /// The index of the request.
    pub request: usize,
    /// Whether it is the last byte.
    pub is_complete: bool,
}

impl WebPage {
    /// `count` requests on one connection, each after the response to the one before.
    pub fn sequential(count: usize, bytes: u64) -> Self {
        let request = |index: usize| {
            let after = index.checked_sub(1).map(|request| ResponseEvent { request, is_complete: true });
            PageRequest { bytes, after, ..PageRequest::default() }
        };
        Self { name: String::new(), origins: 1, requests: (0..count).map(request).collect() }
    }

    /// The number of its connections.
    pub fn connections(&self) -> usize {
        self.requests.iter().map(|request| request.connection + 1).max().unwrap_or(0)
    }

    /// The size of all its responses.
    pub fn bytes(&self) -> u64 {
        self.requests.iter().map(|request| request.bytes).sum()
    }
}
