//! Which parts of a handshake resist a quantum computer.

use pqshake_catalogue::Catalogue;
use pqshake_results::Cell;

/// Whether the key exchange and the server's signature are quantum-safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Protection {
    /// Whether the key exchange is.
    pub kex: bool,
    /// Whether the signature of the server's leaf is.
    pub sig: bool,
}

impl Protection {
    /// The protection of a cell, by the descriptions of the algorithms in its plan.
    pub fn of(cell: &Cell, algorithms: &Catalogue) -> Self {
        let is_safe =
            |name: &str| algorithms.algorithm_named(name).is_some_and(|found| found.about().is_quantum_safe());
        // A target's signature is not in its plan.
        let is_standard = ["ML-DSA", "SLH-DSA"].iter().any(|family| cell.sig.starts_with(family));
        Self { kex: is_safe(&cell.kex), sig: is_safe(&cell.sig) || is_standard }
    }
}
