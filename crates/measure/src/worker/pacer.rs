//! Decides when the next connection may start on an emulated path.
//!
//! Overload there causes no failures, only wrong numbers. So starts are spaced by each cell's CPU
//! cost, and a connection that computes for long runs apart from those that it would delay.

use std::collections::HashMap;
use std::time::Instant;

use crate::cost::{ConnectionCost, MAX_OPEN, OVERDUE};

/// When a connection may start.
#[derive(Debug, PartialEq)]
pub(super) enum Start {
    Now,
    /// At this time, or when a connection ends.
    At(Instant),
    /// When a connection ends.
    Later,
}

/// Keeps track of the connections in flight.
pub(super) struct Pacer {
    overlap: bool,
    /// Each open connection's cost, and when it is overdue.
    open: HashMap<u64, (ConnectionCost, Instant)>,
    next_start: Option<Instant>,
}

impl Pacer {
    pub fn new(overlap: bool) -> Self {
        Self { overlap, open: HashMap::new(), next_start: None }
    }

    pub fn next_start(&self, cost: &ConnectionCost, now: Instant) -> Start {
        if self.open.is_empty() {
            return Start::Now;
        }
        if !self.overlap || self.open.len() >= MAX_OPEN {
            return Start::Later;
        }
        let clashes = self.open.values().filter(|(other, _)| !(cost.tolerates(other) && other.tolerates(cost)));
        clashes
            .map(|&(_, overdue)| overdue)
            .chain(self.next_start)
            .max()
            .filter(|&start| start > now)
            .map_or(Start::Now, Start::At)
    }

    /// `chance`, from 0 to 1, varies the gap. Even gaps would make the same steps of neighbouring
    /// connections collide every time, or never.
    pub fn started(&mut self, id: u64, cost: ConnectionCost, now: Instant, chance: f64) {
        self.open.insert(id, (cost, now + cost.connection.mul_f64(OVERDUE)));
        self.next_start = Some(now + cost.gap().mul_f64(0.5 + chance));
    }

    pub fn ended(&mut self, id: u64) {
        self.open.remove(&id);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const MS: Duration = Duration::from_millis(1);

    fn cost(cpu_ms: u32, handshake_ms: u32) -> ConnectionCost {
        ConnectionCost { cpu: MS * cpu_ms, handshake: MS * handshake_ms, connection: MS * handshake_ms }
    }

    #[test]
    fn starts_lie_the_further_apart_the_more_of_a_handshake_is_cpu_time() {
        for (handshake_ms, gap_ms) in [(4000, 6), (800, 8), (400, 16), (100, 16), (50, 32)] {
            let (mut pacer, now, cost) = (Pacer::new(true), Instant::now(), cost(4, handshake_ms));
            pacer.started(1, cost, now, 0.5);
            assert_eq!(pacer.next_start(&cost, now), Start::At(now + gap_ms * MS));
            assert_eq!(pacer.next_start(&cost, now + gap_ms * MS), Start::Now);
        }
    }

    #[test]
    fn a_heavy_connection_waits_for_light_ones_until_they_end_or_are_overdue() {
        let (mut pacer, now) = (Pacer::new(true), Instant::now());
        pacer.started(1, cost(1, 100), now, 0.5);
        assert_eq!(pacer.next_start(&cost(30, 1000), now + 50 * MS), Start::At(now + 150 * MS));
        pacer.ended(1);
        assert_eq!(pacer.next_start(&cost(30, 1000), now), Start::Now);
    }

    #[test]
    fn nothing_overlaps_in_a_sequential_run() {
        let (mut pacer, now) = (Pacer::new(false), Instant::now());
        pacer.started(1, cost(1, 100), now, 0.5);
        assert_eq!(pacer.next_start(&cost(1, 100), now + 1000 * MS), Start::Later);
    }
}
