//! Turns a cell's emulated network into the settings of the link.

use std::ops::RangeInclusive;
use std::sync::Arc;

use pqshake_link::{Flow, Link, Route, Seeds, Shaping, TcpSettings};
use pqshake_predict::shapes;
use pqshake_results::{Cell, EndStatus, Transport};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The client's ports on an emulated path. They are used in turn, so that the server has forgotten one when it recurs.
pub(crate) const EMULATED_PORTS: RangeInclusive<u16> = 10_000..=65_000;

/// An emulated path that is ready for connections.
#[derive(Clone)]
pub(crate) struct Path {
    /// The addresses of its two ends.
    pub route: Route,
    shapes: [Shaping; 2],
}

impl Path {
    /// Gives the link a route with the cell's TCP settings; `None` for a cell whose network is not emulated.
    pub fn of(cell: &Cell, link: &Result<Arc<Link>, String>) -> Result<Option<Self>, EndStatus> {
        let Some(spec) = cell.network.path() else { return Ok(None) };
        let link = link.as_ref().map_err(EndStatus::unsupported)?;
        // QUIC has its own congestion control, and every kernel has this one.
        let cc = if cell.transport == Transport::Quic { "reno".into() } else { spec.cc.clone() };
        let route = link.route(&TcpSettings { mtu: spec.mtu_bytes, initcwnd: spec.initcwnd_segments, cc });
        Ok(Some(Self { route: route.map_err(EndStatus::unsupported)?, shapes: shapes(spec) }))
    }

    /// The settings with which the link carries one connection. `capture` keeps the bytes of its packets.
    pub fn flow(&self, seeds: impl Into<Seeds>, capture: bool) -> Flow {
        Flow { shapes: self.shapes.clone(), seeds: seeds.into(), capture }
    }
}

/// The seeds of a cell's `attempt`th connection. The same attempt of every cell meets the same delays, so that jitter
/// cancels when cells are compared. Each cell has its own losses.
pub(crate) fn path_seeds(run_seed: u64, cell: usize, attempt: u64) -> Seeds {
    let draw = |words: [u64; 4]| {
        let key = words.map(u64::to_le_bytes);
        ChaCha8Rng::from_seed(key.as_flattened().try_into().expect("four words make a key")).next_u64()
    };
    Seeds { loss: draw([run_seed, cell as u64, attempt, 0]), delay: draw([run_seed, 0, attempt, 1]) }
}
