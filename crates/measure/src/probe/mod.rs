//! Finds out what a server supports, with few connections and one at a time.
//!
//! Groups and signatures are found by elimination: the server picks from a list, which is then offered
//! without that pick, until it refuses.

mod backends;
mod hosts;
mod real_clients;
mod split_hello;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use pqshake_catalogue::{Catalogue, Cipher, ClientProfile, Compression, Kex, Scheme, Sig};
use pqshake_net::http::{Method, Requests};
use pqshake_net::{Client, Fault, Outcome, quic};
use pqshake_results::{
    Browser, Cause, Http, PathSpec, Phase, PresentedChain, Probe, ProbedClient, Side, Sides, Target, Transport,
    Validation,
};
use pqshake_tls::pki::{self, Chain};
use pqshake_tls::{ClientConfig, Extensions, Stack, Trust};

pub use backends::probe_backends;
pub use hosts::probe_hosts;

use crate::remote::{RemoteServer, basic_client, key_algorithms, resolve, ticket_cache};

/// Some servers read only so many entries of a list.
const MAX_IN_A_LIST: usize = 64;
/// An offer that the server answers with a reset is made this many times in all.
const MAX_ATTEMPTS: u32 = 4;

/// What to probe, and with which client.
pub struct ProbeSettings<'a> {
    /// The server.
    pub target: &'a Target,
    /// Whether to connect over TCP or QUIC.
    pub transport: Transport,
    /// The client's TLS stack. Only the algorithms that it has can be found.
    pub stack: &'a dyn Stack,
    /// The roots to check the server's chain against, as DER.
    pub roots: &'a [Vec<u8>],
    /// The client's chain, for a server that asks for one.
    pub identity: Option<&'a Chain>,
    /// The algorithms to offer.
    pub algorithms: &'a Catalogue,
    /// The limit on each connection.
    pub timeout: Duration,
}

struct Prober<'a> {
    settings: &'a ProbeSettings<'a>,
    address: SocketAddr,
    groups: Vec<&'a Kex>,
    /// The signature algorithms that the stack can verify.
    sigs: Vec<&'a Sig>,
    /// Every scheme that is known, a browser's first.
    schemes: Vec<Scheme>,
    /// The client's chain, until the server proves to have no scheme for its key.
    identity: Option<&'a Chain>,
    /// How often in all an offer is made if the server resets the connection.
    attempts: u32,
    connections: u32,
    has_sent_retry: bool,
    /// Whether a list of what the server accepts ended in a fault that was no refusal.
    has_a_partial_list: bool,
    warnings: Vec<String>,
}

/// A handshake that the client completed. The connection may still have failed after it.
struct Completed<'a> {
    kex: &'a Kex,
    cipher: Option<Cipher>,
    /// `None` if it resumed.
    scheme: Option<Scheme>,
    retried: bool,
    early: bool,
    /// `None` after STARTTLS.
    http: Option<Http>,
    bytes: Sides<u64>,
    chain: ServerChain,
    compression: Compression,
}

/// What a server sent of its chain, as DER.
#[derive(Clone, Default)]
pub struct ServerChain {
    /// The certificates, the leaf first.
    pub certificates: Vec<Vec<u8>>,
    /// The OCSP response that it stapled.
    pub staple: Option<Vec<u8>>,
}

impl ServerChain {
    /// The certificates and the staple as PEM, which `--like` reads.
    pub fn pem(&self) -> String {
        pki::certificates_pem(&self.certificates) + &self.staple.as_deref().map(pki::staple_pem).unwrap_or_default()
    }
}

/// Returns what the first address of the server that answers supports, and the chain that a browser gets there. The
/// error says why it completed no handshake at all.
pub fn probe(settings: &ProbeSettings) -> Result<(Probe, ServerChain), String> {
    let (found, _) = probe_address(settings, resolve(settings.target, settings.transport)?, 0);
    found.map_err(|fault| fault.detail)
}

/// Probes one address, where it repeats one ClientHello so often. Also returns how many connections it made.
fn probe_address(
    settings: &ProbeSettings,
    address: SocketAddr,
    repeats: u32,
) -> (Result<(Probe, ServerChain), Fault>, u32) {
    let algorithms = settings.algorithms;
    let has_signature =
        |sig: &&Sig| settings.stack.can_skip_handshake_signature() || settings.stack.supports_signature(sig);
    let mut prober = Prober {
        settings,
        address,
        groups: distinct(&algorithms.key_exchanges),
        schemes: Scheme::chrome_extended_with(
            algorithms.signatures.iter().filter(has_signature),
            settings.transport == Transport::Quic,
        ),
        sigs: algorithms.signatures.iter().filter(|sig| settings.stack.supports_signature(sig)).collect(),
        identity: settings.identity,
        attempts: MAX_ATTEMPTS,
        connections: 0,
        has_sent_retry: false,
        has_a_partial_list: false,
        warnings: Vec::new(),
    };
    prober.groups.retain(|kex| settings.stack.supports_group(kex));
    (prober.probe(repeats), prober.connections)
}

