//! An emulated path between two anonymous network namespaces, with the kernel's own TCP and UDP at
//! both ends. It needs no privileges, and knows nothing of TLS.
//!
//! Internal to pqshake: this API changes without notice.

mod capture;
mod jitter;
mod lane;
mod trace;

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod system;

use std::net::Ipv4Addr;

pub use capture::pcapng;
pub use lane::{Fate, Lane, Seeds, Shape};
pub use system::Link;
pub use trace::{Origin, Packet, Sending, Trace, Trigger, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Client,
    Server,
}

impl End {
    pub const BOTH: [Self; 2] = [Self::Client, Self::Server];

    pub fn peer(self) -> Self {
        Self::BOTH[1 - self as usize]
    }
}

/// The settings of the TCP at both ends.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tcp {
    pub mtu: u32,
    pub initcwnd: u32,
    pub cc: String,
}

/// A pair of addresses between which connections get certain TCP settings.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    pub client: Ipv4Addr,
    pub server: Ipv4Addr,
}

/// The path of one connection. Each has its own queues, so that connections share no bottleneck.
#[derive(Clone, Debug)]
pub struct Flow {
    /// By the end that sends.
    pub shapes: [Shape; 2],
    pub seeds: Seeds,
    /// Whether the trace keeps the packets' bytes.
    pub capture: bool,
}

impl Flow {
    /// One for each end that sends. Each direction has its own losses and delays.
    pub fn lanes(&self) -> [Lane; 2] {
        End::BOTH.map(|end| {
            let seeds = Seeds { loss: self.seeds.loss ^ end as u64, delay: self.seeds.delay ^ end as u64 };
            Lane::new(self.shapes[end as usize].clone(), seeds)
        })
    }
}

#[derive(Debug, thiserror::Error)]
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
