//! An emulated path between two anonymous network namespaces, with the kernel's own TCP and UDP at
//! both ends. It needs no privileges, and knows nothing of TLS.
//!
//! Internal to pqshake: this API changes without notice.

#![warn(missing_docs)]

mod capture;
mod direction;
mod jitter;
mod trace;

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod system;

use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub use capture::pcapng;
pub use direction::{Direction, PacketOutcome, Seeds, Shaping};
pub use system::Link;
pub use trace::{DatagramCause, Packet, Trace, Transmission, Trigger, Write};

/// One end of the emulated path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// The end that opens connections.
    Client,
    /// The end that accepts them.
    Server,
}

impl End {
    /// Both ends, in the order of every array that has an entry for each.
    pub const BOTH: [Self; 2] = [Self::Client, Self::Server];

    /// The other end.
    pub fn peer(self) -> Self {
        Self::BOTH[1 - self as usize]
    }
}

/// The settings of the TCP at both ends.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TcpSettings {
    /// The path's MTU, in bytes.
    pub mtu: u32,
    /// The initial congestion window, in segments.
    pub initcwnd: u32,
    /// The kernel's name for the congestion control, such as `cubic`.
    pub cc: String,
}

/// A pair of addresses between which connections get certain TCP settings.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    /// The address of the client's end.
    pub client: Ipv4Addr,
    /// The address of the server's end.
    pub server: Ipv4Addr,
}

/// The settings of the path of one connection.
#[derive(Clone, Debug)]
pub struct Flow {
    /// The shaping of each direction, indexed by the end that sends.
    pub shapes: [Shaping; 2],
    /// The seeds of its random losses and delays.
    pub seeds: Seeds,
    /// Whether the trace keeps the packets' bytes.
    pub capture: bool,
}

impl Flow {
    /// Makes both directions, indexed by the end that sends. Each has its own losses and delays.
    pub fn directions(&self) -> [Direction; 2] {
        End::BOTH.map(|end| {
            let seeds = Seeds { loss: self.seeds.loss ^ end as u64, delay: self.seeds.delay ^ end as u64 };
            Direction::new(self.shapes[end as usize].clone(), seeds)
        })
    }
}

/// A path in use. Connections that are opened on copies of one share its bottleneck, its losses and its delays.
#[derive(Clone)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub struct OpenPath {
    opened: Instant,
    directions: Arc<Mutex<[Direction; 2]>>,
    capture: bool,
}

impl OpenPath {
    /// A path with empty queues, whose time begins now.
    pub fn new(flow: &Flow) -> Self {
        Self { opened: Instant::now(), directions: Arc::new(Mutex::new(flow.directions())), capture: flow.capture }
    }
}

/// Why the emulated path could not be set up. Each message is written for the user.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the message of each variant describes it")]
pub enum LinkError {
    #[error("emulated networks need Linux's namespaces; run pqshake on Linux, or in a Linux virtual machine")]
    NotLinux,
    #[error(
        "emulated networks need unprivileged user and network namespaces, and this system refused to {action} ({source}). To allow them: \
         on Ubuntu, `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`; elsewhere, `sudo sysctl user.max_user_namespaces=1000 \
         user.max_net_namespaces=1000`, and `kernel.unprivileged_userns_clone=1` where that exists; in Docker, `--security-opt \
         seccomp=unconfined --security-opt systempaths=unconfined`"
    )]
    Refused { action: &'static str, source: std::io::Error },
    #[error(
        "this kernel has no congestion control {name:?}; it has {available}. Load another with `sudo modprobe tcp_NAME`"
    )]
    CongestionControl { name: String, available: String },
}
