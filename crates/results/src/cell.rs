//! A cell: one configuration to measure.

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use pqshake_catalogue::{CHROME, CURL, Cipher, ClientProfile, Ech, FIREFOX, Hello, StandardisationStatus};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use crate::units::float_key;
use crate::{
    ChainOrigin, ChainSpec, Http, Libssl, Network, PathSpec, QuicSpec, RequestSpec, Server, Side, Sides, Target,
    Transport, Validation, WebPage,
};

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
    /// The percentage of connections that resume in a cell of full handshakes.
    pub resumed_percent: Option<f64>,
    /// Encrypted Client Hello. `None` leaves it as the client of `offer` has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ech: Option<Ech>,
    /// The method, the headers and the body's file of each request.
    #[serde(default, skip_serializing_if = "RequestSpec::is_plain")]
    pub request: RequestSpec,
    /// The page that each sample loads, in place of the requests of one connection.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Arc<WebPage>>,
    /// The names of those of its algorithms that are simulated.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub simulated: Vec<String>,
    /// The build of OpenSSL that is loaded at run time. [`Self::libssl_of`] says which sides run on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub libssl: Option<Arc<Libssl>>,
    /// Whether a load generator sends the same key shares in every ClientHello.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reuse_shares: bool,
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
            ech: None,
            request: RequestSpec::default(),
            page: None,
            simulated: Vec::new(),
            libssl: None,
            reuse_shares: false,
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

    /// The cell as `compare` matches it across runs: without its step, where files, libraries and programs lie, or the values of
    /// its headers.
    pub fn identity(&self) -> Self {
        let server = self.server.as_ref().map(Server::identity);
        let mut cell = Self { step: None, server, libssl: None, ..self.clone() };
        for chain in std::iter::once(&mut cell.chain).chain(&mut cell.client_chain) {
            match &mut chain.origin {
                ChainOrigin::Like { files, .. } => files.clear(),
                ChainOrigin::Own { cert, key, ca, .. } => (*cert, *key, *ca) = Default::default(),
                ChainOrigin::Generated | ChainOrigin::Web | ChainOrigin::Presented => {}
            }
        }
        if let Network::Emulated { path: PathSpec { audience: Some(audience), .. }, .. } = &mut cell.network {
            Arc::make_mut(audience).source.clear();
        }
        cell.request.body_file.iter_mut().for_each(PathBuf::clear);
        cell.request.headers.iter_mut().for_each(|header| header.value_bytes = 0);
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
            request: RequestSpec::default(),
            page: None,
            ..self.clone()
        }
    }

    /// The size of the bodies of all requests and responses on one connection, or of its page.
    pub fn body_bytes(&self) -> u64 {
        if let Some(page) = &self.page {
            return page.bytes();
        }
        let response_bytes = if self.method() == "HEAD" { 0 } else { self.response_bytes };
        u64::from(self.requests) * (response_bytes + self.upload_bytes)
    }

    /// The method of its requests: the user's, or else POST with a body and GET without.
    pub fn method(&self) -> &str {
        self.request.method.as_deref().unwrap_or(if self.upload_bytes > 0 { "POST" } else { "GET" })
    }

    /// The real ClientHello that its client imitates, if any.
    pub fn hello(&self) -> Option<&'static Hello> {
        Some(self.offer.profile()?.hello(self.transport == Transport::Quic))
    }

    /// What its ClientHello has of ECH: what was asked for, or else what the imitated client sends.
    pub fn ech_mode(&self) -> Ech {
        self.ech.or(self.hello().map(Hello::ech)).unwrap_or_default()
    }

    /// The same, but `None` for the GREASE of an imitated client, for which a stack may send padding.
    pub fn certain_ech_mode(&self) -> Option<Ech> {
        Some(self.ech_mode()).filter(|&mode| self.ech.is_some() || mode == Ech::Off)
    }

    /// Whether a connection carries more than one empty response, so that the time to its last byte matters.
    pub fn has_transfer(&self) -> bool {
        self.body_bytes() > 0 || self.requests > 1 || self.page.is_some()
    }

    /// The server, if it is one that pqshake does not start.
    pub fn target(&self) -> Option<&Target> {
        if let Some(Server::Target(target)) = &self.server { Some(target) } else { None }
    }

    /// The OpenSSL of `--libssl`, if this side runs on it. The client of a server that pqshake starts never does, so that
    /// only the server differs between builds.
    pub fn libssl_of(&self, side: Side) -> Option<&Arc<Libssl>> {
        let has_a_started_server = self.server.is_some() && self.target().is_none();
        let is_on_it = match side {
            Side::Client => self.stacks.client == Self::DEFAULT_STACK && !has_a_started_server,
            Side::Server if self.stacks.server == Self::EXTERNAL => {
                has_a_started_server && !matches!(self.server, Some(Server::Caddy(_)))
            }
            Side::Server => self.stacks.server == Self::DEFAULT_STACK,
        };
        self.libssl.as_ref().filter(|_| is_on_it)
    }

    /// What its server expects before the ClientHello. Only a target may expect anything.
    pub fn preamble(&self) -> crate::Preamble {
        self.target().map(|target| target.preamble).unwrap_or_default()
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

    /// Whether some of its connections resume, although its kind of handshake is a full one.
    pub fn mixes_handshakes(&self) -> bool {
        !self.handshake.resumes() && self.resumed_share() > 0.0
    }

    /// Whether some of its clients get a landmark MTC, and the others a standalone one.
    pub fn mixes_certificates(&self) -> bool {
        !self.handshake.resumes() && ![0.0, 100.0].contains(&self.chain.stale_percent())
    }

    /// Whether each of its connections draws its path, its kind of handshake or the age of its landmarks.
    pub fn has_draws(&self) -> bool {
        self.mixes_handshakes() || self.mixes_certificates() || self.network.audience().is_some()
    }

    /// The real browser that is its client, if one is.
    pub fn browser(&self) -> Option<RealBrowser> {
        RealBrowser::VARIANTS.iter().copied().find(|browser| browser.name() == self.stacks.client)
    }
}

