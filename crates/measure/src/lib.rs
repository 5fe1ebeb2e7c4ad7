//! Takes the samples of a plan: the runner (`sampler`), its worker process, and one module for each kind of measurement.
//!
//! Internal to pqshake: this API changes without notice.

pub mod chains;
pub mod environment;
pub mod explain;
mod footprint;
mod handshakes;
mod job;
mod load;
mod pace;
mod path;
pub mod plan;
pub mod primitives;
pub mod probe;
pub mod providers;
mod remote;
pub mod sampler;
pub mod servers;
pub mod service;
pub mod settings;
#[cfg(test)]
mod testing;
mod tls_settings;
pub mod worker;

use pqshake_predict as predict; // SHIM
