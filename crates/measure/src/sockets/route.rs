//! Turns a cell's network into the link's terms, and the link's trace into a sample.

use std::time::{Duration, Instant};

use pqshake_link::{End, Flow, Link, LinkError, Route, Sending, Shape, Tcp, Trace};
use pqshake_results::{PathSample, PathSpec, Side, Sides};

use crate::connection::Attempt;

/// Keeps a slow path's queue from being shorter than a first flight.
const LEAST_QUEUE_PACKETS: usize = 100;

#[derive(Clone)]
pub(crate) struct Path {
    pub route: Route,
    shapes: [Shape; 2],
}

impl Path {
    pub fn new(link: &Link, spec: &PathSpec) -> Result<Self, LinkError> {
        let route = link.route(&Tcp { mtu: spec.mtu_bytes, initcwnd: spec.initcwnd_segments, cc: spec.cc.clone() })?;
        let shape = |loss_percent: f64, bit_per_s: Option<u64>| {
            let in_flight = bit_per_s.unwrap_or(0) as f64 / 8.0 * spec.rtt_ms / 1e3 / f64::from(spec.mtu_bytes);
            Shape {
                delay: Duration::from_secs_f64(spec.rtt_ms / 2e3),
                jitter: Duration::from_secs_f64(spec.jitter_ms / 2e3),
                loss: loss_percent / 100.0,
                burst: spec.loss_burst_packets,
                bit_per_s,
                queue_packets: spec
                    .queue_packets
                    .map_or(LEAST_QUEUE_PACKETS.max(in_flight.ceil() as usize), |packets| packets as usize),
            }
        };
        Ok(Self {
            route,
            shapes: [
                shape(spec.loss_up_percent, spec.up_bit_per_s),
                shape(spec.loss_down_percent, spec.down_bit_per_s),
            ],
        })
    }

    pub fn flow(&self, seed: u64, capture: bool) -> Flow {
        Flow { shapes: self.shapes.clone(), seed, capture }
    }
}

pub(super) fn sendings(trace: &Trace, attempt: &Attempt) -> Vec<Sending> {
    trace.sendings(Side::BOTH.map(|side| attempt.outcomes[side].meter.writes.as_slice()))
}

pub(super) fn sample(trace: &Trace, attempt: &Attempt) -> PathSample {
    let now = Instant::now();
    let handshake_at = attempt.outcomes.client.handshake_at.unwrap_or(now);
    let from = |side| trace.packets.iter().filter(move |packet| packet.sender == End::BOTH[side as usize]);
    PathSample {
        round_trips: trace.round_trips(&sendings(trace, attempt), handshake_at),
        packets: Sides::each(|side| from(side).count() as u64),
        ip_bytes: Sides::each(|side| from(side).map(|packet| packet.ip_bytes).sum()),
        lost_packets: Sides::each(|side| from(side).filter(|packet| packet.due.is_none()).count() as u64),
        retransmitted: trace.repaired_a_loss(handshake_at),
        link_late_ns: trace.lateness(handshake_at).as_nanos() as u64,
        connection_link_late_ns: trace.lateness(now).as_nanos() as u64,
        link_drops: trace.drops,
        queued_ns: Sides::each(|side| attempt.outcomes[side].queued).total().as_nanos() as u64,
    }
}
