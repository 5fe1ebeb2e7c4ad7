//! SHIM: the settings are in `pqshake_plan::settings`, and their parsers in `pqshake_results::quantities`.

pub use pqshake_plan::settings::*;
pub use pqshake_results::quantities as units;
