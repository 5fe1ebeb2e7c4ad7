//! Finds out what a server supports, with few connections and one at a time.
//!
//! Groups and signatures are found by elimination: the server picks from a list, which is then offered
//! without that pick, until it refuses.

use std::net::SocketAddr;
use std::time::Duration;

use pqshake_catalogue::{About, Catalogue, Cipher, Kex, Sig};
use pqshake_results::{Browser, Cause, Phase, PresentedChain, Probe, Sides, Target};
use pqshake_tls::pki::Chain;
use pqshake_tls::{Trust, Visitor, VisitorConfig, dissect};

use crate::connection::{BROWSER_GROUPS, BROWSER_SHARES, Fault};
use crate::visit::{Destination, Tickets, presented_tiers, request, resolve};

/// Some servers read only so many entries of a list.
const MOST_IN_A_LIST: usize = 64;

pub struct Question<'a> {
    pub target: &'a Target,
    pub roots: &'a [Vec<u8>],
    pub identity: Option<&'a Chain>,
    pub algorithms: &'a Catalogue,
    pub timeout: Duration,
}

struct Prober<'a> {
    question: &'a Question<'a>,
    address: SocketAddr,
    groups: Vec<&'a Kex>,
    sigs: Vec<&'a Sig>,
    connections: u32,
    warnings: Vec<String>,
}

/// A handshake that the client completed. The connection may still have failed after it.
struct Seen<'a> {
    kex: &'a Kex,
    cipher: Option<Cipher>,
    /// `None` if it resumed.
    scheme: Option<u16>,
    retried: bool,
    bytes: Sides<u64>,
    chain: Vec<Vec<u8>>,
}

/// The error says why the server completed no handshake at all. The chain is the one that a browser gets, as DER.
pub fn probe(question: &Question) -> Result<(Probe, Vec<Vec<u8>>), String> {
    let algorithms = question.algorithms;
    let mut prober = Prober {
        question,
        address: resolve(question.target)?,
        groups: distinct(&algorithms.key_exchanges, |kex| &kex.about),
        sigs: distinct(&algorithms.signatures, |sig| &sig.about),
        connections: 0,
        warnings: Vec::new(),
    };
    prober.groups.retain(|kex| Visitor::exchanges(kex));
    let groups = prober.accepted_groups()?;
    let smallest = *groups.iter().min_by_key(|kex| kex.client_share_bytes).expect("there is one");
    let signatures = prober.accepted_signatures(smallest);
    let browser = prober.browse();
    let (resumes, untrusted) = (prober.resumes(smallest), prober.untrusted(smallest));
    let chain = browser.as_ref().map(|seen| &seen.chain).or(signatures.first()).cloned().unwrap_or_default();
    let describe = |chain: &Vec<Vec<u8>>| {
        let tiers = presented_tiers(chain, algorithms);
        PresentedChain { sig: tiers[0].clone(), tiers, bytes: chain.iter().map(|der| der.len() as u64).sum() }
    };
    let probe = Probe {
        server: question.target.authority(&question.target.host),
        address: prober.address.to_string(),
        groups: groups.iter().map(|kex| kex.about.name.clone()).collect(),
        signatures: signatures.iter().map(|chain| describe(chain).sig).collect(),
        chains: signatures.iter().map(describe).collect(),
        browser: browser.map(|seen| Browser {
            kex: seen.kex.about.name.clone(),
            quantum_safe: seen.kex.about.is_quantum_safe(),
            cipher: seen.cipher,
            retried: seen.retried,
            bytes: seen.bytes,
            chain: describe(&seen.chain),
        }),
        resumes,
        trusted: untrusted.is_none(),
        connections: prober.connections,
        warnings: prober.warnings.into_iter().chain(untrusted).collect(),
    };
    Ok((probe, chain))
}

/// The first of those that share a code point.
fn distinct<T>(all: &[T], about: fn(&T) -> &About) -> Vec<&T> {
    let mut seen = std::collections::HashSet::new();
    all.iter().filter(|one| seen.insert(about(one).code_point)).collect()
}

