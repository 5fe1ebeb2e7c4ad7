//! The axes of a cell, as every result carries them.

use pqshake_catalogue::{Cipher, StandardisationStatus};
use schemars::JsonSchema;
use serde::Serialize;

use pqshake_results::{Cell, ChainSpec, Handshake, Http, Network, Offer, QuicSpec, Transport, Validation};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Axes {
    pub step: Option<String>,
    pub kex: String,
    /// `None` if a target never showed its own.
    pub sig: Option<String>,
    #[schemars(with = "String")]
    pub standing: StandardisationStatus,
    #[serde(rename = "impl")]
    pub implementation: Option<String>,
    /// One name, or `client/server` where the two differ.
    pub stack: String,
    pub client_stack: String,
    pub server_stack: String,
    pub transport: Transport,
    pub http: Http,
    /// These two are `None` on TCP.
    pub validation: Option<Validation>,
    pub quic: Option<QuicSpec>,
    pub handshake: Handshake,
    pub mutual: bool,
    pub offer: Offer,
    #[schemars(with = "String")]
    pub cipher: Cipher,
    pub chain: ChainSpec,
    pub client_chain: Option<ChainSpec>,
    pub network: NetworkAxes,
    pub requests: u32,
    pub response_bytes: u64,
    pub upload_bytes: u64,
    /// `builtin`, `nginx`, `apache`, or the host and port of a target.
    pub server: Option<String>,
    pub insecure: bool,
    pub resumed_percent: f64,
}

/// Delay and loss are what the path adds, so they are 0 in memory and on loopback, and unknown on a real one.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct NetworkAxes {
    pub name: String,
    pub emulated: bool,
    pub rtt_ms: Option<f64>,
    pub jitter_ms: Option<f64>,
    /// The greater of the two directions.
    pub loss_percent: Option<f64>,
    pub loss_down_percent: Option<f64>,
    pub loss_up_percent: Option<f64>,
    pub loss_burst_packets: Option<f64>,
    pub down_bit_per_s: Option<u64>,
    pub up_bit_per_s: Option<u64>,
    pub queue_packets: Option<u32>,
    pub mtu_bytes: Option<u32>,
    pub initcwnd_segments: Option<u32>,
    pub cc: Option<String>,
}

impl Axes {
    pub fn of(cell: &Cell) -> Self {
        let (client, server) = (&cell.stacks.client, &cell.stacks.server);
        Self {
            step: cell.step.clone(),
            kex: cell.kex.clone(),
            sig: Some(cell.sig.clone()).filter(|sig| !sig.is_empty()),
            standing: cell.standing,
            implementation: cell.implementation.clone(),
            stack: if client == server { server.clone() } else { format!("{client}/{server}") },
            client_stack: client.clone(),
            server_stack: server.clone(),
            transport: cell.transport,
            http: cell.http,
            validation: cell.quic().map(|_| cell.validation),
            quic: cell.quic(),
            handshake: cell.handshake,
            mutual: cell.client_chain.is_some(),
            offer: cell.offer,
            cipher: cell.cipher,
            chain: cell.chain.clone(),
            client_chain: cell.client_chain.clone(),
            network: NetworkAxes::of(&cell.network),
            requests: cell.requests,
            response_bytes: cell.response_bytes,
            upload_bytes: cell.upload_bytes,
            server: cell.server.as_ref().map(ToString::to_string),
            insecure: cell.insecure,
            resumed_percent: cell.resumed_share(),
        }
    }
}

impl NetworkAxes {
    pub fn of(network: &Network) -> Self {
        let emulated = network.path().is_some();
        let path = network.path().cloned().unwrap_or_default();
        let known = |value| (*network != Network::Real).then_some(value);
        Self {
            name: network.name().into(),
            emulated,
            rtt_ms: known(path.rtt_ms),
            jitter_ms: known(path.jitter_ms),
            loss_percent: known(path.loss_down_percent.max(path.loss_up_percent)),
            loss_down_percent: known(path.loss_down_percent),
            loss_up_percent: known(path.loss_up_percent),
            loss_burst_packets: path.loss_burst_packets,
            down_bit_per_s: path.down_bit_per_s,
            up_bit_per_s: path.up_bit_per_s,
            queue_packets: path.queue_packets,
            mtu_bytes: emulated.then_some(path.mtu_bytes),
            initcwnd_segments: emulated.then_some(path.initcwnd_segments),
            cc: emulated.then_some(path.cc),
        }
    }
}
