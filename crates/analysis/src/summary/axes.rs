//! SHIM: the axes are declared in `pqshake_results::axes`.

pub use pqshake_results::axes::{Axes, NetworkAxes};
