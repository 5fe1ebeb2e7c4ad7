//! Runs the futures of an HTTP library for one connection, in the caller's readiness loop.

use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Instant;

use super::session::ResponseTimes;
use crate::error::Error;

type Task = Pin<Box<dyn Future<Output = Result<(), Error>>>>;

/// The futures of one connection. Their transport wakes none of them: the caller polls whenever it may have changed.
pub(crate) struct Tasks {
    running: Vec<Task>,
    handle: Rc<Handle>,
    woken: Arc<Woken>,
}

/// The handle through which a task starts other tasks, and notes when responses arrive.
#[derive(Default)]
pub(super) struct Handle {
    spawned: RefCell<Vec<Task>>,
    times: Cell<ResponseTimes>,
    /// Wakes the task that waits for the last response.
    finisher: Cell<Option<Waker>>,
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Tasks {
    pub(super) fn start<F: Future<Output = Result<(), Error>> + 'static>(first: impl FnOnce(Rc<Handle>) -> F) -> Self {
        let handle = Rc::<Handle>::default();
        Self { running: vec![Box::pin(first(handle.clone()))], handle, woken: Arc::default() }
    }

    /// Polls until all tasks wait for the transport, or one of them fails.
    pub fn poll(&mut self) -> Result<(), Error> {
        let waker = Waker::from(self.woken.clone());
        let (mut context, mut index) = (Context::from_waker(&waker), 0);
        loop {
            while let Some(task) = self.running.get_mut(index) {
                match task.as_mut().poll(&mut context) {
                    Poll::Ready(ended) => ended.map(|()| drop(self.running.remove(index)))?,
                    Poll::Pending => index += 1,
                }
                self.running.append(&mut self.handle.spawned.borrow_mut());
            }
            if !self.woken.0.swap(false, Ordering::Relaxed) {
                return Ok(());
            }
            index = 0;
        }
    }

    /// When a client's responses have arrived so far.
    pub fn response_times(&self) -> ResponseTimes {
        self.handle.times.get()
    }
}

impl Drop for Tasks {
    /// Breaks a reference cycle: a task that has yet to start holds the handle in which it is queued.
    fn drop(&mut self) {
        self.handle.spawned.take();
    }
}

impl Handle {
    pub fn spawn(&self, task: impl Future<Output = Result<(), Error>> + 'static) {
        self.spawned.borrow_mut().push(Box::pin(task));
    }

    pub fn note_headers(&self) {
        self.times.update(|times| ResponseTimes {
            first_byte_at: times.first_byte_at.or_else(|| Some(Instant::now())),
            ..times
        });
    }

    pub fn note_complete_response(&self) {
        self.times.update(|times| ResponseTimes { count: times.count + 1, ..times });
        self.finisher.take().into_iter().for_each(Waker::wake);
    }

    /// Waits until so many responses are complete, and notes that time. It never returns, since a library closes the
    /// connection once its client is dropped.
    pub async fn finish_after(&self, responses: u32) -> Result<(), Error> {
        std::future::poll_fn(|context| {
            self.finisher.set(Some(context.waker().clone()));
            if self.times.get().count < responses { Poll::Pending } else { Poll::Ready(()) }
        })
        .await;
        self.times.update(|times| ResponseTimes { last_byte_at: Some(Instant::now()), ..times });
        std::future::pending().await
    }
}
