//! Divides the machine's cores between the client and the server.

use pqshake_results::{LoadSpec, Sides};

use crate::system;

/// A client's thread does about as much as a server's core, so more than this many for each only idle.
const MAX_THREADS_PER_CORE: usize = 4;

/// How the cores are divided.
pub(crate) struct Cores {
    /// The cores of each side. Those of a server that is not monitored are unknown, and so empty.
    pub sets: Sides<Vec<usize>>,
    /// The number of cores that the server's CPU time is a share of.
    pub server_count: usize,
    /// Whether the client has no core to itself.
    pub are_shared: bool,
}

impl Cores {
    /// Chooses each side's cores, and pins the calling thread to the client's.
    pub fn divide(spec: &LoadSpec, starts_servers: bool) -> Self {
        let all = system::cores_of(0);
        let server = if starts_servers {
            all.iter().rev().take(spec.server_cores.unwrap_or(1)).copied().collect()
        } else {
            spec.server_pid.map(system::cores_of).unwrap_or_default()
        };
        let without = |taken: fn(usize, usize) -> bool| {
            Vec::from_iter(all.iter().copied().filter(|&core| !server.iter().any(|&other| taken(core, other))))
        };
        let choices = [without(system::are_siblings), without(|a, b| a == b)];
        let client = choices.into_iter().find(|cores| !cores.is_empty());
        Self {
            are_shared: !client.as_deref().is_some_and(system::pin) && !server.is_empty(),
            server_count: spec.server_cores.filter(|_| !starts_servers).unwrap_or(server.len()),
            sets: Sides { client: client.unwrap_or(all), server },
        }
    }

    /// How many threads the client runs, unless the user says how many.
    pub fn threads(&self, is_on_loopback: bool) -> usize {
        let client = self.sets.client.len();
        match self.server_count {
            _ if is_on_loopback && (self.are_shared || self.sets.server.is_empty()) => client.div_ceil(2),
            0 => client,
            server => client.min(MAX_THREADS_PER_CORE * server),
        }
    }
}
