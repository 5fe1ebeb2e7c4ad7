//! Turns a cell's network into the link's terms, and the link's trace into a sample.

use std::time::{Duration, Instant};

use pqshake_link::{End, Flow, Link, LinkError, Origin, Route, Seeds, Sending, Shape, Tcp, Trace, Trigger};
use pqshake_results::{PathSample, PathSpec, Side, Sides, Transport};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::channel::quic::Datagram;
use crate::connection::Attempt;

/// Keeps a slow path's queue from being shorter than a first flight.
const MIN_QUEUE_PACKETS: usize = 100;

#[derive(Clone)]
pub(crate) struct Path {
    pub route: Route,
    shapes: [Shape; 2],
}

impl Path {
    pub fn new(link: &Link, spec: &PathSpec, transport: Transport) -> Result<Self, LinkError> {
        // QUIC has its own congestion control, and every kernel has this one.
        let cc = if transport == Transport::Quic { "reno".into() } else { spec.cc.clone() };
        let route = link.route(&Tcp { mtu: spec.mtu_bytes, initcwnd: spec.initcwnd_segments, cc })?;
        Ok(Self { route, shapes: shapes(spec) })
    }

    pub fn flow(&self, seeds: impl Into<Seeds>, capture: bool) -> Flow {
        Flow { shapes: self.shapes.clone(), seeds: seeds.into(), capture }
    }
}

/// The two directions of a path, by the end that sends.
pub(crate) fn shapes(spec: &PathSpec) -> [Shape; 2] {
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
                .map_or(MIN_QUEUE_PACKETS.max(in_flight.ceil() as usize), |packets| packets as usize),
        }
    };
    [shape(spec.loss_up_percent, spec.up_bit_per_s), shape(spec.loss_down_percent, spec.down_bit_per_s)]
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

fn is_quic(attempt: &Attempt) -> bool {
    !attempt.outcomes.client.datagrams.is_empty()
}

/// Each side's datagrams enter the link in the order in which it sent them.
pub(super) fn datagrams<'a>(trace: &Trace, attempt: &'a Attempt) -> Vec<Option<&'a Datagram>> {
    let mut sent = Side::BOTH.map(|side| attempt.outcomes[side].datagrams.iter());
    trace.packets.iter().map(|packet| sent[packet.sender as usize].next()).collect()
}

/// Empties the payload of datagrams that are to QUIC what a bare acknowledgement is to TCP.
pub(super) fn with_bare_datagrams(mut trace: Trace, attempt: &Attempt) -> Trace {
    if is_quic(attempt) {
        for (datagram, packet) in datagrams(&trace, attempt).into_iter().zip(&mut trace.packets) {
            if datagram.is_some_and(Datagram::is_bare) {
                packet.stream.end = packet.stream.start;
            }
        }
        trace.trim();
    }
    trace
}

/// Whether, by `moment`, a side had sent data again after it lost a datagram.
fn repaired_a_datagram(trace: &Trace, sendings: &[Sending], moment: Instant) -> bool {
    let mut has_lost = [false; 2];
    trace.packets.iter().zip(sendings).take_while(|(packet, _)| packet.entered <= moment).any(|(packet, sending)| {
        let has_lost = &mut has_lost[packet.sender as usize];
        let repairs = *has_lost && sending.trigger == Trigger::Retransmission;
        *has_lost |= packet.due.is_none() && !packet.is_bare_ack();
        repairs
    })
}

pub(super) fn sendings(trace: &Trace, attempt: &Attempt) -> Vec<Sending> {
    if is_quic(attempt) {
        let unknown = Origin { trigger: Trigger::Prompt, datagrams_read: usize::MAX };
        let origins = datagrams(trace, attempt).into_iter().map(|own| own.map_or(unknown, Datagram::origin));
        return trace.datagram_sendings(&Vec::from_iter(origins));
    }
    trace.sendings(Side::BOTH.map(|side| attempt.outcomes[side].meter.writes.as_slice()))
}

/// The crossings of the path that it took until each side's handshake, up to its Finished, had reached its peer.
fn handshake_crossings(trace: &Trace, sendings: &[Sending], attempt: &Attempt) -> Sides<Option<u32>> {
    let (datagrams, ends) = (datagrams(trace, attempt), attempt.handshake_ends());
    Sides::each(|side| {
        let sender = End::BOTH[side as usize];
        if is_quic(attempt) {
            let messages = |index: usize| datagrams[index].map_or(&[][..], |datagram| &datagram.messages);
            trace.crossings_to_deliver(sendings, sender, ends?[side], messages)
        } else {
            trace.crossings_to_deliver_stream(sendings, sender, ends?[side])
        }
    })
}

pub(super) fn sample(trace: &Trace, attempt: &Attempt) -> PathSample {
    let now = Instant::now();
    let handshake_at = attempt.outcomes.client.handshake_at.unwrap_or(now);
    let from = |side| trace.packets.iter().filter(move |packet| packet.sender == End::BOTH[side as usize]);
    let sendings = sendings(trace, attempt);
    let lost_packets = Sides::each(|side| from(side).filter(|packet| packet.due.is_none()).count() as u64);
    // If the link lost none, a socket's buffer did.
    let overflows =
        Sides::each(|side| attempt.outcomes[side].lost_datagrams).total() * u64::from(lost_packets.total() == 0);
    let crossings = handshake_crossings(trace, &sendings, attempt);
    PathSample {
        round_trips: crossings.server.map_or_else(|| trace.round_trips(&sendings, handshake_at), |count| count / 2),
        client_flight_extra_round_trips: (crossings.client.zip(crossings.server))
            .map(|(client, server)| client.saturating_sub(server + 1) / 2),
        packets: Sides::each(|side| from(side).count() as u64),
        ip_bytes: Sides::each(|side| from(side).map(|packet| packet.ip_bytes).sum()),
        lost_packets,
        retransmitted: match is_quic(attempt) {
            true => repaired_a_datagram(trace, &sendings, handshake_at),
            false => trace.repaired_a_loss(handshake_at),
        },
        link_late_ns: trace.lateness(handshake_at).as_nanos() as u64,
        connection_link_late_ns: trace.lateness(now).as_nanos() as u64,
        link_drops: trace.drops + overflows,
        queued_ns: Sides::each(|side| attempt.outcomes[side].queued).total().as_nanos() as u64,
    }
}
