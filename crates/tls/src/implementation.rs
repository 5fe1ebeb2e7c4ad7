//! The names by which a user chooses among the implementations of an algorithm.

/// Chooses code in plain C or Rust, with no assembly or SIMD.
pub const PORTABLE: &str = "portable";

/// Chooses the fastest code that this CPU can run.
pub const OPTIMIZED: &str = "optimized";

/// Whether the choice is an external provider, which any other name stands for.
pub(crate) fn names_a_provider(implementation: Option<&str>) -> bool {
    implementation.is_some_and(|name| ![PORTABLE, OPTIMIZED].contains(&name))
}
