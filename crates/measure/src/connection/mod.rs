//! One connection of a cell, from the handshake to the last byte, over any transport.

mod conversation;
mod http;
pub(crate) mod memory;
mod meter;
mod outcome;
mod setup;
mod wanted;

pub(crate) use conversation::{Conversation, Scratch, thread_cpu};
pub(crate) use meter::Keep;
pub(crate) use outcome::{Attempt, Fault, Outcome};
pub(crate) use setup::{Materials, Setup};
