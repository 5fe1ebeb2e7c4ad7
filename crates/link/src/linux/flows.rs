//! The open connections, and the packets that are on their way.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use etherparse::{SlicedPacket, TransportSlice};

use super::lock;
use crate::{End, OpenPath, Packet, PacketOutcome, Trace};

/// Every connection that the link carries.
#[derive(Default)]
pub(super) struct Flows {
    /// The open connections, by the client's port.
    open: HashMap<u16, OpenFlow>,
    /// The packets in flight, by when they are due and then in order of entry.
    in_transit: BTreeMap<(Instant, u64), InTransit>,
    /// The path on which a connection from any other port is opened by its first packet.
    pub path_of_others: Option<OpenPath>,
    admitted: u64,
    pub drops: u64,
}

struct OpenFlow {
    opened: Instant,
    drops_before: u64,
    path: OpenPath,
    first_sequence: [u32; 2],
    /// The highest place seen in each stream, by which sequence numbers are unwrapped.
    streamed: [u64; 2],
    packets: Vec<Packet>,
}

impl OpenFlow {
    /// Where a sequence number lies in that end's stream.
    fn place(&self, end: End, sequence: u32) -> u64 {
        let (first, streamed) = (self.first_sequence[end as usize], self.streamed[end as usize]);
        streamed.saturating_add_signed((sequence.wrapping_sub(first).wrapping_sub(streamed as u32) as i32).into())
    }
}

struct InTransit {
    port: u16,
    /// Tells its flow from a later one on the same port.
    opened: Instant,
    index: usize,
    data: Vec<u8>,
}

impl Flows {
    pub fn open(&mut self, port: u16, path: OpenPath) {
        let (opened, drops_before, packets) = (Instant::now(), self.drops, Vec::new());
        self.open
            .insert(port, OpenFlow { opened, drops_before, path, first_sequence: [0; 2], streamed: [0; 2], packets });
    }

    pub fn ports(&self) -> Vec<u16> {
        self.open.keys().copied().collect()
    }

    pub fn close(&mut self, port: u16) -> Trace {
        self.open
            .remove(&port)
            .map(|flow| Trace { packets: flow.packets, drops: self.drops - flow.drops_before })
            .unwrap_or_default()
    }

    pub fn admit(&mut self, sender: End, data: Vec<u8>, entered: Instant) {
        let (ports, length, tcp) = match SlicedPacket::from_ip(&data).map(|packet| packet.transport) {
            Ok(Some(TransportSlice::Tcp(tcp))) => {
                ([tcp.source_port(), tcp.destination_port()], tcp.payload().len(), Some(tcp))
            }
            Ok(Some(TransportSlice::Udp(udp))) => {
                ([udp.source_port(), udp.destination_port()], udp.payload().len(), None)
            }
            _ => return,
        };
        let (end, port) = (sender as usize, ports[sender as usize]);
        if let Some(path) = self.path_of_others.as_ref().filter(|_| !self.open.contains_key(&port)) {
            self.open(port, path.clone());
        }
        let Some(flow) = self.open.get_mut(&port) else {
            return;
        };

        let syn = tcp.as_ref().is_some_and(|tcp| tcp.syn());
        if let Some(tcp) = tcp.as_ref().filter(|_| syn) {
            flow.first_sequence[end] = tcp.sequence_number().wrapping_add(1);
        }
        let start = tcp.as_ref().map_or(flow.streamed[end], |tcp| flow.place(sender, tcp.sequence_number()));
        let acknowledged =
            tcp.filter(|tcp| tcp.ack()).map_or(0, |tcp| flow.place(sender.peer(), tcp.acknowledgment_number()));
        let stream = start..start + length as u64;
        if !stream.is_empty() {
            flow.streamed[end] = flow.streamed[end].max(stream.end);
        }

        let OpenPath { opened, directions, capture } = &flow.path;
        let due = match lock(directions)[end].admit(entered.saturating_duration_since(*opened), data.len()) {
            PacketOutcome::Arrives(after) => Some(*opened + after),
            PacketOutcome::Lost | PacketOutcome::Overflowed => None,
        };
        let kept = if *capture { data.clone() } else { Vec::new() };
        flow.packets.push(Packet {
            sender,
            entered,
            due,
            delivered: None,
            ip_bytes: data.len() as u64,
            syn,
            stream,
            acknowledged,
            data: kept,
        });
        if let Some(due) = due {
            self.admitted += 1;
            self.in_transit.insert(
                (due, self.admitted),
                InTransit { port, opened: flow.opened, index: flow.packets.len() - 1, data },
            );
        }
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.in_transit.first_key_value().map(|((due, _), _)| *due)
    }

    /// A packet that is due, and the end that it is for. It counts as delivered now.
    pub fn take_due(&mut self, now: Instant) -> Option<(End, Vec<u8>)> {
        while self.next_due()? <= now {
            let (_, transit) = self.in_transit.pop_first()?;
            if let Some(flow) = self.open.get_mut(&transit.port).filter(|flow| flow.opened == transit.opened) {
                let packet = &mut flow.packets[transit.index];
                packet.delivered = Some(now);
                return Some((packet.sender.peer(), transit.data));
            }
        }
        None
    }
}
