//! Plans cells and takes samples.
//!
//! Internal to pqshake: this API changes without notice.

pub mod chains;
mod channel;
mod connection;
pub mod environment;
pub mod explain;
mod footprint;
mod load;
mod pace;
pub mod plan;
mod predict;
pub mod primitives;
pub mod probe;
pub mod providers;
pub mod sampler;
mod servers;
pub mod service;
pub mod settings;
mod sockets;
#[cfg(test)]
mod testing;
mod transcript;
mod trial;
mod visit;
mod web;
mod wire;
pub mod worker;
