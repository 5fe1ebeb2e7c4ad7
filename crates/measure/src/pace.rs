//! Decides when the next connection may start on an emulated path.
//!
//! Overload there causes no failures, only wrong numbers. So starts are spaced by each cell's CPU
//! cost, and a connection that computes for long runs apart from those that it would delay.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use pqshake_results::Cell;
use serde::{Deserialize, Serialize};

/// Starts lie at least this many times a connection's CPU cost apart, on average.
const SPACING: f64 = 4.0;
/// Spacing grows from there once that cost passes this share of the handshake's own time.
const TOLERANCE: f64 = 0.01 * SPACING;
/// Connections overlap only if each computes for at most this share of the other's handshake.
const MAX_DISTURBANCE: f64 = 0.1;
/// Past this many times its expected length, a connection is taken to be waiting out a loss.
const OVERDUE: f64 = 1.5;
/// Two descriptors each, within the usual limit of 1,024.
const MAX_OPEN: usize = 400;

/// Roughly what the link and the kernel spend on a segment and its acknowledgement.
const SEGMENT_COST: Duration = Duration::from_micros(20);
/// Roughly what both sides spend on a byte of a body, and on a request.
const BYTE_COST_S: f64 = 1e-9;
const REQUEST_COST: Duration = Duration::from_micros(20);

/// What one connection of a cell asks of the machine.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Load {
    /// Of both sides and the link.
    pub cpu: Duration,
    /// Wall time without loss.
    pub handshake: Duration,
    pub connection: Duration,
}

impl Load {
    /// Extends the CPU time of a handshake in memory to the cell's bodies and path.
    pub fn of(cell: &Cell, handshake_cpu: Duration, handshake_bytes: u64, round_trips: u32) -> Self {
        let body_cpu = Duration::from_secs_f64(cell.body_bytes() as f64 * BYTE_COST_S) + REQUEST_COST * cell.requests;
        let Some(path) = cell.network.path() else {
            return Self {
                cpu: handshake_cpu + body_cpu,
                handshake: handshake_cpu,
                connection: handshake_cpu + body_cpu,
            };
        };
        let rtt = Duration::from_secs_f64(path.rtt_ms / 1e3);
        let on_wire = |bytes: u64, rate: Option<u64>| {
            Duration::from_secs_f64(rate.map_or(0.0, |rate| bytes as f64 * 8.0 / rate as f64))
        };
        let segments = 4 + u64::from(cell.requests) + (handshake_bytes + cell.body_bytes()) / path.segment_bytes();
        let cpu = handshake_cpu + body_cpu + SEGMENT_COST.mul_f64(segments as f64);

        let handshake = rtt * round_trips + handshake_cpu + on_wire(handshake_bytes, path.down_bit_per_s);
        let slow_start = crate::predict::extra_round_trips(&[cell.response_bytes.max(cell.upload_bytes)], path);
        let bodies = on_wire(cell.response_bytes, path.down_bit_per_s) + on_wire(cell.upload_bytes, path.up_bit_per_s);
        let connection = handshake + rtt * (cell.requests.max(1) + slow_start) + bodies * cell.requests;
        Self { cpu, handshake, connection: connection.max(cpu) }
    }

    /// The wall time that one more sample takes.
    pub fn wall_time(&self, overlap: bool) -> Duration {
        if overlap && self.tolerates(self) { self.gap().min(self.connection) } else { self.connection }
    }

    /// About how many of its connections can be in flight together.
    pub fn most_open(&self) -> usize {
        ((OVERDUE * self.connection.div_duration_f64(self.wall_time(true))) as usize).min(MAX_OPEN)
    }

    fn gap(&self) -> Duration {
        self.cpu.mul_f64(SPACING * (self.cpu.div_duration_f64(self.handshake) / TOLERANCE).clamp(1.0, 10.0))
    }

    fn tolerates(&self, other: &Self) -> bool {
        other.cpu <= self.handshake.mul_f64(MAX_DISTURBANCE)
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Turn {
    Now,
    /// Then, or when a connection ends.
    At(Instant),
    /// When a connection ends.
    Later,
}

pub(crate) struct Pacer {
    overlap: bool,
    /// Each open connection's load, and when it is overdue.
    open: HashMap<u64, (Load, Instant)>,
    next_start: Option<Instant>,
}

impl Pacer {
    pub fn new(overlap: bool) -> Self {
        Self { overlap, open: HashMap::new(), next_start: None }
    }

    pub fn turn(&self, load: &Load, now: Instant) -> Turn {
        if self.open.is_empty() {
            return Turn::Now;
        }
        if !self.overlap || self.open.len() >= MAX_OPEN {
            return Turn::Later;
        }
        let clashes = self.open.values().filter(|(other, _)| !(load.tolerates(other) && other.tolerates(load)));
        clashes
            .map(|&(_, overdue)| overdue)
            .chain(self.next_start)
            .max()
            .filter(|&start| start > now)
            .map_or(Turn::Now, Turn::At)
    }

    /// `chance`, from 0 to 1, varies the gap. Even gaps would make the same steps of neighbouring
    /// connections collide every time, or never.
    pub fn started(&mut self, id: u64, load: Load, now: Instant, chance: f64) {
        self.open.insert(id, (load, now + load.connection.mul_f64(OVERDUE)));
        self.next_start = Some(now + load.gap().mul_f64(0.5 + chance));
    }

    pub fn ended(&mut self, id: u64) {
        self.open.remove(&id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    fn load(cpu_ms: u32, handshake_ms: u32) -> Load {
        Load { cpu: MS * cpu_ms, handshake: MS * handshake_ms, connection: MS * handshake_ms }
    }

    #[test]
    fn light_connections_start_four_cpu_costs_apart() {
        let (mut pacer, now) = (Pacer::new(true), Instant::now());
        pacer.started(1, load(2, 400), now, 0.5);
        assert_eq!(pacer.turn(&load(2, 400), now), Turn::At(now + 8 * MS));
        assert_eq!(pacer.turn(&load(2, 400), now + 8 * MS), Turn::Now);
    }

    #[test]
    fn a_heavy_connection_waits_for_light_ones_until_they_end_or_are_overdue() {
        let (mut pacer, now) = (Pacer::new(true), Instant::now());
        pacer.started(1, load(1, 100), now, 0.5);
        assert_eq!(pacer.turn(&load(30, 1000), now + 50 * MS), Turn::At(now + 150 * MS));
        pacer.ended(1);
        assert_eq!(pacer.turn(&load(30, 1000), now), Turn::Now);
    }

    #[test]
    fn nothing_overlaps_in_a_sequential_run() {
        let (mut pacer, now) = (Pacer::new(false), Instant::now());
        pacer.started(1, load(1, 100), now, 0.5);
        assert_eq!(pacer.turn(&load(1, 100), now + 1000 * MS), Turn::Later);
    }
}
