//! Plans cells and takes samples.
//!
//! Internal to pqshake: this API changes without notice.

pub mod chains;
mod connection;
pub mod environment;
pub mod explain;
mod pace;
pub mod plan;
mod predict;
pub mod sampler;
pub mod settings;
mod sockets;
#[cfg(test)]
mod testing;
mod transcript;
mod trial;
pub mod worker;

use std::sync::LazyLock;

use pqshake_catalogue::Catalogue;

fn built_in() -> &'static Catalogue {
    static BUILT_IN: LazyLock<Catalogue> = LazyLock::new(Catalogue::builtin);
    &BUILT_IN
}
