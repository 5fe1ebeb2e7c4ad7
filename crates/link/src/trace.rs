//! The packets of one connection, and why each was sent when it was.

use std::ops::Range;
use std::time::{Duration, Instant};

use crate::End;

/// A packet that leaves within this time of its cause was not held back.
const MAX_IMMEDIATE_DELAY: Duration = Duration::from_millis(1);

/// The record of every packet of one connection.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The packets, in the order in which they entered the link.
    pub packets: Vec<Packet>,
    /// Packets of any connection that the link could not take in or pass on while this one was open.
    pub drops: u64,
}

/// One IP packet, and when it crossed the link.
#[derive(Clone, Debug)]
pub struct Packet {
    /// The end that sent it.
    pub sender: End,
    /// When the sender's kernel handed it to the link.
    pub entered: Instant,
    /// When it should arrive; `None` if the emulation dropped it.
    pub due: Option<Instant>,
    /// When the link passed it on; `None` if it was dropped, or the connection ended first.
    pub delivered: Option<Instant>,
    /// Its length, including the IP header.
    pub ip_bytes: u64,
    /// Whether it has TCP's SYN flag.
    pub syn: bool,
    /// The range of the sender's byte stream that it carries. For UDP, the stream is all payloads in a row.
    pub stream: Range<u64>,
    /// How much of the peer's stream it acknowledges. A datagram does not show that.
    pub acknowledged: u64,
    /// The whole packet if the flow was captured, and otherwise empty.
    pub data: Vec<u8>,
}

impl Packet {
    /// Whether it has neither a payload nor the SYN flag.
    pub fn is_pure_ack(&self) -> bool {
        !self.syn && self.stream.is_empty()
    }
}

/// One write of an application to its socket.
#[derive(Clone, Copy, Debug)]
pub struct Write {
    /// When the call began.
    pub began: Instant,
    /// The length of the stream after it.
    pub end: u64,
}

/// Why a packet was sent when it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// It left as soon as the application wrote it, or the kernel answered a packet.
    Immediate,
    /// It waited for an acknowledgement to open the congestion or receive window.
    Window,
    /// It waited because a QUIC server had reached its anti-amplification limit.
    Amplification,
    /// It waited for the pacing timer.
    Pacing,
    /// Its data had been sent before.
    Retransmission,
}

/// Why a packet was sent, and how many trips across the path it depended on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transmission {
    /// What let it leave.
    pub trigger: Trigger,
    /// The one-way trips, its own included, that had to happen one after another before it could arrive. Two make a
    /// round trip.
    pub one_way_trips: u32,
}

/// Why a QUIC datagram was sent, as its sender reports it. The link cannot infer that from encrypted packets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DatagramCause {
    /// What let it leave.
    pub trigger: Trigger,
    /// How many of its peer's datagrams the sender had read by then.
    pub datagrams_read: usize,
}

/// What one end has sent and received so far.
#[derive(Default)]
struct EndState {
    sent_syn: bool,
    sent_bytes: u64,
    sent_one_way_trips: u32,
    acknowledged_bytes: u64,
    /// When it last received a packet while it had data in flight. With none, its window cannot have been full.
    last_received_at: Option<Instant>,
    /// The longest chain of one-way trips behind any packet received, which is what the kernel can react to.
    kernel_one_way_trips: u32,
    /// The same without pure ACKs and spurious retransmissions, which the application never sees.
    application_one_way_trips: u32,
    packets_received: usize,
    has_lost_data: bool,
    /// How many packets of the trace have been checked for arrival here.
    cursor: usize,
}

impl Trace {
    /// Drops what entered after the last payload arrived. Whether the final acknowledgements make it
    /// into the trace is otherwise a race with the teardown.
    pub fn trim(&mut self) {
        if let Some(end) =
            self.packets.iter().filter(|packet| !packet.stream.is_empty()).filter_map(|packet| packet.delivered).max()
        {
            self.packets.retain(|packet| packet.entered <= end);
        }
    }

    /// Infers why each packet of a TCP connection was sent. `writes` holds each end's writes, in order.
    pub fn transmissions(&self, writes: [&[Write]; 2]) -> Vec<Transmission> {
        self.count_one_way_trips(|_| usize::MAX, |_, packet, end| end.infer(packet, writes[packet.sender as usize]))
    }

    /// Like [`Self::transmissions`] for a QUIC connection. `origins` has the sender's own report for each datagram.
    pub fn datagram_transmissions(&self, origins: &[DatagramCause]) -> Vec<Transmission> {
        self.count_one_way_trips(|index| origins[index].datagrams_read, |index, _, _| origins[index].trigger)
    }

    /// Works out each packet's [`Transmission`]. `max_received` limits how many of the packets that had arrived its
    /// sender can have acted on.
    fn count_one_way_trips(
        &self,
        max_received: impl Fn(usize) -> usize,
        trigger: impl Fn(usize, &Packet, &EndState) -> Trigger,
    ) -> Vec<Transmission> {
        let mut ends = [EndState::default(), EndState::default()];
        let mut transmissions: Vec<Transmission> = Vec::with_capacity(self.packets.len());
        // For each packet, whether it can hold anything that its receiver's application lacks.
        let mut has_new_data = Vec::with_capacity(self.packets.len());
        for (index, packet) in self.packets.iter().enumerate() {
            let end = &mut ends[packet.sender as usize];
            while end.cursor < index {
                let earlier = &self.packets[end.cursor];
                if earlier.sender != packet.sender && earlier.due.is_some() {
                    match earlier.delivered {
                        Some(at) if at <= packet.entered && end.packets_received < max_received(index) => {
                            end.receive(earlier, at, transmissions[end.cursor], has_new_data[end.cursor]);
                        }
                        _ => break,
                    }
                }
                end.cursor += 1;
            }
            let trigger = trigger(index, packet, end);
            let is_spurious_retransmission = trigger == Trigger::Retransmission && !end.has_lost_data;
            has_new_data.push(!packet.is_pure_ack() && !is_spurious_retransmission);
            transmissions.push(end.send(packet, trigger, has_new_data[index]));
        }
        transmissions
    }

