//! A cell: one configuration to measure.

use std::hash::{Hash, Hasher};
use std::path::PathBuf;

use pqshake_catalogue::{Cipher, StandardisationStatus};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use crate::units::float_key;
use crate::{Http, Network, QuicSpec, Server, Sides, Target, Transport, Validation};

/// One configuration to measure. Algorithms appear by their standard names, and the plan that holds the cell describes
/// them. A cell is `Eq` and `Hash`, so a copy with some fields reset serves as the key of a map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// The step of the study that lists the cell.
    pub step: Option<String>,
    /// The key exchange: a TLS group.
    pub kex: String,
    /// The signature algorithm of the server's leaf. It is empty if a target may present any.
    pub sig: String,
    /// The worst standardisation status among the key exchange and the algorithms of the server's chain.
    #[serde(rename = "standing")]
    pub standardisation: StandardisationStatus,
    /// The value of `--impl`.
    #[serde(rename = "impl")]
    pub implementation: Option<String>,
    /// The name of each side's TLS library.
    pub stacks: Sides<String>,
    /// The server's chain.
    pub chain: ChainSpec,
    /// The client's chain, in mutual TLS (mTLS).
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
    /// The number of HTTP requests on each connection.
    pub requests: u32,
    /// The size of each response's body.
    pub response_bytes: u64,
    /// The size of each request's body.
    pub upload_bytes: u64,
    /// The server, if it is another process than the worker that samples.
    pub server: Option<Server>,
    /// Whether the client skips the verification of the server's chain, name and signature.
    pub insecure: bool,
    /// Under load, the percentage of connections that resume in a cell of full handshakes.
    pub resumed_percent: Option<f64>,
}

/// A full handshake with X25519 and ECDSA-P256 on OpenSSL, in memory, followed by one request.
impl Default for Cell {
    fn default() -> Self {
        Self {
            step: None,
            kex: "X25519".into(),
            sig: "ECDSA-P256".into(),
            standardisation: StandardisationStatus::Standard,
            implementation: None,
            stacks: Sides::each(|_| Self::DEFAULT_STACK.into()),
            chain: ChainSpec::default(),
            client_chain: None,
            transport: Transport::Tcp,
            http: Http::One,
            validation: Validation::None,
            handshake: Handshake::Full,
            offer: Offer::Single,
            cipher: Cipher::default(),
            network: Network::Memory,
            requests: 1,
            response_bytes: 0,
            upload_bytes: 0,
            server: None,
            insecure: false,
            resumed_percent: None,
        }
    }
}

/// No number in a cell is NaN, since neither a flag nor JSON can give one.
impl Eq for Cell {}

/// Equality covers every field, so a cell is a correct key even where a field is not hashed here.
impl Hash for Cell {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.step, &self.kex, &self.sig, &self.implementation, &self.stacks, &self.server).hash(state);
        (&self.chain, &self.client_chain, self.http, self.handshake, self.offer, self.cipher).hash(state);
        (&self.network, self.requests, self.response_bytes, self.upload_bytes).hash(state);
        self.resumed_percent.map(float_key).hash(state);
    }
}

impl Cell {
    /// Stands in `stacks` for a TLS library that pqshake does not link, such as that of nginx or a target.
    pub const EXTERNAL: &str = "external";

    /// The TLS library of both sides, unless the cell needs another.
    pub const DEFAULT_STACK: &str = "openssl";

    /// The default TLS library on QUIC, and with a server in another process.
    pub const RUSTLS: &str = "rustls";

    /// The cell as `compare` matches it across runs: without its step, and without where files and programs lie.
    pub fn identity(&self) -> Self {
        let mut cell = Self { step: None, server: self.server.as_ref().map(Server::identity), ..self.clone() };
        for chain in std::iter::once(&mut cell.chain).chain(&mut cell.client_chain) {
            match &mut chain.origin {
                ChainOrigin::Like { files, .. } => files.clear(),
                ChainOrigin::Own { cert, key, ca, .. } => (*cert, *key, *ca) = Default::default(),
                ChainOrigin::Generated | ChainOrigin::Presented => {}
            }
        }
        cell
    }

    /// The cell with only what decides its handshake's messages. It is the key of TLS contexts and trial handshakes.
    pub fn handshake_key(&self) -> Self {
        Self {
            step: None,
            network: Network::Memory,
            requests: 0,
            response_bytes: 0,
            upload_bytes: 0,
            server: None,
            insecure: false,
            resumed_percent: None,
            ..self.clone()
        }
    }

    /// The size of the bodies of all requests and responses on one connection.
    pub fn body_bytes(&self) -> u64 {
        u64::from(self.requests) * (self.response_bytes + self.upload_bytes)
    }

