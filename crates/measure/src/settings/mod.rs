//! What the user asked for, from flags, a study file and environment variables, still as text.
//!
//! One table of keys serves all three, so a flag and its study key cannot drift apart.

mod command;
mod keys;
mod layer;
mod reader;
mod study;
mod variables;

pub use command::Command;
pub use keys::{KEYS, Key, Section, Takes};
pub use layer::{InputError, Layer, Origin, Value};
pub use pqshake_results::quantities as units;
pub use study::{BUILT_IN_STUDIES, Step, Study};
pub use variables::Variables;
