//! Loads servers with new connections, and records what they achieve. It runs in a worker.

mod arrivals;
mod burst;
mod cores;
mod generator;
mod runner;
mod search;
mod server_under_test;

pub(crate) use burst::LoadEvent;
pub(crate) use cores::Cores;
pub(crate) use runner::{Assignment, expected, run};
pub(crate) use server_under_test::Testbed;
