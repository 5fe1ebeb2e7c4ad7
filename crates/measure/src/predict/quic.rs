//! A model of what holds up a handshake on quinn: the amplification limit, pacing, and then slow start.
//!
//! Pacing counts only until the first acknowledgement, and only in whole round trips. Sizes are right to within a
//! few bytes for each datagram.

use pqshake_results::{PathSpec, Prediction, QuicSpec};

/// What a datagram holds of the handshake, beside a long header, a frame's header and a tag.
const CLIENT_ROOM: u64 = 1140;
const SERVER_ROOM: u64 = 1153;
/// The ServerHello goes in Initial packets, whose header is a byte longer, behind an acknowledgement.
const INITIAL_ROOM: u64 = SERVER_ROOM - 1;
const ACK_BYTES: u64 = 5;
/// What a second packet in a datagram costs, and the least space in which quinn begins one. It pads a smaller space.
const PACKET_BYTES: u64 = 46;
const LEAST_PACKET_SPACE: u64 = 103;

pub(super) struct Handshake {
    /// The size of each ClientHello.
    pub hellos: Vec<u64>,
    pub server_hello_bytes: u64,
    /// With the ServerHello.
    pub flight_bytes: u64,
    pub is_validated: bool,
}

struct Sent {
    extra_round_trips: u32,
    /// In the last round: the bytes, and the room for them.
    left: u64,
    room: u64,
}

/// quinn keeps what is in flight under its window, not at it, and widens only a window that was full.
fn send(bytes: u64, room: u64, path: &PathSpec, allowance: u64) -> Sent {
    let mut window = u64::from(path.initcwnd_segments.max(2));
    let (mut left, mut allowed, mut extra_round_trips) = (bytes, allowance.min(paced(path)).min(window - 1), 0);
    while left > allowed * room {
        (left, extra_round_trips) = (left - allowed * room, extra_round_trips + 1);
        window += if extra_round_trips == 1 && allowed == allowance { 0 } else { allowed };
        allowed = window - 1;
    }
    Sent { extra_round_trips, left, room: allowed * room }
}

/// The datagrams that pacing lets go within the first round trip: a burst, and then 5/4 of a window for each RTT
/// that quinn assumes, in bursts too.
fn paced(path: &PathSpec) -> u64 {
    let burst = f64::from(QuicSpec::BURST_DATAGRAMS);
    let earned = 1.25 * f64::from(path.initcwnd_segments) * path.rtt_ms / QuicSpec::on(path).initial_rtt_ms as f64;
    (burst + burst * (earned / burst).floor()) as u64
}

impl Handshake {
    /// The datagrams that the server may send before it hears more. The client fills each of its own, and a
    /// HelloRetryRequest has spent one.
    fn allowance(&self) -> u64 {
        let received: u64 = self.hellos.iter().map(|bytes| bytes.div_ceil(CLIENT_ROOM)).sum();
        if self.is_validated { u64::MAX } else { 3 * received - (self.hellos.len() as u64 - 1) }
    }

    /// The room that the flight takes, with what it loses to Initial packets and to the change from them.
    fn packed_bytes(&self) -> u64 {
        let initial_bytes = ACK_BYTES + self.server_hello_bytes;
        let initials = initial_bytes.div_ceil(INITIAL_ROOM);
        let space = initials * INITIAL_ROOM - initial_bytes;
        let seam = if space < LEAST_PACKET_SPACE { space } else { PACKET_BYTES };
        self.flight_bytes + ACK_BYTES + initials * (SERVER_ROOM - INITIAL_ROOM) + seam
    }

    fn flight(&self, path: &PathSpec) -> Sent {
        send(self.packed_bytes(), SERVER_ROOM, path, self.allowance())
    }

    fn extra_round_trips(&self, path: &PathSpec) -> u32 {
        let hello = |&bytes: &u64| send(bytes, CLIENT_ROOM, path, u64::MAX).extra_round_trips;
        self.hellos.iter().map(hello).sum::<u32>() + self.flight(path).extra_round_trips
    }

    pub fn predict(&self, least_round_trips: u32, path: &PathSpec) -> Prediction {
        let window = path.initcwnd_segments;
        let (flight, extra) = (self.flight(path), self.extra_round_trips(path));
        let saves =
            |&wider: &u32| self.extra_round_trips(&PathSpec { initcwnd_segments: wider, ..path.clone() }) < extra;
        let is_amplified = self.allowance() < paced(path).min(window.into());
        Prediction {
            round_trips: least_round_trips + extra,
            flight_bytes: self.flight_bytes,
            flight_segments: self.packed_bytes().div_ceil(SERVER_ROOM) as u32,
            margin_bytes: flight.room - flight.left,
            excess_bytes: (flight.extra_round_trips > 0).then_some(flight.left),
            // Past one burst, a wider window only trades its wait for pacing's.
            saving_initcwnd_segments: (window + 1..=QuicSpec::BURST_DATAGRAMS).find(saves),
            initcwnd_segments: window,
            mtu_bytes: path.mtu_bytes,
            amplification_limit_bytes: is_amplified.then(|| self.allowance() * QuicSpec::DATAGRAM_BYTES),
            pacing_limit_bytes: (!is_amplified && paced(path) + 1 < window.into())
                .then(|| paced(path) * QuicSpec::DATAGRAM_BYTES),
        }
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn margin_and_excess_are_exactly_what_changes_the_count(
        hello in 200..22_000u64, flight_bytes in 500..60_000u64, is_validated: bool, initcwnd_segments in 2..40u32,
        rtt_ms in 0.0..400.0,
    ) {
        let path = PathSpec { initcwnd_segments, rtt_ms, ..PathSpec::default() };
        let server_hello_bytes = hello.min(flight_bytes);
        let with = |flight_bytes| {
            Handshake { hellos: vec![hello], server_hello_bytes, flight_bytes, is_validated }.predict(1, &path)
        };
        let own = with(flight_bytes);
        proptest::prop_assert_eq!(with(flight_bytes + own.margin_bytes).round_trips, own.round_trips);
        proptest::prop_assert_eq!(with(flight_bytes + own.margin_bytes + 1).round_trips, own.round_trips + 1);
        if let Some(excess) = own.excess_bytes {
            proptest::prop_assert_eq!(with(flight_bytes - excess).round_trips, own.round_trips - 1);
        }
    }
}
