//! SHIM: primitives are planned in `pqshake_plan`.

pub use pqshake_plan::plan_primitives as plan;
