//! The process that takes samples, and the handle by which the binary drives it.
//!
//! Namespaces need a fresh process with one thread, and a crash in a stack's C code then costs a
//! cell and not the run.

mod bench;
mod handle;
mod overlap;
mod protocol;
mod serve;
mod targets;

pub(crate) use handle::Worker;
pub use handle::{Interrupt, WorkerError};
pub use protocol::Explained;
pub(crate) use protocol::{Batch, Hello, Job, Order, Prepared, Reply};
pub use serve::serve;

/// The hidden command that makes the binary call [`serve`].
pub const COMMAND: &str = "internal-worker";
