//! One connection of a cell, from the handshake to the last byte, over any transport.

mod conversation;
pub(crate) mod memory;
mod meter;
mod outcome;
mod setup;
mod wanted;

pub(crate) use conversation::{Conversation, Scratch, thread_cpu};
pub(crate) use meter::{Keep, Metered};
pub(crate) use outcome::{Attempt, Fault, Outcome};
pub(crate) use setup::{BROWSER_GROUPS, BROWSER_SHARES, Materials, Setup, offer};
pub(crate) use wanted::Wanted;
