//! The process that takes samples, and the handle by which the binary drives it.
//!
//! Namespaces need a fresh process with one thread, and a crash in a stack's C code then costs a
//! cell and not the run.

mod build;
mod count;
mod handle;
mod overlap;
mod pacer;
mod pool;
mod protocol;
mod serve;

pub(crate) use build::Build;
pub use handle::{Interrupt, WorkerError};
pub(crate) use handle::{Worker, receive};
pub(crate) use pool::Workers;
pub(crate) use protocol::{Order, Reply};
pub use serve::serve;

/// The hidden command that makes the binary call [`serve`].
pub const COMMAND: &str = "internal-worker";
