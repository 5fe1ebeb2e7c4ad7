//! A cell: one configuration to measure.

use std::path::PathBuf;

use pqshake_catalogue::{Cipher, StandardisationStatus};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Http, QuicSpec, Server, Sides, Target, Transport, Validation};

/// Algorithms appear by their standard names; the plan that holds the cell describes them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// The step of the study that lists it.
    pub step: Option<String>,
    pub kex: String,
    /// The algorithm of the server's leaf. Empty if a target may present any.
    pub sig: String,
    /// The worst among its key exchange and the tiers of its chain.
    pub standing: StandardisationStatus,
    /// The value of `--impl`.
    #[serde(rename = "impl")]
    pub implementation: Option<String>,
    pub stacks: Sides<String>,
    pub chain: ChainSpec,
    /// Present in a mutual handshake.
    pub client_chain: Option<ChainSpec>,
    pub transport: Transport,
    #[serde(default)]
    pub http: Http,
    #[serde(default)]
    pub validation: Validation,
    pub handshake: Handshake,
    pub offer: Offer,
    pub cipher: Cipher,
    pub network: Network,
    pub requests: u32,
    /// The body of each response.
    pub response_bytes: u64,
    /// The body of each request.
    pub upload_bytes: u64,
    /// `None` is the worker's own server thread.
    pub server: Option<Server>,
    /// The client checks no chain, name or signature.
    pub insecure: bool,
    /// Under load, the share of connections that resume in a cell of full handshakes.
    pub resumed_percent: Option<f64>,
}

impl Cell {
    /// In place of the name of a stack that pqshake does not link.
    pub const EXTERNAL: &str = "external";

    /// The bodies of all requests and responses on one connection.
    pub fn body_bytes(&self) -> u64 {
        u64::from(self.requests) * (self.response_bytes + self.upload_bytes)
    }

    /// Whether a connection carries more than one empty response, so that the time to its last byte matters.
    pub fn has_transfer(&self) -> bool {
        self.body_bytes() > 0 || self.requests > 1
    }

    pub fn target(&self) -> Option<&Target> {
        if let Some(Server::Target(target)) = &self.server { Some(target) } else { None }
    }

    pub fn quic(&self) -> Option<QuicSpec> {
        (self.transport == Transport::Quic).then(|| QuicSpec::on(&self.network.path().cloned().unwrap_or_default()))
    }

    /// The round trips that its protocols need whatever the sizes. `retried` is a HelloRetryRequest.
    pub fn least_round_trips(&self, retried: bool) -> u32 {
        self.transport.least_round_trips() + u32::from(retried) + u32::from(self.validation == Validation::Retry)
    }

    /// The client's Finished comes before its chain is checked, and after a request that went early.
    pub fn is_judged_by_first_byte(&self) -> bool {
        self.requests > 0 && (self.client_chain.is_some() || self.handshake == Handshake::Early)
    }

    /// The percentage of connections that are to resume.
    pub fn resumed_share(&self) -> f64 {
        if self.handshake.resumes() { 100.0 } else { self.resumed_percent.unwrap_or(0.0) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Handshake {
    Full,
    Resumed,
    /// With a HelloRetryRequest.
    Retry,
    /// Resumed, with the first request as 0-RTT data.
    Early,
}

impl Handshake {
    pub const ALL: [Self; 4] = [Self::Full, Self::Resumed, Self::Retry, Self::Early];

    pub fn resumes(self) -> bool {
        matches!(self, Self::Resumed | Self::Early)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Full => "full",
            Self::Resumed => "resumed",
            Self::Retry => "retry",
            Self::Early => "early",
        }
    }
}

/// The key shares in the first ClientHello.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Offer {
    Single,
    /// X25519MLKEM768 and X25519, whatever the server picks.
    Browser,
}

/// Enough to make or load a chain again.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct ChainSpec {
    #[serde(flatten)]
    pub origin: ChainOrigin,
    /// The key algorithm of each certificate, from the leaf to the root.
    pub tiers: Vec<String>,
    /// Certificates sent after the leaf.
    pub intermediates: usize,
    /// Certificate-transparency stamps in the leaf.
    pub scts: usize,
}

/// `sha256` covers the user's certificates, so that a resumed run notices when they have changed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "origin", rename_all = "snake_case")]
pub enum ChainOrigin {
    Generated,
    /// Whatever a target presents. Its tiers lack the root.
    Presented,
    Like {
        files: Vec<PathBuf>,
        sha256: String,
    },
    Own {
        cert: Vec<PathBuf>,
        key: Vec<PathBuf>,
        ca: Vec<PathBuf>,
        sha256: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Network {
    Memory,
    Loopback,
    /// Whatever lies between the client and a target.
    Real,
    Emulated {
        name: String,
        path: PathSpec,
    },
}

impl Network {
    pub fn name(&self) -> &str {
        match self {
            Self::Memory => "memory",
            Self::Loopback => "loopback",
            Self::Real => "real",
            Self::Emulated { name, .. } => name,
        }
    }

    pub fn path(&self) -> Option<&PathSpec> {
        match self {
            Self::Emulated { path, .. } => Some(path),
            Self::Memory | Self::Loopback | Self::Real => None,
        }
    }
}

/// An emulated path. Down is from the server to the client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathSpec {
    pub rtt_ms: f64,
    pub jitter_ms: f64,
    pub loss_down_percent: f64,
    pub loss_up_percent: f64,
    /// The mean length of a run of lost packets; `None` for independent losses.
    pub loss_burst_packets: Option<f64>,
    /// `None` is unlimited.
    pub down_bit_per_s: Option<u64>,
    pub up_bit_per_s: Option<u64>,
    /// `None` is the bandwidth-delay product, and at least 100 packets.
    pub queue_packets: Option<u32>,
    pub mtu_bytes: u32,
    pub initcwnd_segments: u32,
    pub cc: String,
}

impl Default for PathSpec {
    fn default() -> Self {
        Self {
            rtt_ms: 0.0,
            jitter_ms: 0.0,
            loss_down_percent: 0.0,
            loss_up_percent: 0.0,
            loss_burst_packets: None,
            down_bit_per_s: None,
            up_bit_per_s: None,
            queue_packets: None,
            mtu_bytes: 1500,
            initcwnd_segments: 10,
            cc: "cubic".into(),
        }
    }
}

impl PathSpec {
    pub fn is_lossy(&self) -> bool {
        self.loss_down_percent > 0.0 || self.loss_up_percent > 0.0
    }

    /// The payload of a full segment: the MTU less IPv4, TCP and its timestamp option.
    pub fn segment_bytes(&self) -> u64 {
        u64::from(self.mtu_bytes.saturating_sub(52).max(1))
    }
}