/// Whether the server has refused what the ClientHello offers. A refusal of STARTTLS comes before it has seen that.
fn is_refusal(fault: &Fault) -> bool {
    fault.cause == Cause::Protocol && fault.phase != Phase::Starttls
}

/// The groups, without those whose code point an earlier one has.
fn distinct(all: &[Kex]) -> Vec<&Kex> {
    let mut seen = std::collections::HashSet::new();
    all.iter().filter(|kex| seen.insert(kex.about.code_point)).collect()
}

impl<'a> Prober<'a> {
    fn probe(&mut self, repeats: u32) -> Result<(Probe, ServerChain), Fault> {
        let (mut groups, refusal) = match self.accepted_groups() {
            Ok(groups) => (groups, None),
            // Behind a load balancer, another backend may complete what this one did not.
            Err(fault) if fault.phase != Phase::Connect => {
                self.warn_unless_refused("groups", &fault);
                (Vec::new(), Some(fault))
            }
            Err(fault) => return Err(fault),
        };
        // Behind a load balancer, one backend's refusal ends a list that another would have continued.
        let repeated = self.repeat_one_hello(repeats, &groups);
        for handshake in repeated.completed() {
            if !groups.contains(&handshake.kex) {
                groups.push(handshake.kex);
            }
        }
        let smallest = groups.iter().min_by_key(|kex| kex.client_share_bytes);
        let smallest = *smallest.ok_or_else(|| refusal.expect("a server that accepts no group has refused one"))?;
        let signatures = self.accepted_signatures(smallest);
        let clients = ClientProfile::ALL.map(|profile| (profile, self.connect_as(self.hello(profile))));
        let two_segment_hello = self.takes_a_large_hello(smallest);
        let (resumed, untrusted) = (self.resumes(smallest), self.untrusted(smallest));
        let trusted =
            untrusted.as_ref().map_or(Some(true), |fault| (fault.cause == Cause::Certificate).then_some(false));
        let untrusted = untrusted.map(|fault| fault.detail.replace(", or add --insecure", ""));
        let chrome = clients[0].1.as_ref();
        if let Err(fault) = chrome {
            self.warn(format!("a browser's offer fails: {}", fault.detail));
        }
        let handshake = chrome.ok().or(signatures.first()).or(repeated.completed().next());
        let chain = handshake.map(|handshake| handshake.chain.clone()).unwrap_or_default();
        let mut chains: Vec<_> = signatures.iter().map(|handshake| self.presented_chain(handshake)).collect();
        for other in repeated.completed().map(|handshake| self.presented_chain(handshake)) {
            if chains.iter().all(|known| known.sig != other.sig) {
                chains.push(other);
            }
        }
        let of_client = |(profile, got): &(&'static ClientProfile, Result<Completed, Fault>)| ProbedClient {
            offer: profile.name,
            client: self.hello(profile).client,
            failure: got.as_ref().err().map(|fault| fault.detail.clone()),
            got: got.as_ref().ok().map(|handshake| self.choices(handshake)),
        };
        let &ProbeSettings { target, transport, stack, .. } = self.settings;
        let probe = Probe {
            server: target.authority(&target.host),
            address: self.address.to_string(),
            transport,
            groups: groups.iter().map(|kex| kex.about.name.clone()).collect(),
            signatures: chains.iter().map(|chain| chain.sig.clone()).collect(),
            chains,
            browser: chrome.ok().map(|handshake| self.choices(handshake)),
            clients: clients.iter().map(of_client).collect(),
            two_segment_hello,
            ocsp_bytes: chain.staple.as_ref().map(|staple| staple.len() as u64),
            resumes: resumed.is_some(),
            early_data: resumed.is_some_and(|handshake| handshake.early),
            sends_retry: (transport == Transport::Quic).then_some(self.has_sent_retry),
            trusted: untrusted.is_none(),
            connections: self.connections,
            warnings: self.warnings.iter().cloned().chain(untrusted).collect(),
            stack: stack.name(),
            starttls: target.preamble.starttls,
            proxy_protocol: target.preamble.proxy_protocol,
            backends_differ: false,
            differences: Vec::new(),
            backends: Vec::new(),
        };
        Ok((Probe { backends: self.backends(&repeated, &probe, trusted), ..probe }, chain))
    }

