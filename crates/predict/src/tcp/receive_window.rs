//! The window that a Linux receiver offers while its buffer is autotuned from the default.

use pqshake_results::PathSpec;

use super::case::Case;

/// The default of `net.ipv4.tcp_rmem`. It holds packets with their overhead, so it gives a smaller window.
const BUFFER_BYTES: u64 = 131_072;
/// The unit of the window at the scale that the largest buffer needs.
const UNIT_BYTES: u64 = 1024;
/// The announced segment size leaves out this option.
const TIMESTAMP_BYTES: u64 = 12;
/// About what the kernel keeps beside a packet, within its allocation and outside it.
const INNER_OVERHEAD_BYTES: u64 = 400;
const OUTER_OVERHEAD_BYTES: u64 = 256;

/// The most whole segments that a SYN's window field can offer, rounded up to the unit.
pub(super) fn initial_bytes(path: &PathSpec) -> u64 {
    let mss = path.segment_bytes() + TIMESTAMP_BYTES;
    (u64::from(u16::MAX) / mss * mss).next_multiple_of(UNIT_BYTES)
}

/// What may be sent in round `number` of a flight, counted from 0, after `previous_bytes` in the one before.
pub(super) fn bytes_in_round(number: usize, previous_bytes: u64, path: &PathSpec, case: Case) -> u64 {
    let packet = (u64::from(path.mtu_bytes) + INNER_OVERHEAD_BYTES).next_power_of_two() + OUTER_OVERHEAD_BYTES;
    let untuned = BUFFER_BYTES * path.segment_bytes() / packet;
    match (number, case) {
        (0, _) => initial_bytes(path),
        // What the application has not read takes room, and reading is announced only if it doubles the window.
        (_, Case::Worst) => untuned.saturating_sub(previous_bytes).max(untuned / 2),
        (_, Case::Best) => BUFFER_BYTES.max(2 * previous_bytes),
        // Autotuning needs a round to see how much the application reads, and then offers twice that.
        (1, Case::Typical) => untuned,
        (_, Case::Typical) => untuned.max(2 * previous_bytes),
    }
}