/// An installed browser that `--client-stack` can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum RealBrowser {
    Chromium,
    Firefox,
}

impl RealBrowser {
    /// Its name in flags and results.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The offer that imitates its ClientHello.
    pub fn offer(self) -> Offer {
        if self == Self::Chromium { Offer::Chrome } else { Offer::Firefox }
    }

    /// The names under which its program is installed.
    pub fn programs(self) -> &'static [&'static str] {
        match self {
            Self::Chromium => &["chromium", "chromium-browser", "google-chrome"],
            Self::Firefox => &["firefox", "firefox-esr"],
        }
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

/// What the first ClientHello holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Offer {
    /// One key share, for the cell's key exchange.
    Single,
    /// Key shares for X25519MLKEM768 and X25519, whatever the server picks.
    Browser,
    /// The whole ClientHello of Chrome.
    Chrome,
    /// The whole ClientHello of Firefox.
    Firefox,
    /// The whole ClientHello of curl.
    Curl,
}

impl Offer {
    /// Its name in flags and results.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The real client that it imitates, if any.
    pub fn profile(self) -> Option<&'static ClientProfile> {
        match self {
            Self::Single | Self::Browser => None,
            Self::Chrome => Some(&CHROME),
            Self::Firefox => Some(&FIREFOX),
            Self::Curl => Some(&CURL),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn like(file: &str, sha256: &str) -> Cell {
        let origin = ChainOrigin::Like { files: vec![file.into()], sha256: sha256.into(), has_staple: false };
        Cell { chain: ChainSpec { origin, ..ChainSpec::default() }, ..Cell::default() }
    }

    #[test]
    fn a_new_token_in_a_header_keeps_the_identity_of_a_cell() {
        let identity = |name: &str, value_bytes| {
            let headers = vec![crate::RequestHeader { name: name.into(), value_bytes, value: None }];
            Cell { request: RequestSpec { headers, ..RequestSpec::default() }, ..Cell::default() }.identity()
        };
        assert_eq!(identity("Cookie", 5), identity("Cookie", 9));
        assert_ne!(identity("Cookie", 5), identity("Accept", 5));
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