    fn presented_chain(&self, handshake: &Completed) -> PresentedChain {
        let signatures = key_algorithms(&handshake.chain.certificates, self.settings.algorithms);
        PresentedChain {
            sig: signatures[0].clone(),
            scheme: handshake.scheme.as_ref().map(|scheme| scheme.name.clone()),
            signatures,
            bytes: handshake.chain.certificates.iter().map(|der| der.len() as u64).sum(),
        }
    }

    /// What the server picked in a handshake.
    fn choices(&self, handshake: &Completed) -> Browser {
        Browser {
            kex: handshake.kex.about.name.clone(),
            quantum_safe: handshake.kex.about.is_quantum_safe(),
            cipher: handshake.cipher,
            retried: handshake.retried,
            http: handshake.http,
            bytes: handshake.bytes,
            chain: self.presented_chain(handshake),
            compress: handshake.compression,
            ocsp: handshake.chain.staple.is_some(),
        }
    }

    /// With no key share the server must name its pick, and the first ClientHello is small. A stack that
    /// cannot do that sends as few as it can.
    fn accepted_groups(&mut self) -> Result<Vec<&'a Kex>, Fault> {
        let (mut accepted, mut first_refusal) = (Vec::new(), None);
        for mut list in self.groups.chunks(MAX_IN_A_LIST).map(Vec::from).collect::<Vec<_>>() {
            while !list.is_empty() {
                let (groups, key_shares) = self.settings.stack.fewest_key_shares(list.clone());
                match self.connect(&self.offer(groups, key_shares)) {
                    Ok(handshake) => {
                        list.retain(|&kex| kex != handshake.kex);
                        accepted.push(handshake.kex);
                    }
                    Err(fault) if accepted.is_empty() && !is_refusal(&fault) => return Err(fault),
                    Err(fault) => {
                        self.warn_unless_refused("groups", &fault);
                        first_refusal.get_or_insert(fault);
                        break;
                    }
                }
            }
        }
        first_refusal.filter(|_| accepted.is_empty()).map_or(Ok(accepted), Err)
    }

    /// One handshake for each kind of key that the server has.
    fn accepted_signatures(&mut self, kex: &'a Kex) -> Vec<Completed<'a>> {
        let (mut accepted, mut list) = (Vec::new(), self.schemes.clone());
        loop {
            match self.connect(&ClientConfig { schemes: list.clone(), ..self.offer(vec![kex], 1) }) {
                Ok(handshake) => {
                    let Some(picked) = handshake.scheme.as_ref().filter(|picked| list.contains(picked)) else {
                        return accepted;
                    };
                    list.retain(|scheme| !scheme.shares_keys_with(picked));
                    accepted.push(handshake);
                }
                Err(fault) => {
                    self.warn_unless_refused("signatures", &fault);
                    return accepted;
                }
            }
        }
    }

    /// A list has truly ended only if the server said so.
    fn warn_unless_refused(&mut self, what: &str, fault: &Fault) {
        if !is_refusal(fault) {
            self.has_a_partial_list = true;
            self.warn(format!("it may accept more {what}, since one offer got no clear answer: {}", fault.detail));
        }
    }

    /// A resumed handshake that offered 0-RTT. Some servers hold their tickets back until they have something to answer.
    fn resumes(&mut self, kex: &'a Kex) -> Option<Completed<'a>> {
        let mut server = self.server(&ClientConfig { early_data: true, ..self.offer(vec![kex], 1) }).ok()?;
        Arc::make_mut(&mut server.client).tickets = ticket_cache(100.0);
        let _ = self.handshake(&server);
        if server.client.lacks_credentials_for(1) && self.speaks_http() {
            let target = self.settings.target;
            let head = Requests { method: Method::HEAD, ..Requests::get(target.host_header(), &target.path, 1) };
            Arc::make_mut(&mut server.client).requests = Some(Arc::new(head));
            let _ = self.handshake(&server);
            Arc::make_mut(&mut server.client).requests = None;
        }
        for _ in 0..MAX_ATTEMPTS {
            if server.client.lacks_credentials_for(1) {
                break;
            }
            let earlier = self.connections;
            let handshake = self.handshake(&server).ok()?;
            // A connection that was reset took its ticket with it, so the one after it could not resume.
            if handshake.scheme.is_none() || self.connections == earlier + 1 {
                return Some(handshake).filter(|handshake| handshake.scheme.is_none());
            }
        }
        None
    }

    /// Why its chain does not verify. Of several chains it is the one that a browser gets.
    fn untrusted(&mut self, kex: &'a Kex) -> Option<Fault> {
        let mut config = ClientConfig { trust: Trust::Roots(self.settings.roots), ..self.offer(vec![kex], 1) };
        config.schemes = Scheme::chrome_extended_with(config.sigs.clone(), self.settings.transport == Transport::Quic);
        self.connect(&config).err()
    }

    fn speaks_http(&self) -> bool {
        self.settings.target.preamble.starttls.is_none()
    }

    fn offer(&self, groups: Vec<&'a Kex>, key_shares: usize) -> ClientConfig<'a> {
        ClientConfig {
            groups,
            key_shares,
            ciphers: &Cipher::ALL,
            schemes: self.schemes.clone(),
            sigs: self.sigs.clone(),
            identity: self.identity,
            name: &self.settings.target.name,
            trust: Trust::Insecure,
            savings: None,
            implementation: None,
            alpn: self.settings.transport.default_http().alpn_list(),
            early_data: false,
            extensions: Extensions {
                requests_staple: self.settings.stack.has_optional_extensions(),
                ..Extensions::default()
            },
        }
    }

    fn server(&self, config: &ClientConfig) -> Result<RemoteServer, Fault> {
        let failed = |error| Fault::of(Phase::Connect, error);
        let (tls, transport) =
            (Arc::from(self.settings.stack.client(config).map_err(failed)?), self.settings.transport);
        let mut client = Client { http: transport.default_http(), early_data: config.early_data, ..basic_client(&tls) };
        if transport == Transport::Quic {
            let spec = PathSpec::default().quic();
            client.quic = Some(quic::Settings::new(&*tls, Side::Client, &spec, Validation::None).map_err(failed)?);
        }
        let (address, preamble, timeout) = (self.address, self.settings.target.preamble, self.settings.timeout);
        Ok(RemoteServer {
            address,
            preamble,
            client: Arc::new(client),
            tls,
            timeout,
            notes: Default::default(),
            relay: None,
        })
    }

    fn connect(&mut self, config: &ClientConfig) -> Result<Completed<'a>, Fault> {
        let server = self.server(config)?;
        match self.handshake(&server) {
            Err(fault) if server.tls.client_key_was_unusable() => {
                self.warn(fault.detail);
                self.identity = None;
                self.connect(&ClientConfig { identity: None, ..config.clone() })
            }
            other => other,
        }
    }

    /// A reset may be no answer to the offer, so the offer is made again.
    fn handshake(&mut self, server: &RemoteServer) -> Result<Completed<'a>, Fault> {
        for _ in 1..self.attempts {
            match self.handshake_once(server) {
                Err(fault) if fault.cause == Cause::Network && fault.phase != Phase::Connect => {}
                other => return other,
            }
        }
        self.handshake_once(server)
    }

    fn handshake_once(&mut self, server: &RemoteServer) -> Result<Completed<'a>, Fault> {
        self.connections += 1;
        let outcome = server.connect_once().outcomes.client;
        let handshake = self.completed(&outcome, server);
        if server.tls.client_certificate_requested() && self.settings.identity.is_none() {
            self.warn("the server asks for a client certificate; --cert and --key give it one".into());
        }
        let unasked = || {
            Fault::new(Phase::Handshake, Cause::Mismatch, "the server used an algorithm that was not offered".into())
        };
        match (handshake, outcome.fault) {
            (Some(handshake), later) => {
                if let Some(fault) = later.filter(|fault| fault.phase == Phase::Handshake) {
                    self.warn(fault.detail);
                }
                Ok(handshake)
            }
            // QUIC has no step that only connects, so an address that never answers could not be reached.
            (None, Some(fault)) if self.settings.transport == Transport::Quic && outcome.meter.received == 0 => {
                Err(Fault { phase: Phase::Connect, ..fault })
            }
            (None, fault) => Err(fault.unwrap_or_else(unasked)),
        }
    }

    /// The handshake of a connection, if it completed with algorithms that were offered.
    fn completed(&mut self, outcome: &Outcome, server: &RemoteServer) -> Option<Completed<'a>> {
        let got = outcome.negotiation.as_deref()?;
        self.has_sent_retry |= got.validation == Validation::Retry;
        let scheme = self.schemes.iter().find(|scheme| Some(&scheme.name) == got.peer_signature.as_ref()).cloned();
        if !got.resumed && scheme.is_none() {
            return None;
        }
        let http = Http::ALL.into_iter().find(|http| Some(http.alpn()) == got.alpn.as_deref()).unwrap_or_default();
        Some(Completed {
            kex: self.settings.algorithms.kex(got.group.as_ref()?).ok()?,
            cipher: got.cipher.as_ref().and_then(|name| Cipher::named(name).ok()),
            scheme,
            retried: got.retried,
            early: got.early,
            http: self.speaks_http().then_some(http),
            bytes: Sides { client: outcome.handshake_sent, server: outcome.handshake_received },
            chain: ServerChain {
                certificates: server.tls.server_chain().unwrap_or_default(),
                staple: server.tls.server_staple().map(Vec::from),
            },
            compression: server.tls.server_compression(),
        })
    }

    fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}
