//! The order of a client's requests on HTTP/2 and HTTP/3: one after another, or side by side as a queue gets them.

use std::rc::Rc;
use std::sync::Arc;

use super::messages::{Requests, check_status};
use super::tasks::Handle;
use crate::error::Error;

/// One request with its response.
pub(super) struct Exchange {
    pub requests: Arc<Requests>,
    /// Its number in the queue of the requests, if they have one.
    number: Option<usize>,
    handle: Rc<Handle>,
}

impl Exchange {
    /// Notes that the headers of the final response have come.
    pub fn note_headers(&self) {
        self.handle.note_headers();
        self.note_in_queue(false);
    }

    /// Checks a response whose last byte has come, and notes that.
    pub fn complete(&self, status: u16, body_bytes: u64) -> Result<(), Error> {
        check_status(status)?;
        self.requests.check_body(body_bytes)?;
        self.handle.note_complete_response();
        self.note_in_queue(true);
        Ok(())
    }

    fn note_in_queue(&self, is_complete: bool) {
        if let Some((queue, number)) = self.requests.queue.as_ref().zip(self.number) {
            queue.note(number, is_complete);
        }
    }
}

/// Makes all requests of a connection. `exchange` gives the future that sends one and reads its response.
pub(super) async fn make_all<F: Future<Output = Result<(), Error>> + 'static>(
    requests: Arc<Requests>,
    handle: Rc<Handle>,
    exchange: impl Fn(Exchange) -> F,
) -> Result<(), Error> {
    for _ in 0..requests.count {
        let Some(queue) = &requests.queue else {
            exchange(Exchange { requests: requests.clone(), number: None, handle: handle.clone() }).await?;
            continue;
        };
        let next = queue.next().await;
        let (path, response_bytes) = (format!("/{}", next.response_bytes), Some(next.response_bytes));
        let requests = Arc::new(Requests { path, response_bytes, ..(*requests).clone() });
        handle.spawn(exchange(Exchange { requests, number: Some(next.number), handle: handle.clone() }));
    }
    handle.finish_after(requests.count).await
}
