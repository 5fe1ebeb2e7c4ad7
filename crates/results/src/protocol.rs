//! What carries a cell's TLS, and what its TLS carries.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::PathSpec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Transport {
    Tcp,
    Quic,
}

impl Transport {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tcp => "TCP",
            Self::Quic => "QUIC",
        }
    }

    pub fn usual_http(self) -> Http {
        match self {
            Self::Tcp => Http::One,
            Self::Quic => Http::Three,
        }
    }

    /// Of a handshake that nothing holds up. TCP spends one on its own.
    pub fn least_round_trips(self) -> u32 {
        match self {
            Self::Tcp => 2,
            Self::Quic => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Http {
    #[default]
    #[serde(rename = "1.1")]
    One,
    #[serde(rename = "2")]
    Two,
    #[serde(rename = "3")]
    Three,
}

impl Http {
    pub const ALL: [Self; 3] = [Self::One, Self::Two, Self::Three];

    pub fn version(self) -> &'static str {
        ["1.1", "2", "3"][self as usize]
    }

    pub fn name(self) -> &'static str {
        ["HTTP/1.1", "HTTP/2", "HTTP/3"][self as usize]
    }

    pub fn alpn(self) -> &'static str {
        ["http/1.1", "h2", "h3"][self as usize]
    }

    /// What a side that speaks only this version lists in ALPN. HTTP/1.1 needs no entry.
    pub fn alone(self) -> Vec<&'static str> {
        Vec::from_iter((self != Self::One).then_some(self.alpn()))
    }

    pub fn transport(self) -> Transport {
        if self == Self::Three { Transport::Quic } else { Transport::Tcp }
    }
}

/// How a QUIC server learns that the client's address is real, before the handshake shows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Validation {
    /// A first visit.
    #[default]
    None,
    /// From an earlier connection.
    Token,
    /// A Retry packet, which costs a round trip.
    Retry,
}

impl Validation {
    pub const ALL: [Self; 3] = [Self::None, Self::Token, Self::Retry];

    pub fn name(self) -> &'static str {
        ["none", "token", "retry"][self as usize]
    }
}

/// The settings of pqshake's QUIC. On any network they are its own, and not the kernel's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct QuicSpec {
    /// The UDP payload of a full datagram.
    pub datagram_bytes: u64,
    pub initial_window_bytes: u64,
    pub cc: String,
    /// What pacing and timers assume until the first acknowledgement.
    pub initial_rtt_ms: u64,
}

impl QuicSpec {
    /// The least that every path must carry, and what each connection starts with.
    pub const DATAGRAM_BYTES: u64 = 1200;

    /// What quinn's pacing lets go at once.
    pub const BURST_DATAGRAMS: u32 = 10;

    pub fn on(path: &PathSpec) -> Self {
        let initial_window_bytes = Self::DATAGRAM_BYTES * u64::from(path.initcwnd_segments);
        Self { datagram_bytes: Self::DATAGRAM_BYTES, initial_window_bytes, cc: path.cc.clone(), initial_rtt_ms: 333 }
    }
}
