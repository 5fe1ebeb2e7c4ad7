//! Estimates what one connection asks of the machine, and from that how closely connections may follow each other.

use std::time::Duration;

use pqshake_results::{Cell, PathSpec, WebPage};
use serde::{Deserialize, Serialize};

/// Starts usually lie this many times a connection's CPU cost apart, on average.
const SPACING: f64 = 4.0;
/// Spacing grows from there once that cost passes this share of the handshake's own time.
const TOLERANCE: f64 = 0.01 * SPACING;
/// Below this share, a wait behind another connection hardly shows in a handshake's time, so spacing shrinks.
const NEGLIGIBLE: f64 = 0.01;
/// The limits of the spacing. The lower leaves the machine room to catch up after a delay.
const SPACINGS: [f64; 2] = [1.5, 10.0 * SPACING];
/// Connections overlap only if each computes for at most this share of the other's handshake.
const MAX_DISTURBANCE: f64 = 0.1;
/// Past this many times its expected length, a connection is taken to be waiting out a loss.
pub(crate) const OVERDUE: f64 = 1.5;
/// The most connections in flight. Each has two descriptors, and the usual limit on those is 1,024.
pub(crate) const MAX_OPEN: usize = 400;

/// Roughly what the link and the kernel spend on a segment and its acknowledgement.
const SEGMENT_COST: Duration = Duration::from_micros(20);
/// Roughly what both sides spend on a byte of a body, and on a request.
const BYTE_COST_S: f64 = 1e-9;
const REQUEST_COST: Duration = Duration::from_micros(20);
/// Roughly what a real browser adds to a sample, with the pause in which it closes its connections.
const BROWSER_TIME: Duration = Duration::from_millis(100);

/// What one connection of a cell asks of the machine. The load of a page counts as one long handshake.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ConnectionCost {
    /// The CPU time of both sides and the link.
    pub cpu: Duration,
    /// The wall time of the handshake, without loss.
    pub handshake: Duration,
    /// The wall time of the whole connection, without loss.
    pub connection: Duration,
}

impl ConnectionCost {
    /// Extends the CPU time of a handshake in memory to the cell's bodies and path.
    pub fn of(cell: &Cell, handshake_cpu: Duration, handshake_bytes: u64, round_trips: u32) -> Self {
        let mut cost = Self::of_one_connection(cell, handshake_cpu, handshake_bytes, round_trips);
        if let Some(page) = &cell.page {
            let load = page_time(page, &cell.network.path().cloned().unwrap_or_default(), cost.handshake);
            let cpu =
                cost.cpu + handshake_cpu * (page.connections() as u32 - 1) + REQUEST_COST * page.requests.len() as u32;
            cost = Self { cpu, handshake: load.max(cpu), connection: load.max(cpu) };
        }
        if cell.browser().is_some() {
            // A browser has the machine to itself.
            cost.connection += BROWSER_TIME;
            cost.cpu = cost.connection;
        }
        if cell.target().is_some() {
            // A target gets one connection at a time.
            cost.cpu = cost.connection;
        }
        cost
    }

    fn of_one_connection(cell: &Cell, handshake_cpu: Duration, handshake_bytes: u64, round_trips: u32) -> Self {
        let body_cpu = Duration::from_secs_f64(cell.body_bytes() as f64 * BYTE_COST_S) + REQUEST_COST * cell.requests;
        let Some(path) = cell.network.path() else {
            return Self {
                cpu: handshake_cpu + body_cpu,
                handshake: handshake_cpu,
                connection: handshake_cpu + body_cpu,
            };
        };
        let rtt = Duration::from_secs_f64(path.rtt_ms / 1e3);
        let segments = 4 + u64::from(cell.requests) + (handshake_bytes + cell.body_bytes()) / path.segment_bytes();
        let cpu = handshake_cpu + body_cpu + SEGMENT_COST.mul_f64(segments as f64);

        let handshake = rtt * round_trips + handshake_cpu + on_wire(handshake_bytes, path.down_bit_per_s);
        let slow_start = pqshake_predict::extra_round_trips(&[cell.response_bytes.max(cell.upload_bytes)], path);
        let bodies = on_wire(cell.response_bytes, path.down_bit_per_s) + on_wire(cell.upload_bytes, path.up_bit_per_s);
        let connection = handshake + rtt * (cell.requests.max(1) + slow_start) + bodies * cell.requests;
        Self { cpu, handshake, connection: connection.max(cpu) }
    }

    /// The wall time that one more sample takes.
    pub fn wall_time(&self, overlap: bool) -> Duration {
        if overlap && self.tolerates(self) { self.gap().min(self.connection) } else { self.connection }
    }

    /// About how many of its connections can be in flight together.
    pub fn max_open(&self) -> usize {
        ((OVERDUE * self.connection.div_duration_f64(self.wall_time(true))) as usize).min(MAX_OPEN)
    }

    /// The mean time between the starts of two connections.
    pub fn gap(&self) -> Duration {
        let share = self.cpu.div_duration_f64(self.handshake);
        let factor = if share < NEGLIGIBLE { share / NEGLIGIBLE } else { (share / TOLERANCE).max(1.0) };
        self.cpu.mul_f64((SPACING * factor).clamp(SPACINGS[0], SPACINGS[1]))
    }

    /// Whether `other` computes so briefly that it may overlap with this one's handshake.
    pub fn tolerates(&self, other: &Self) -> bool {
        other.cpu <= self.handshake.mul_f64(MAX_DISTURBANCE)
    }
}

/// The time to send so many bytes at a bandwidth, of which `None` is unlimited.
fn on_wire(bytes: u64, bit_per_s: Option<u64>) -> Duration {
    Duration::from_secs_f64(bit_per_s.map_or(0.0, |rate| bytes as f64 * 8.0 / rate as f64))
}

/// The longest chain of a page's requests, plus the time in which the path carries all its bytes.
fn page_time(page: &WebPage, path: &PathSpec, handshake: Duration) -> Duration {
    let rtt = Duration::from_secs_f64(path.rtt_ms / 1e3);
    let (mut connected, mut ends) = (vec![None; page.connections()], Vec::<Duration>::new());
    for request in &page.requests {
        let due =
            request.after.map_or(Duration::ZERO, |event| ends[event.request]) + Duration::from_millis(request.delay_ms);
        let sent = due.max(*connected[request.connection].get_or_insert(due + handshake));
        ends.push(sent + rtt * (1 + pqshake_predict::extra_round_trips(&[request.bytes], path)));
    }
    ends.into_iter().max().unwrap_or_default() + on_wire(page.bytes(), path.down_bit_per_s)
}
