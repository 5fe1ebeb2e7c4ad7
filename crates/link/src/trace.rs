//! The packets of one connection, and why each was sent when it was.

use std::ops::Range;
use std::time::{Duration, Instant};

use crate::End;

/// A packet that leaves within this time of its cause was not held back.
const PROMPT: Duration = Duration::from_millis(1);

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// In the order in which they entered the link.
    pub packets: Vec<Packet>,
    /// Packets of any connection that the link could not take in or pass on while this one was open.
    pub drops: u64,
}

#[derive(Clone, Debug)]
pub struct Packet {
    pub sender: End,
    pub entered: Instant,
    /// `None` if it was lost on purpose.
    pub due: Option<Instant>,
    pub delivered: Option<Instant>,
    pub ip_bytes: u64,
    pub syn: bool,
    /// Its payload's place in the sender's stream, or among its datagrams.
    pub stream: Range<u64>,
    /// How much of the peer's stream it acknowledges. A datagram does not show that.
    pub acknowledged: u64,
    /// Empty unless the flow was captured.
    pub data: Vec<u8>,
}

impl Packet {
    pub fn is_bare_ack(&self) -> bool {
        !self.syn && self.stream.is_empty()
    }
}

/// One write of an application to its socket.
#[derive(Clone, Copy, Debug)]
pub struct Write {
    pub began: Instant,
    /// The length of the stream after it.
    pub end: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// The application wrote it, or the kernel answered a packet.
    Prompt,
    /// It was written earlier, and an acknowledgement let it go.
    Window,
    /// It was written earlier, and a QUIC server had sent all that it may to an address that is not validated.
    Amplification,
    /// It was written earlier, and a timer let it go.
    Pacing,
    /// It was sent before.
    Retransmission,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sending {
    pub trigger: Trigger,
    /// The crossings of the path, its own included, that had to happen one after another before it
    /// could arrive. Two make a round trip.
    pub crossings: u32,
}

/// What the sender of a datagram knows of why it left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Origin {
    pub trigger: Trigger,
    /// How many of its peer's datagrams the sender had read by then.
    pub datagrams_read: usize,
}

/// What one end has sent and received so far.
#[derive(Default)]
struct Knowledge {
    sent_syn: bool,
    sent_bytes: u64,
    sent_crossings: u32,
    acknowledged_bytes: u64,
    /// When it last heard from its peer with data in flight. With none, its window cannot have been full.
    heard_at: Option<Instant>,
    /// Over all packets, which is what the kernel can react to.
    kernel_crossings: u32,
    /// Over packets other than bare acknowledgements and needless copies, which is what the application can react to.
    application_crossings: u32,
    packets_heard: usize,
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

    /// One entry for each packet. `writes` are by end, in order.
    pub fn sendings(&self, writes: [&[Write]; 2]) -> Vec<Sending> {
        self.count_crossings(|_| usize::MAX, |_, packet, end| end.infer(packet, writes[packet.sender as usize]))
    }

    /// The same for datagrams, of which only their senders know why they left. `origins` has one for each.
    pub fn datagram_sendings(&self, origins: &[Origin]) -> Vec<Sending> {
        self.count_crossings(|index| origins[index].datagrams_read, |index, _, _| origins[index].trigger)
    }

    /// `max_heard` limits how many of the packets that had arrived a packet's sender can have acted on.
    fn count_crossings(
        &self,
        max_heard: impl Fn(usize) -> usize,
        trigger: impl Fn(usize, &Packet, &Knowledge) -> Trigger,
    ) -> Vec<Sending> {
        let mut ends = [Knowledge::default(), Knowledge::default()];
        let mut sendings: Vec<Sending> = Vec::with_capacity(self.packets.len());
        // For each packet, whether it can hold anything that its receiver's application lacks.
        let mut is_news = Vec::with_capacity(self.packets.len());
        for (index, packet) in self.packets.iter().enumerate() {
            let end = &mut ends[packet.sender as usize];
            while end.cursor < index {
                let earlier = &self.packets[end.cursor];
                if earlier.sender != packet.sender && earlier.due.is_some() {
                    match earlier.delivered {
                        Some(at) if at <= packet.entered && end.packets_heard < max_heard(index) => {
                            end.hear(earlier, at, sendings[end.cursor], is_news[end.cursor]);
                        }
                        _ => break,
                    }
                }
                end.cursor += 1;
            }
            let trigger = trigger(index, packet, end);
            let is_needless_copy = trigger == Trigger::Retransmission && !end.has_lost_data;
            is_news.push(!packet.is_bare_ack() && !is_needless_copy);
            sendings.push(end.send(packet, trigger, is_news[index]));
        }
        sendings
    }