    /// Whether a connection carries more than one empty response, so that the time to its last byte matters.
    pub fn has_transfer(&self) -> bool {
        self.body_bytes() > 0 || self.requests > 1
    }

    /// The server, if it is one that pqshake does not start.
    pub fn target(&self) -> Option<&Target> {
        if let Some(Server::Target(target)) = &self.server { Some(target) } else { None }
    }

    /// The settings of QUIC, if the cell runs on QUIC.
    pub fn quic(&self) -> Option<QuicSpec> {
        (self.transport == Transport::Quic).then(|| self.network.path().cloned().unwrap_or_default().quic())
    }

    /// The round trips that the cell's protocols need whatever the sizes. `retried` adds that of a HelloRetryRequest.
    pub fn min_round_trips(&self, retried: bool) -> u32 {
        self.transport.min_round_trips() + u32::from(retried) + u32::from(self.validation == Validation::Retry)
    }

    /// Whether the time to the first byte says more than the handshake's. In mTLS the client sends Finished before its
    /// chain is verified, and with 0-RTT after its request.
    pub fn is_judged_by_first_byte(&self) -> bool {
        self.requests > 0 && (self.client_chain.is_some() || self.handshake == Handshake::Early)
    }

    /// The percentage of connections that are to resume.
    pub fn resumed_share(&self) -> f64 {
        if self.handshake.resumes() { 100.0 } else { self.resumed_percent.unwrap_or(0.0) }
    }
}

/// The kind of TLS 1.3 handshake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Handshake {
    Full,
    Resumed,
    /// A full handshake with a HelloRetryRequest.
    Retry,
    /// A resumed handshake, with the first request as 0-RTT data.
    Early,
}

impl Handshake {
    /// Whether the handshake resumes a session from a ticket.
    pub fn resumes(self) -> bool {
        matches!(self, Self::Resumed | Self::Early)
    }

    /// The kind's name in flags and results.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The key shares in the first ClientHello.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Offer {
    /// One key share, for the cell's key exchange.
    Single,
    /// Key shares for X25519MLKEM768 and X25519, whatever the server picks.
    Browser,
}

/// A description of a certificate chain, which is enough to make or load it again.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct ChainSpec {
    #[serde(flatten)]
    pub origin: ChainOrigin,
    /// The key algorithm of each certificate, from the leaf to the root.
    #[serde(rename = "tiers")]
    pub signatures: Vec<String>,
    /// The number of intermediate certificates sent after the leaf.
    pub intermediates: usize,
    /// The number of signed certificate timestamps (SCTs) in the leaf.
    pub scts: usize,
    /// Whether the root is sent too, after the intermediates.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub send_root: bool,
}

/// A generated chain with one intermediate, whose algorithms are still to be chosen.
impl Default for ChainSpec {
    fn default() -> Self {
        Self { origin: ChainOrigin::Generated, signatures: Vec::new(), intermediates: 1, scts: 0, send_root: false }
    }
}

/// Where a chain comes from. `sha256` covers the user's certificates, so that a resumed run notices a change in them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "origin", rename_all = "snake_case")]
pub enum ChainOrigin {
    /// pqshake issues a minimal chain.
    Generated,
    /// A target presents the chain, and its `signatures` then lack the root.
    Presented,
    /// pqshake rebuilds the chain in these files with the cell's algorithms.
    Like { files: Vec<PathBuf>, sha256: String },
    /// The user's own chain is used as it is.
    Own { cert: Vec<PathBuf>, key: Vec<PathBuf>, ca: Vec<PathBuf>, sha256: String },
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::PathSpec;

    fn like(file: &str, sha256: &str) -> Cell {
        let origin = ChainOrigin::Like { files: vec![file.into()], sha256: sha256.into() };
        Cell { chain: ChainSpec { origin, ..ChainSpec::default() }, ..Cell::default() }
    }

    #[test]
    fn the_identity_of_a_cell_has_the_certificates_but_not_where_they_lie() {
        assert_eq!(like("/a/chain.pem", "1").identity(), like("/b/other.pem", "1").identity());
        assert_ne!(like("/a/chain.pem", "1").identity(), like("/a/chain.pem", "2").identity());
    }

    #[test]
    fn cells_that_differ_only_in_their_path_are_different_keys_with_one_handshake() {
        let cells = [0.0, -0.0, 1.5].map(|rtt_ms| {
            let path = PathSpec { rtt_ms, ..PathSpec::default() };
            Cell { network: Network::Emulated { name: "custom".into(), path }, ..Cell::default() }
        });
        assert_eq!(HashSet::<_>::from_iter(&cells).len(), 2);
        assert_eq!(HashSet::<_>::from_iter(cells.iter().map(Cell::handshake_key)).len(), 1);
    }
}
