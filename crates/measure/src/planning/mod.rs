//! What planning needs from this crate: the real machine, and the time that a plan is expected to take.

mod expected;
mod system;

pub use expected::expected;
pub use system::read_text;
