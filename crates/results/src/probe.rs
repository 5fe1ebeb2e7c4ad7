//! What `probe` found. These types are the JSON that scripts read.

use pqshake_catalogue::Cipher;
use serde::Serialize;

use crate::{Http, Sides, Transport};

/// What a server supports on one transport.
#[derive(Clone, Debug, Serialize)]
pub struct Probe {
    /// The host and port that were asked for.
    pub server: String,
    /// The IP address and port that they resolved to.
    pub address: String,
    pub transport: Transport,
    /// The key exchanges that the server accepts, in the order in which it picked them.
    pub groups: Vec<String>,
    /// The key algorithm of each leaf certificate that the server has.
    pub signatures: Vec<String>,
    /// The chain that the server presents with each of the `signatures`.
    pub chains: Vec<PresentedChain>,
    /// What a browser gets; `None` if a browser's offer fails.
    pub browser: Option<Browser>,
    /// Whether the server resumes a session from its ticket.
    pub resumes: bool,
    /// Whether the server accepts 0-RTT data.
    pub early_data: bool,
    /// Whether the server validates a new client's address with a QUIC Retry; `None` on TCP.
    pub sends_retry: Option<bool>,
    /// Whether the server's chain, name and signature verify.
    pub trusted: bool,
    /// The number of connections that the probe made.
    pub connections: u32,
    pub warnings: Vec<String>,
    /// The client's TLS library. Only the algorithms that it has can be found.
    pub stack: &'static str,
}

/// A chain that a server sent.
#[derive(Clone, Debug, Serialize)]
pub struct PresentedChain {
    pub sig: String,
    /// The signature scheme with which the server signed the handshake, by its name in TLS.
    pub scheme: Option<String>,
    /// The key algorithm of each certificate sent.
    #[serde(rename = "tiers")]
    pub signatures: Vec<String>,
    pub bytes: u64,
}

/// What a server picks from Chrome's groups, key shares and signature schemes, offered in Chrome's order.
#[derive(Clone, Debug, Serialize)]
pub struct Browser {
    pub kex: String,
    pub quantum_safe: bool,
    pub cipher: Option<Cipher>,
    /// Whether the server sent a HelloRetryRequest.
    pub retried: bool,
    /// The version of HTTP that the server picks by ALPN.
    pub http: Http,
    pub bytes: Sides<u64>,
    pub chain: PresentedChain,
}
