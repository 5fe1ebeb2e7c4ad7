//! Takes the samples of a plan: the runner (`sampler`), its worker process, and one module for each kind of measurement.
//!
//! Internal to pqshake: this API changes without notice.

pub mod chains;
mod client_hello;
mod cost;
mod draws;
mod driver_thread;
pub mod environment;
pub mod explain;
mod footprint;
mod handshakes;
mod instructions;
mod job;
pub mod libssl;
mod load;
mod path;
pub mod planning;
mod primitives;
pub mod probe;
pub mod provider_module;
pub mod providers;
mod remote;
pub mod sampler;
pub mod servers;
pub mod service;
pub mod site;
#[cfg_attr(target_os = "linux", path = "system/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "system/unsupported.rs")]
mod system;
#[cfg(test)]
mod testing;
mod tls_settings;
pub mod worker;
