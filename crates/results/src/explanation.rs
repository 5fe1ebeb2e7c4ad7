//! One connection, message by message and packet by packet.

use serde::{Deserialize, Serialize};

use crate::{Cell, Sample, Side, Trial};

/// All that `explain` found out about one connection.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Explanation {
    pub cell: Cell,
    /// The messages of the connection that the timeline shows, with its prediction.
    pub trial: Trial,
    /// The connection's times; `None` if the path could not be emulated.
    pub sample: Option<Sample>,
    /// The timeline of the connection's packets.
    pub flights: Vec<Flight>,
    /// Why there is no timeline, if there is none.
    pub no_timeline: Option<String>,
}

/// Packets that one side sent for one reason.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flight {
    pub sender: Side,
    pub wait: Wait,
    /// What the sender waited for, in a sentence.
    pub reason: String,
    pub packets: Vec<PacketLine>,
}

/// What a side was waiting for before it sent a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wait {
    Nothing,
    /// The peer's previous flight.
    Peer,
    /// Its own computation.
    Cpu,
    /// Acknowledgements, because the congestion window or the peer's receive window was full.
    Window,
    /// On QUIC, more bytes from the client, since a server may send only three times what it has received.
    Amplification,
    /// Its pacing timer.
    Pacing,
    /// The discovery of a loss.
    Retransmission,
}

/// One packet in a timeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PacketLine {
    pub sent_ms: f64,
    /// `None` if the packet was lost, or still on its way at the end.
    pub arrived_ms: Option<f64>,
    pub lost: bool,
    pub ip_bytes: u64,
    pub payload_bytes: u64,
    /// The names of the messages that the packet holds a piece of.
    pub carries: Vec<String>,
}
