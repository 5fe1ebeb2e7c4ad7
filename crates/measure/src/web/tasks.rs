//! Runs the futures of an HTTP library for one connection, in the caller's readiness loop.

use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Instant;

use super::{Course, Trouble};

type Task = Pin<Box<dyn Future<Output = Result<(), Trouble>>>>;

/// Their transport wakes none of them. The caller polls whenever it may have changed.
pub(crate) struct Tasks {
    running: Vec<Task>,
    shared: Shared,
    woken: Arc<Woken>,
}

/// What a task may do besides its own work.
#[derive(Clone, Default)]
pub(super) struct Shared(Rc<(RefCell<Vec<Task>>, Cell<Course>)>);

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Tasks {
    pub(super) fn start<F: Future<Output = Result<(), Trouble>> + 'static>(first: impl FnOnce(Shared) -> F) -> Self {
        let shared = Shared::default();
        Self { running: vec![Box::pin(first(shared.clone()))], shared, woken: Arc::default() }
    }

    /// Goes on until all wait for the transport. The first error ends it.
    pub fn poll(&mut self) -> Result<(), Trouble> {
        let waker = Waker::from(self.woken.clone());
        let (mut context, mut index) = (Context::from_waker(&waker), 0);
        loop {
            while let Some(task) = self.running.get_mut(index) {
                match task.as_mut().poll(&mut context) {
                    Poll::Ready(ended) => ended.map(|()| drop(self.running.remove(index)))?,
                    Poll::Pending => index += 1,
                }
                self.running.append(&mut self.shared.0.0.borrow_mut());
            }
            if !self.woken.0.swap(false, Ordering::Relaxed) {
                return Ok(());
            }
            index = 0;
        }
    }

    pub fn course(&self) -> Course {
        self.shared.0.1.get()
    }
}

impl Drop for Tasks {
    /// A task that has yet to start holds its own queue.
    fn drop(&mut self) {
        self.shared.0.0.take();
    }
}

impl Shared {
    pub fn spawn(&self, task: impl Future<Output = Result<(), Trouble>> + 'static) {
        self.0.0.borrow_mut().push(Box::pin(task));
    }

    pub fn note_a_head(&self) {
        self.0
            .1
            .update(|course| Course { first_byte_at: course.first_byte_at.or_else(|| Some(Instant::now())), ..course });
    }

    pub fn note_a_response(&self) {
        self.0.1.update(|course| Course { responses: course.responses + 1, ..course });
    }

    /// Never returns, since a library closes the connection once its client is dropped.
    pub async fn finish(&self) -> Result<(), Trouble> {
        self.0.1.update(|course| Course { last_byte_at: Some(Instant::now()), ..course });
        std::future::pending().await
    }
}
