//! The memory that one side takes for one handshake.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// From making the connection until it is idle. The heap's bytes are those asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Footprint {
    /// The call stack's high-water mark.
    pub stack_bytes: u64,
    pub heap_peak_bytes: u64,
    /// The sum of all allocations.
    pub heap_total_bytes: u64,
    /// What is still allocated at the end. A client's includes its ticket.
    pub heap_idle_bytes: u64,
    /// A `realloc` counts as one of each.
    pub allocations: u64,
    pub frees: u64,
}
