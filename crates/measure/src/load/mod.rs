//! Loads servers with new connections, and records what they achieve. It runs in a worker.

mod arrivals;
mod burst;
mod conductor;
mod cores;
mod generator;
mod search;
mod subject;

#[cfg_attr(target_os = "linux", path = "system/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "system/elsewhere.rs")]
mod system;

pub(crate) use conductor::{Assignment, conduct, expected};
pub(crate) use system::Watch;