    /// The round trips that the client had waited for by `moment`, whatever the packets carried.
    pub fn round_trips(&self, transmissions: &[Transmission], moment: Instant) -> u32 {
        let arrived = |packet: &Packet| {
            packet.sender == End::Server && !packet.is_pure_ack() && packet.delivered.is_some_and(|at| at <= moment)
        };
        self.packets
            .iter()
            .zip(transmissions)
            .filter(|(packet, _)| arrived(packet))
            .map(|(_, transmission)| transmission.one_way_trips / 2)
            .max()
            .unwrap_or(0)
    }

    /// The one-way trips that it took until the first `bytes` of an end's stream had all arrived; `None` if they never did.
    /// Two make a round trip. Copies of what had already arrived, and later data, were not waited for.
    ///
    /// `places` gives the parts of that stream that the packet with this index carries.
    pub fn one_way_trips_to_deliver<'a>(
        &self,
        transmissions: &[Transmission],
        sender: End,
        bytes: u64,
        places: impl Fn(usize) -> &'a [Range<u64>],
    ) -> Option<u32> {
        // One end's packets arrive in the order in which they entered, but a lost one leaves a gap.
        let mut beyond_a_gap: Vec<&Range<u64>> = Vec::new();
        let mut arrived = 0;
        for (index, packet) in self.packets.iter().enumerate() {
            if packet.sender != sender || packet.delivered.is_none() {
                continue;
            }
            beyond_a_gap.extend(places(index));
            while let Some(next) = beyond_a_gap.iter().position(|place| place.start <= arrived) {
                arrived = arrived.max(beyond_a_gap.swap_remove(next).end);
            }
            if arrived >= bytes.max(1) {
                return Some(transmissions[index].one_way_trips);
            }
        }
        None
    }

    /// Like [`Self::one_way_trips_to_deliver`] for TCP, whose segments show their own place in the stream.
    pub fn one_way_trips_to_deliver_stream(
        &self,
        transmissions: &[Transmission],
        sender: End,
        bytes: u64,
    ) -> Option<u32> {
        self.one_way_trips_to_deliver(transmissions, sender, bytes, |index| {
            std::slice::from_ref(&self.packets[index].stream)
        })
    }

    /// Whether, by `moment`, a segment had been lost and retransmitted. A spurious retransmission does not count.
    pub fn repaired_a_loss(&self, moment: Instant) -> bool {
        let segments: Vec<_> =
            self.packets.iter().filter(|packet| packet.entered <= moment && !packet.is_pure_ack()).collect();
        segments.iter().enumerate().filter(|(_, lost)| lost.due.is_none()).any(|(index, lost)| {
            let repeats = |again: &&Packet| {
                again.sender == lost.sender
                    && (again.syn && lost.syn || !lost.syn && again.stream.contains(&lost.stream.start))
            };
            segments[index + 1..].iter().any(repeats)
        })
    }

    /// The emulation's largest error: the most by which a packet that was due by `moment` was delivered late.
    pub fn lateness(&self, moment: Instant) -> Duration {
        let late = |packet: &Packet| {
            Some(packet.delivered?.saturating_duration_since(packet.due.filter(|&due| due <= moment)?))
        };
        self.packets.iter().filter_map(late).max().unwrap_or_default()
    }
}

impl EndState {
    fn infer(&self, packet: &Packet, writes: &[Write]) -> Trigger {
        let written =
            writes.get(writes.partition_point(|write| write.end <= packet.stream.start)).filter(|_| !packet.syn);
        let repeated = if packet.syn { self.sent_syn } else { packet.stream.start < self.sent_bytes };
        match (written, self.last_received_at) {
            _ if repeated => Trigger::Retransmission,
            (Some(write), Some(received))
                if received > write.began && packet.entered < received + MAX_IMMEDIATE_DELAY =>
            {
                Trigger::Window
            }
            (Some(write), _) if packet.entered > write.began + MAX_IMMEDIATE_DELAY => Trigger::Pacing,
            _ => Trigger::Immediate,
        }
    }

    fn receive(&mut self, packet: &Packet, delivered: Instant, transmission: Transmission, has_new_data: bool) {
        if self.acknowledged_bytes < self.sent_bytes {
            self.last_received_at = Some(delivered);
        }
        self.packets_received += 1;
        self.acknowledged_bytes = self.acknowledged_bytes.max(packet.acknowledged);
        self.kernel_one_way_trips = self.kernel_one_way_trips.max(transmission.one_way_trips);
        if has_new_data {
            self.application_one_way_trips = self.application_one_way_trips.max(transmission.one_way_trips);
        }
    }

    fn send(&mut self, packet: &Packet, trigger: Trigger, has_new_data: bool) -> Transmission {
        if !has_new_data {
            let trigger = if packet.is_pure_ack() { Trigger::Immediate } else { trigger };
            return Transmission { trigger, one_way_trips: self.kernel_one_way_trips + 1 };
        }
        self.has_lost_data |= packet.due.is_none();
        let received =
            if trigger == Trigger::Immediate { self.application_one_way_trips } else { self.kernel_one_way_trips };
        self.sent_syn |= packet.syn;
        self.sent_bytes = self.sent_bytes.max(packet.stream.end);
        self.sent_one_way_trips = self.sent_one_way_trips.max(received + 1);
        Transmission { trigger, one_way_trips: self.sent_one_way_trips }
    }
}

#[cfg(test)]
mod tests;