    /// The round trips that the client had waited for by `moment`, whatever the packets carried.
    pub fn round_trips(&self, sendings: &[Sending], moment: Instant) -> u32 {
        let arrived = |packet: &Packet| {
            packet.sender == End::Server && !packet.is_bare_ack() && packet.delivered.is_some_and(|at| at <= moment)
        };
        self.packets
            .iter()
            .zip(sendings)
            .filter(|(packet, _)| arrived(packet))
            .map(|(_, sending)| sending.crossings / 2)
            .max()
            .unwrap_or(0)
    }

    /// The crossings that it took until the first `bytes` of an end's stream had all arrived; `None` if they never did.
    /// Two make a round trip. Copies of what had already arrived, and later data, were not waited for.
    ///
    /// `places` gives the parts of that stream that the packet with this index carries.
    pub fn crossings_to_deliver<'a>(
        &self,
        sendings: &[Sending],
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
                return Some(sendings[index].crossings);
            }
        }
        None
    }

    /// The same for TCP, whose segments show their own place in the stream.
    pub fn crossings_to_deliver_stream(&self, sendings: &[Sending], sender: End, bytes: u64) -> Option<u32> {
        self.crossings_to_deliver(sendings, sender, bytes, |index| std::slice::from_ref(&self.packets[index].stream))
    }

    /// Whether, by `moment`, a segment had been lost and sent again. A needless copy slows nothing.
    pub fn repaired_a_loss(&self, moment: Instant) -> bool {
        let segments: Vec<_> =
            self.packets.iter().filter(|packet| packet.entered <= moment && !packet.is_bare_ack()).collect();
        segments.iter().enumerate().filter(|(_, lost)| lost.due.is_none()).any(|(index, lost)| {
            let repeats = |again: &&Packet| {
                again.sender == lost.sender
                    && (again.syn && lost.syn || !lost.syn && again.stream.contains(&lost.stream.start))
            };
            segments[index + 1..].iter().any(repeats)
        })
    }

    /// The most by which a packet that was due by `moment` came late.
    pub fn lateness(&self, moment: Instant) -> Duration {
        let late = |packet: &Packet| {
            Some(packet.delivered?.saturating_duration_since(packet.due.filter(|&due| due <= moment)?))
        };
        self.packets.iter().filter_map(late).max().unwrap_or_default()
    }
}

impl Knowledge {
    fn infer(&self, packet: &Packet, writes: &[Write]) -> Trigger {
        let written =
            writes.get(writes.partition_point(|write| write.end <= packet.stream.start)).filter(|_| !packet.syn);
        let repeated = if packet.syn { self.sent_syn } else { packet.stream.start < self.sent_bytes };
        match (written, self.heard_at) {
            _ if repeated => Trigger::Retransmission,
            (Some(write), Some(heard)) if heard > write.began && packet.entered < heard + PROMPT => Trigger::Window,
            (Some(write), _) if packet.entered > write.began + PROMPT => Trigger::Pacing,
            _ => Trigger::Prompt,
        }
    }

    fn hear(&mut self, packet: &Packet, delivered: Instant, sending: Sending, is_news: bool) {
        if self.acknowledged_bytes < self.sent_bytes {
            self.heard_at = Some(delivered);
        }
        self.packets_heard += 1;
        self.acknowledged_bytes = self.acknowledged_bytes.max(packet.acknowledged);
        self.kernel_crossings = self.kernel_crossings.max(sending.crossings);
        if is_news {
            self.application_crossings = self.application_crossings.max(sending.crossings);
        }
    }

    fn send(&mut self, packet: &Packet, trigger: Trigger, is_news: bool) -> Sending {
        if !is_news {
            let trigger = if packet.is_bare_ack() { Trigger::Prompt } else { trigger };
            return Sending { trigger, crossings: self.kernel_crossings + 1 };
        }
        self.has_lost_data |= packet.due.is_none();
        let heard = if trigger == Trigger::Prompt { self.application_crossings } else { self.kernel_crossings };
        self.sent_syn |= packet.syn;
        self.sent_bytes = self.sent_bytes.max(packet.stream.end);
        self.sent_crossings = self.sent_crossings.max(heard + 1);
        Sending { trigger, crossings: self.sent_crossings }
    }
}

#[cfg(test)]
mod tests;
