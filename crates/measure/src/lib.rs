//! Plans cells and takes samples.
//!
//! Internal to pqshake: this API changes without notice.

pub mod chains;
mod connection;
pub mod environment;
pub mod explain;
mod footprint;
mod pace;
pub mod plan;
mod predict;
pub mod primitives;
pub mod providers;
pub mod sampler;
pub mod settings;
mod sockets;
#[cfg(test)]
mod testing;
mod transcript;
mod trial;
pub mod worker;
