//! What `probe` found. These types are the JSON that scripts read.

use pqshake_catalogue::Cipher;
use serde::Serialize;

use crate::{Http, Sides, Transport};

#[derive(Clone, Debug, Serialize)]
pub struct Probe {
    pub server: String,
    pub address: String,
    pub transport: Transport,
    /// In the order in which the server picked them.
    pub groups: Vec<String>,
    pub signatures: Vec<String>,
    /// The one that comes with each signature.
    pub chains: Vec<PresentedChain>,
    /// `None` if a browser's offer fails.
    pub browser: Option<Browser>,
    pub resumes: bool,
    /// Whether it accepts 0-RTT.
    pub early_data: bool,
    /// Whether it validates a new client's address with a Retry; `None` on TCP.
    pub sends_retry: Option<bool>,
    /// Whether its chain, name and signature verify.
    pub trusted: bool,
    pub connections: u32,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PresentedChain {
    pub sig: String,
    /// The signature scheme with which the server signed the handshake, by its name in TLS.
    pub scheme: Option<String>,
    /// The key algorithm of each certificate sent.
    pub tiers: Vec<String>,
    pub bytes: u64,
}

/// What Chrome's groups, key shares and signature schemes get, each in its order.
#[derive(Clone, Debug, Serialize)]
pub struct Browser {
    pub kex: String,
    pub quantum_safe: bool,
    pub cipher: Option<Cipher>,
    pub retried: bool,
    /// What it picks by ALPN.
    pub http: Http,
    pub bytes: Sides<u64>,
    pub chain: PresentedChain,
}
