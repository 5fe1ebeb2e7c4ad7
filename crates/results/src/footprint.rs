//! The memory that one side takes for one handshake.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The memory that one side takes from making a connection until it is idle. Heap bytes are those that were asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Footprint {
    /// The call stack's high-water mark.
    pub stack_bytes: u64,
    pub heap_peak_bytes: u64,
    /// The sum of all allocations.
    pub heap_total_bytes: u64,
    /// What is still allocated at the end. A client's includes its session ticket.
    pub heap_idle_bytes: u64,
    /// The number of allocations. A `realloc` counts as one allocation and one free.
    pub allocations: u64,
    pub frees: u64,
}
