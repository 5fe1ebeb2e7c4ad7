//! One connection, message by message and packet by packet.

use serde::{Deserialize, Serialize};

use crate::{Cell, Sample, Side, Trial};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Explanation {
    pub cell: Cell,
    /// The messages are those of the connection that the timeline shows.
    pub trial: Trial,
    /// `None` if the path could not be emulated.
    pub sample: Option<Sample>,
    pub flights: Vec<Flight>,
    /// Why there is no timeline, if there is none.
    pub no_timeline: Option<String>,
}

/// Packets that one side sent for one reason.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flight {
    pub sender: Side,
    pub wait: Wait,
    /// The wait, in a sentence.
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
    /// On QUIC, word from the client, since a server may send only three times what it has received.
    Amplification,
    Pacing,
    /// The discovery of a loss.
    Retransmission,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PacketLine {
    pub sent_ms: f64,
    /// `None` if it was lost, or still on its way at the end.
    pub arrived_ms: Option<f64>,
    pub lost: bool,
    pub ip_bytes: u64,
    pub payload_bytes: u64,
    /// The messages that it holds a piece of.
    pub carries: Vec<String>,
}
