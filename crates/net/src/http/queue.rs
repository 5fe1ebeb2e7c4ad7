//! Requests that the owner of a connection adds while it is open, as a browser does while it loads a page.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::task::Poll;
use std::time::Instant;

use crate::lock;

/// The requests that a connection on HTTP/2 or HTTP/3 is to send, and what has come of their responses.
#[derive(Default)]
pub struct RequestQueue {
    unsent: Mutex<VecDeque<QueuedRequest>>,
    arrivals: Mutex<Vec<Arrival>>,
}

/// One request in a queue.
#[derive(Clone, Copy)]
pub struct QueuedRequest {
    /// The owner's number for it.
    pub number: usize,
    /// The size of the response that it asks for, from a server with [`Pages::sized_by_path`](super::Pages::sized_by_path).
    pub response_bytes: u64,
}

/// The arrival of a response's headers, or of its last byte.
pub struct Arrival {
    /// The number of its request.
    pub number: usize,
    /// Whether it is the last byte.
    pub is_complete: bool,
    /// When it arrived.
    pub at: Instant,
}

impl RequestQueue {
    /// Adds a request, which the connection sends in its next turn.
    pub fn push(&self, request: QueuedRequest) {
        lock(&self.unsent).push_back(request);
    }

    /// What has arrived since the last call.
    pub fn take_arrivals(&self) -> Vec<Arrival> {
        std::mem::take(&mut lock(&self.arrivals))
    }

    /// Waits for the next request. It needs no waker, since each turn of a connection polls all of its tasks.
    pub(super) async fn next(&self) -> QueuedRequest {
        std::future::poll_fn(|_| lock(&self.unsent).pop_front().map_or(Poll::Pending, Poll::Ready)).await
    }

    pub(super) fn note(&self, number: usize, is_complete: bool) {
        lock(&self.arrivals).push(Arrival { number, is_complete, at: Instant::now() });
    }
}
