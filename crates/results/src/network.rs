//! The network between the client and the server.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::units::float_key;
use crate::{Audience, AudiencePath, QuicSpec};

/// What carries the bytes between the client and the server.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Network {
    /// Buffers in one process, without sockets.
    Memory,
    Loopback,
    /// Whatever lies between the client and a target.
    Real,
    /// A link with the delay, loss and bandwidth of this path.
    Emulated {
        name: String,
        path: PathSpec,
    },
}

impl Network {
    /// The name of an emulated network that flags describe from nothing.
    pub const CUSTOM: &str = "custom";

    /// The network's name in flags and results.
    pub fn name(&self) -> &str {
        match self {
            Self::Memory => "memory",
            Self::Loopback => "loopback",
            Self::Real => "real",
            Self::Emulated { name, .. } => name,
        }
    }

    /// The path, if the network is emulated.
    pub fn path(&self) -> Option<&PathSpec> {
        match self {
            Self::Emulated { path, .. } => Some(path),
            Self::Memory | Self::Loopback | Self::Real => None,
        }
    }

    /// The mix of paths from which each connection draws its own, if there is one.
    pub fn audience(&self) -> Option<&Audience> {
        self.path()?.audience.as_deref()
    }
}

/// An emulated path. Down is from the server to the client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathSpec {
    pub rtt_ms: f64,
    pub jitter_ms: f64,
    pub loss_down_percent: f64,
    pub loss_up_percent: f64,
    /// The mean length of a burst of lost packets; `None` for independent losses.
    pub loss_burst_packets: Option<f64>,
    /// The bandwidth towards the client; `None` is unlimited.
    pub down_bit_per_s: Option<u64>,
    /// The bandwidth towards the server; `None` is unlimited.
    pub up_bit_per_s: Option<u64>,
    /// The bottleneck's queue; `None` is the bandwidth-delay product, and at least 100 packets.
    pub queue_packets: Option<u32>,
    pub mtu_bytes: u32,
    /// The initial congestion window of both sides.
    pub initcwnd_segments: u32,
    /// The name of the congestion control.
    pub cc: String,
    /// The paths from which each connection draws its round-trip time, loss and bandwidth. The fields above then have
    /// those of the median one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub audience: Option<Arc<Audience>>,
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
            mtu_bytes: Self::DEFAULT_MTU,
            initcwnd_segments: Self::DEFAULT_INITCWND,
            cc: Self::DEFAULT_CC.into(),
            audience: None,
        }
    }
}

/// No number in a path is NaN, since neither a flag nor JSON can give one.
impl Eq for PathSpec {}

impl Hash for PathSpec {
    fn hash<H: Hasher>(&self, state: &mut H) {
        [self.rtt_ms, self.jitter_ms, self.loss_down_percent, self.loss_up_percent].map(float_key).hash(state);
        (self.loss_burst_packets.map(float_key), self.down_bit_per_s, self.up_bit_per_s).hash(state);
        (self.queue_packets, self.mtu_bytes, self.initcwnd_segments, &self.cc).hash(state);
    }
}

impl PathSpec {
    pub(crate) const DEFAULT_MTU: u32 = 1500;
    pub(crate) const DEFAULT_INITCWND: u32 = 10;
    pub(crate) const DEFAULT_CC: &str = "cubic";

    /// Whether the path, or any of its audience, loses packets at random in either direction.
    pub fn is_lossy(&self) -> bool {
        let mut of_audience = self.audience.iter().flat_map(|audience| &audience.paths);
        self.loss_down_percent + self.loss_up_percent > 0.0
            || of_audience.any(|path| path.loss_down_percent + path.loss_up_percent > 0.0)
    }

    /// The single path at this quantile of its audience's round-trip times. Without an audience that is the path itself.
    pub fn at(&self, quantile: f64) -> Self {
        self.audience.as_ref().map_or_else(|| self.clone(), |audience| self.with(audience.at(quantile)))
    }

    /// The single path that has these properties, and otherwise this one's.
    pub fn with(&self, path: &AudiencePath) -> Self {
        let &AudiencePath { rtt_ms, loss_down_percent, loss_up_percent, down_bit_per_s, up_bit_per_s, .. } = path;
        Self {
            rtt_ms,
            jitter_ms: self.jitter_ms.min(rtt_ms),
            loss_down_percent,
            loss_up_percent,
            down_bit_per_s,
            up_bit_per_s,
            audience: None,
            ..self.clone()
        }
    }

    /// The settings of QUIC on this path.
    pub fn quic(&self) -> QuicSpec {
        QuicSpec::new(self.initcwnd_segments, &self.cc)
    }

    /// The payload of a full segment: the MTU less IPv4, TCP and its timestamp option.
    pub fn segment_bytes(&self) -> u64 {
        u64::from(self.mtu_bytes.saturating_sub(52).max(1))
    }
}
