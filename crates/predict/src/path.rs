//! The link's settings for a path. The model and the emulated link both use them, so that they cannot differ.

use std::time::Duration;

use pqshake_link::Shaping;
use pqshake_results::PathSpec;

/// Keeps a slow path's queue from being shorter than a first flight.
const MIN_QUEUE_PACKETS: usize = 100;

/// The two directions of a path, by the end that sends.
pub fn shapes(spec: &PathSpec) -> [Shaping; 2] {
    let shape = |loss_percent: f64, bit_per_s: Option<u64>| {
        let in_flight = bit_per_s.unwrap_or(0) as f64 / 8.0 * spec.rtt_ms / 1e3 / f64::from(spec.mtu_bytes);
        Shaping {
            delay: Duration::from_secs_f64(spec.rtt_ms / 2e3),
            jitter: Duration::from_secs_f64(spec.jitter_ms / 2e3),
            loss: loss_percent / 100.0,
            burst: spec.loss_burst_packets,
            bit_per_s,
            queue_packets: spec
                .queue_packets
                .map_or(MIN_QUEUE_PACKETS.max(in_flight.ceil() as usize), |packets| packets as usize),
        }
    };
    [shape(spec.loss_up_percent, spec.up_bit_per_s), shape(spec.loss_down_percent, spec.down_bit_per_s)]
}
