//! Finds out what a server supports, with few connections and one at a time.
//!
//! Groups and signatures are found by elimination: the server picks from a list, which is then offered
//! without that pick, until it refuses.

use std::net::SocketAddr;
use std::time::Duration;

use http::Method;
use pqshake_catalogue::{Catalogue, Cipher, Kex, Scheme};
use pqshake_results::{
    Browser, Cause, Http, PathSpec, Phase, PresentedChain, Probe, QuicSpec, Side, Sides, Target, Transport, Validation,
};
use pqshake_tls::pki::Chain;
use pqshake_tls::{Trust, Visitor, VisitorConfig};

use crate::channel::quic;
use crate::connection::{BROWSER_GROUPS, BROWSER_SHARES, Fault};
use crate::visit::{Destination, Tickets, presented_tiers, requests, resolve};

/// Some servers read only so many entries of a list.
const MAX_IN_A_LIST: usize = 64;
/// An offer that the server answers with a reset is made this many times in all.
const MAX_ATTEMPTS: u32 = 4;

pub struct Question<'a> {
    pub target: &'a Target,
    pub transport: Transport,
    pub roots: &'a [Vec<u8>],
    pub identity: Option<&'a Chain>,
    pub algorithms: &'a Catalogue,
    pub timeout: Duration,
}

struct Prober<'a> {
    question: &'a Question<'a>,
    address: SocketAddr,
    groups: Vec<&'a Kex>,
    /// Every scheme that is known, a browser's first.
    schemes: Vec<Scheme>,
    /// The client's chain, until the server proves to have no scheme for its key.
    identity: Option<&'a Chain>,
    connections: u32,
    has_sent_retry: bool,
    warnings: Vec<String>,
}

/// A handshake that the client completed. The connection may still have failed after it.
struct Seen<'a> {
    kex: &'a Kex,
    cipher: Option<Cipher>,
    /// `None` if it resumed.
    scheme: Option<Scheme>,
    retried: bool,
    early: bool,
    http: Http,
    bytes: Sides<u64>,
    chain: Vec<Vec<u8>>,
}

/// The error says why the server completed no handshake at all. The chain is the one that a browser gets, as DER.
pub fn probe(question: &Question) -> Result<(Probe, Vec<Vec<u8>>), String> {
    let algorithms = question.algorithms;
    let mut prober = Prober {
        question,
        address: resolve(question.target, question.transport)?,
        groups: distinct(&algorithms.key_exchanges),
        schemes: Scheme::chrome_and_then(&algorithms.signatures, question.transport == Transport::Quic),
        identity: question.identity,
        connections: 0,
        has_sent_retry: false,
        warnings: Vec::new(),
    };
    prober.groups.retain(|kex| Visitor::exchanges(kex));
    let groups = prober.accepted_groups()?;
    let smallest = *groups.iter().min_by_key(|kex| kex.client_share_bytes).expect("there is one");
    let signatures = prober.accepted_signatures(smallest);
    let browser = prober.browse();
    let (resumed, untrusted) = (prober.resumes(smallest), prober.untrusted(smallest));
    let chain = browser.as_ref().or(signatures.first()).map(|seen| seen.chain.clone()).unwrap_or_default();
    let describe = |seen: &Seen| {
        let tiers = presented_tiers(&seen.chain, algorithms);
        PresentedChain {
            sig: tiers[0].clone(),
            scheme: seen.scheme.as_ref().map(|scheme| scheme.name.clone()),
            tiers,
            bytes: seen.chain.iter().map(|der| der.len() as u64).sum(),
        }
    };
    let probe = Probe {
        server: question.target.authority(&question.target.host),
        address: prober.address.to_string(),
        transport: question.transport,
        groups: groups.iter().map(|kex| kex.about.name.clone()).collect(),
        signatures: signatures.iter().map(|seen| describe(seen).sig).collect(),
        chains: signatures.iter().map(describe).collect(),
        browser: browser.map(|seen| Browser {
            kex: seen.kex.about.name.clone(),
            quantum_safe: seen.kex.about.is_quantum_safe(),
            cipher: seen.cipher,
            retried: seen.retried,
            http: seen.http,
            bytes: seen.bytes,
            chain: describe(&seen),
        }),
        resumes: resumed.is_some(),
        early_data: resumed.is_some_and(|seen| seen.early),
        sends_retry: (question.transport == Transport::Quic).then_some(prober.has_sent_retry),
        trusted: untrusted.is_none(),
        connections: prober.connections,
        warnings: prober.warnings.into_iter().chain(untrusted).collect(),
    };
    Ok((probe, chain))
}