impl<'a> Prober<'a> {
    /// With no key share the server must name its pick, and the first ClientHello is small.
    fn accepted_groups(&mut self) -> Result<Vec<&'a Kex>, String> {
        let (mut accepted, mut first_refusal) = (Vec::new(), None);
        for mut list in self.groups.chunks(MOST_IN_A_LIST).map(Vec::from).collect::<Vec<_>>() {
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

    /// The chain that comes with each.
    fn accepted_signatures(&mut self, kex: &'a Kex) -> Vec<Vec<Vec<u8>>> {
        let (mut chains, mut list) = (Vec::new(), self.sigs.clone());
        loop {
            match self.connect(&VisitorConfig { sigs: list.clone(), ..self.offer(vec![kex], 1) }) {
                Ok(Seen { scheme: Some(scheme), chain, .. }) => {
                    list.retain(|sig| sig.about.code_point != scheme);
                    chains.push(chain);
                }
                other => {
                    other.err().inspect(|fault| self.doubt("signatures", fault));
                    return chains;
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
        config.sigs.retain(|sig| !sig.about.is_quantum_safe());
        self.connect(&config).inspect_err(|fault| self.warn(format!("a browser's offer fails: {}", fault.detail))).ok()
    }

    /// Some servers hold their tickets back until they have something to answer.
    fn resumes(&mut self, kex: &'a Kex) -> bool {
        let Ok(mut destination) = self.destination(&self.offer(vec![kex], 1)) else { return false };
        destination.tickets = Tickets::new(100.0);
        let _ = self.visit(&destination);
        if destination.tickets.are_lacking() {
            destination.request =
                Some(request("HEAD", &self.question.target.host_header(), &self.question.target.path));
            let _ = self.visit(&destination);
        }
        !destination.tickets.are_lacking() && self.visit(&destination).is_ok_and(|seen| seen.scheme.is_none())
    }

    /// Why its chain does not verify.
    fn untrusted(&mut self, kex: &'a Kex) -> Option<String> {
        let mut config = VisitorConfig { trust: Trust::Roots(self.question.roots), ..self.offer(vec![kex], 1) };
        config.sigs.retain(|sig| Visitor::verifies(sig));
        Some(self.connect(&config).err()?.detail.replace(", or add --insecure", ""))
    }

    fn offer(&self, groups: Vec<&'a Kex>, key_shares: usize) -> VisitorConfig<'a> {
        VisitorConfig {
            groups,
            key_shares,
            ciphers: &Cipher::ALL,
            sigs: self.sigs.clone(),
            issuers: Vec::new(),
            identity: self.question.identity,
            name: &self.question.target.name,
            trust: Trust::Blind,
            validates_once: false,
        }
    }

    fn destination(&self, config: &VisitorConfig) -> Result<Destination, Fault> {
        let visitor = Visitor::new(config).map_err(|error| Fault::of_tls(Phase::Connect, &error))?;
        let (address, timeout) = (self.address, self.question.timeout);
        Ok(Destination { address, visitor, wanted: None, request: None, tickets: Tickets::new(0.0), timeout })
    }

    fn connect(&mut self, config: &VisitorConfig) -> Result<Seen<'a>, Fault> {
        self.visit(&self.destination(config)?)
    }

    fn visit(&mut self, destination: &Destination) -> Result<Seen<'a>, Fault> {
        self.connections += 1;
        let (algorithms, mut seen) = (self.question.algorithms, None);
        let attempt = destination.visit(|visit| {
            let Some(got) = visit.outcome.handshake_at.and(visit.endpoint.as_ref()).map(|end| end.negotiated()) else {
                return;
            };
            let known = |name| algorithms.sig(name).ok().map(|sig| sig.about.code_point);
            let scheme = got.peer_signature.and_then(known);
            seen =
                got.group.and_then(|name| algorithms.kex(name).ok()).filter(|_| got.resumed || scheme.is_some()).map(
                    |kex| Seen {
                        kex,
                        cipher: got.cipher.and_then(|name| Cipher::named(name).ok()),
                        scheme,
                        retried: dissect::is_retry(&visit.outcome.meter.first_received),
                        bytes: Sides { client: visit.outcome.handshake_sent, server: visit.outcome.handshake_received },
                        chain: destination.visitor.presented().unwrap_or_default(),
                    },
                );
        });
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
