//! The protocols below and above TLS: TCP or QUIC, and HTTP.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

/// The protocol that carries TLS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Transport {
    Tcp,
    Quic,
}

impl Transport {
    /// The transport's name in a sentence.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tcp => "TCP",
            Self::Quic => "QUIC",
        }
    }

    /// The version of HTTP that runs on this transport unless another is asked for.
    pub fn default_http(self) -> Http {
        match self {
            Self::Tcp => Http::One,
            Self::Quic => Http::Three,
        }
    }

    /// The round trips of a handshake that nothing holds up. TCP spends one on its own handshake.
    pub fn min_round_trips(self) -> u32 {
        match self {
            Self::Tcp => 2,
            Self::Quic => 1,
        }
    }
}

/// A version of HTTP.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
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
    /// Every version, from the oldest.
    pub const ALL: [Self; 3] = [Self::One, Self::Two, Self::Three];

    /// The version's number, as `--http` takes it.
    pub fn version(self) -> &'static str {
        ["1.1", "2", "3"][self as usize]
    }

    /// The version's name in a sentence.
    pub fn name(self) -> &'static str {
        ["HTTP/1.1", "HTTP/2", "HTTP/3"][self as usize]
    }

    /// The version's protocol ID in ALPN.
    pub fn alpn(self) -> &'static str {
        ["http/1.1", "h2", "h3"][self as usize]
    }

    /// What a side that speaks only this version lists in ALPN. HTTP/1.1 needs no entry.
    pub fn alpn_list(self) -> Vec<&'static str> {
        if self == Self::One { Vec::new() } else { vec![self.alpn()] }
    }

    /// The transport that this version runs on.
    pub fn transport(self) -> Transport {
        if self == Self::Three { Transport::Quic } else { Transport::Tcp }
    }
}

/// How a QUIC server learns that the client's address is real, before the handshake shows it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Validation {
    /// The address is not validated, as on a first connection.
    #[default]
    None,
    /// The client presents a token from an earlier connection.
    Token,
    /// The server sends a Retry packet, which costs a round trip.
    Retry,
}

impl Validation {
    /// Every kind of address validation.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The name of this kind of validation in flags and results.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The settings of pqshake's QUIC. On any network they are its own, and not the kernel's.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct QuicSpec {
    /// The UDP payload of a full datagram.
    pub datagram_bytes: u64,
    /// The initial congestion window.
    pub initial_window_bytes: u64,
    /// The name of the congestion control.
    pub cc: String,
    /// The round-trip time that pacing and timers assume until the first acknowledgement.
    pub initial_rtt_ms: u64,
}

impl QuicSpec {
    /// The size of datagram that every path must carry, and that each connection starts with.
    pub const DATAGRAM_BYTES: u64 = 1200;

    /// The number of datagrams that quinn's pacing sends at once.
    pub const BURST_DATAGRAMS: u32 = 10;

    /// The settings with an initial congestion window of this many datagrams, and this congestion control.
    pub fn new(initcwnd_datagrams: u32, cc: &str) -> Self {
        let initial_window_bytes = Self::DATAGRAM_BYTES * u64::from(initcwnd_datagrams);
        Self { datagram_bytes: Self::DATAGRAM_BYTES, initial_window_bytes, cc: cc.into(), initial_rtt_ms: 333 }
    }
}