/// The first of those that share a code point.
fn distinct(all: &[Kex]) -> Vec<&Kex> {
    let mut seen = std::collections::HashSet::new();
    all.iter().filter(|kex| seen.insert(kex.about.code_point)).collect()
}

impl<'a> Prober<'a> {
    /// With no key share the server must name its pick, and the first ClientHello is small.
    fn accepted_groups(&mut self) -> Result<Vec<&'a Kex>, String> {
        let (mut accepted, mut first_refusal) = (Vec::new(), None);
        for mut list in self.groups.chunks(MAX_IN_A_LIST).map(Vec::from).collect::<Vec<_>>() {
            while !list.is_empty() {
                match self.connect(&self.offer(list.clone(), 0)) {
                    Ok(seen) => {
                        list.retain(|&kex| kex != seen.kex);
                        accepted.push(seen.kex);
                    }
                    Err(fault) if accepted.is_empty() && fault.cause != Cause::Protocol => return Err(fault.detail),
                    Err(fault) => {
                        self.doubt("groups", &fault);
                        first_refusal.get_or_insert(fault.detail);
                        break;
                    }
                }
            }
        }
        first_refusal.filter(|_| accepted.is_empty()).map_or(Ok(accepted), Err)
    }

    /// One handshake for each kind of key that the server has.
    fn accepted_signatures(&mut self, kex: &'a Kex) -> Vec<Seen<'a>> {
        let (mut accepted, mut list) = (Vec::new(), self.schemes.clone());
        loop {
            match self.connect(&VisitorConfig { schemes: list.clone(), ..self.offer(vec![kex], 1) }) {
                Ok(seen) => {
                    let Some(picked) = seen.scheme.as_ref().filter(|picked| list.contains(picked)) else {
                        return accepted;
                    };
                    list.retain(|scheme| !scheme.shares_keys_with(picked));
                    accepted.push(seen);
                }
                Err(fault) => {
                    self.doubt("signatures", &fault);
                    return accepted;
                }
            }
        }
    }

    /// A list has truly ended only if the server said so.
    fn doubt(&mut self, what: &str, fault: &Fault) {
        if fault.cause != Cause::Protocol {
            self.warn(format!("it may accept more {what}, since one offer got no clear answer: {}", fault.detail));
        }
    }

    fn browse(&mut self) -> Option<Seen<'a>> {
        let groups = BROWSER_GROUPS.iter().filter_map(|name| self.question.algorithms.kex(name).ok()).collect();
        let mut config = self.offer(groups, BROWSER_SHARES);
        if self.question.transport == Transport::Tcp {
            config.alpn = vec![Http::Two.alpn(), Http::One.alpn()];
        }
        config.schemes = Scheme::of_chrome(self.question.transport == Transport::Quic);
        self.connect(&config).inspect_err(|fault| self.warn(format!("a browser's offer fails: {}", fault.detail))).ok()
    }

    /// A resumed handshake that offered 0-RTT. Some servers hold their tickets back until they have something to answer.
    fn resumes(&mut self, kex: &'a Kex) -> Option<Seen<'a>> {
        let mut destination = self.destination(&VisitorConfig { early_data: true, ..self.offer(vec![kex], 1) }).ok()?;
        destination.tickets = Tickets::new(100.0);
        let _ = self.visit(&destination);
        if destination.tickets.are_lacking() {
            destination.requests =
                requests(Method::HEAD, self.question.target.host_header(), &self.question.target.path, 1);
            let _ = self.visit(&destination);
            destination.requests = None;
        }
        for _ in 0..MAX_ATTEMPTS {
            if destination.tickets.are_lacking() {
                break;
            }
            let earlier = self.connections;
            let seen = self.visit(&destination).ok()?;
            // A connection that was reset took its ticket with it, so the one after it could not resume.
            if seen.scheme.is_none() || self.connections == earlier + 1 {
                return Some(seen).filter(|seen| seen.scheme.is_none());
            }
        }
        None
    }

    /// Why its chain does not verify. Of several chains it is the one that a browser gets.
    fn untrusted(&mut self, kex: &'a Kex) -> Option<String> {
        let mut config = VisitorConfig { trust: Trust::Roots(self.question.roots), ..self.offer(vec![kex], 1) };
        config.sigs = self.question.algorithms.signatures.iter().filter(|sig| Visitor::verifies(sig)).collect();
        config.schemes = Scheme::chrome_and_then(config.sigs.clone(), self.question.transport == Transport::Quic);
        Some(self.connect(&config).err()?.detail.replace(", or add --insecure", ""))
    }

    fn offer(&self, groups: Vec<&'a Kex>, key_shares: usize) -> VisitorConfig<'a> {
        VisitorConfig {
            groups,
            key_shares,
            ciphers: &Cipher::ALL,
            schemes: self.schemes.clone(),
            sigs: Vec::new(),
            identity: self.identity,
            name: &self.question.target.name,
            trust: Trust::Blind,
            validates_once: false,
            alpn: self.question.transport.usual_http().alone(),
            early_data: false,
        }
    }

    fn destination(&self, config: &VisitorConfig) -> Result<Destination, Fault> {
        let failed = |error| Fault::of_tls(Phase::Connect, &error);
        let (visitor, transport) = (Visitor::new(config).map_err(failed)?, self.question.transport);
        let quic =
            || quic::Settings::new(&visitor, Side::Client, &QuicSpec::on(&PathSpec::default()), Validation::None);
        Ok(Destination {
            address: self.address,
            quic: (transport == Transport::Quic).then(quic).transpose().map_err(failed)?,
            visitor,
            wanted: None,
            requests: None,
            http: transport.usual_http(),
            is_early: config.early_data,
            tickets: Tickets::new(0.0),
            timeout: self.question.timeout,
        })
    }

    fn connect(&mut self, config: &VisitorConfig) -> Result<Seen<'a>, Fault> {
        let destination = self.destination(config)?;
        match self.visit(&destination) {
            Err(fault) if destination.visitor.client_key_was_unusable() => {
                self.warn(fault.detail);
                self.identity = None;
                self.connect(&VisitorConfig { identity: None, ..config.clone() })
            }
            other => other,
        }
    }

    /// A reset may be no answer to the offer, so the offer is made again.
    fn visit(&mut self, destination: &Destination) -> Result<Seen<'a>, Fault> {
        for _ in 1..MAX_ATTEMPTS {
            match self.visit_once(destination) {
                Err(fault) if fault.cause == Cause::Network && fault.phase != Phase::Connect => {}
                other => return other,
            }
        }
        self.visit_once(destination)
    }

    fn visit_once(&mut self, destination: &Destination) -> Result<Seen<'a>, Fault> {
        self.connections += 1;
        let (algorithms, mut seen) = (self.question.algorithms, None);
        let attempt = destination.visit(|visit| {
            let Some(shown) =
                visit.outcome.handshake_at.and(visit.channel.as_ref()).map(|end| end.seen(&visit.outcome))
            else {
                return;
            };
            let got = shown.negotiated;
            self.has_sent_retry |= shown.validation == Validation::Retry;
            let known = |name| self.schemes.iter().find(|scheme| scheme.name == name).cloned();
            let scheme = got.peer_signature.and_then(known);
            seen =
                got.group.and_then(|name| algorithms.kex(name).ok()).filter(|_| got.resumed || scheme.is_some()).map(
                    |kex| Seen {
                        kex,
                        cipher: got.cipher.and_then(|name| Cipher::named(name).ok()),
                        scheme,
                        retried: shown.retried,
                        early: got.early,
                        http: Http::ALL.into_iter().find(|http| Some(http.alpn()) == got.alpn).unwrap_or_default(),
                        bytes: Sides { client: visit.outcome.handshake_sent, server: visit.outcome.handshake_received },
                        chain: destination.visitor.presented().unwrap_or_default(),
                    },
                );
        });
        if destination.visitor.client_certificate_requested() && self.question.identity.is_none() {
            self.warn("the server asks for a client certificate; --cert and --key give it one".into());
        }
        let unasked = || {
            Fault::new(Phase::Handshake, Cause::Mismatch, "the server used an algorithm that was not offered".into())
        };
        match (seen, attempt.outcomes.client.fault) {
            (Some(seen), later) => {
                later.filter(|fault| fault.phase == Phase::Handshake).inspect(|fault| self.warn(fault.detail.clone()));
                Ok(seen)
            }
            (None, fault) => Err(fault.unwrap_or_else(unasked)),
        }
    }

    fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}
