//! The JSON objects that hold several axes: a chain and a network.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{ChainOrigin, ChainSpec, Network};

/// A chain, as results show it. Newer axes of the chain are fields of the result itself.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ChainAxes {
    #[serde(flatten)]
    pub origin: ChainOrigin,
    /// The key algorithm of each certificate, from the leaf to the root.
    #[serde(rename = "tiers")]
    pub signatures: Vec<String>,
    pub intermediates: usize,
    pub scts: usize,
}

impl ChainAxes {
    pub(super) fn of(chain: &ChainSpec) -> Self {
        let ChainSpec { origin, signatures, intermediates, scts, .. } = chain.clone();
        Self { origin, signatures, intermediates, scts }
    }
}

/// A network, as results show it. Delay and loss are what the path adds, so they are 0 in memory and on loopback, and
/// `None` on a real path.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct NetworkAxes {
    pub name: String,
    pub emulated: bool,
    pub rtt_ms: Option<f64>,
    pub jitter_ms: Option<f64>,
    /// The greater of the losses in the two directions.
    pub loss_percent: Option<f64>,
    pub loss_down_percent: Option<f64>,
    pub loss_up_percent: Option<f64>,
    pub loss_burst_packets: Option<f64>,
    pub down_bit_per_s: Option<u64>,
    pub up_bit_per_s: Option<u64>,
    pub queue_packets: Option<u32>,
    pub mtu_bytes: Option<u32>,
    pub initcwnd_segments: Option<u32>,
    /// The name of the congestion control.
    pub cc: Option<String>,
}

impl NetworkAxes {
    /// Reads every property of a network.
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
