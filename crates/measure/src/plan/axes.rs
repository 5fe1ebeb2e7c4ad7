//! Multiplies the axes of a table out into cells.

use std::collections::HashSet;
use std::fmt::Display;
use std::rc::Rc;

use pqshake_catalogue::{Cipher, Sig, choose};
use pqshake_results::{Cell, ChainOrigin, ChainSpec, Handshake, Http, Network, Offer, Sides};

use super::chain_shape::ChainShape;
use super::pairs::Pair;
use super::protocols::{Protocol, protocols};
use super::servers::Remote;
use super::{Planner, Resolved};
use crate::settings::{InputError, Layer, units};

/// Every axis of a cell but its pair of algorithms.
#[derive(Clone, Debug)]
pub(super) struct Conditions {
    pub shape: ChainShape,
    pub rest: Rest,
}

#[derive(Clone, Debug)]
pub(super) struct Rest {
    stacks: Sides<&'static str>,
    implementation: Option<String>,
    protocol: Protocol,
    handshake: Handshake,
    mutual: bool,
    /// From the leaf up. The last one serves all further tiers, and with none the chain is the server's.
    client_sigs: Vec<Rc<Sig>>,
    offer: Offer,
    cipher: Cipher,
    network: Network,
    requests: u32,
    response_bytes: u64,
    upload_bytes: u64,
    remote: Remote,
}

/// One set of conditions, and the pairs to measure under it.
pub(super) type Variant = (Conditions, Vec<Pair>);

/// Replaces each item by one copy for each value of the key, if it is set.
pub(super) fn multiply<I: Clone, T: Clone, E: Display>(
    items: &mut Vec<I>,
    table: &Layer,
    key: &str,
    parse: impl Fn(&str) -> Result<T, E>,
    set: impl Fn(&mut I, T),
) -> Result<(), InputError> {
    let values = table.list(key, parse)?;
    if !values.is_empty() {
        let with = |item: &I, value: &T| {
            let mut item = item.clone();
            set(&mut item, value.clone());
            item
        };
        *items = items.iter().flat_map(|item| values.iter().map(move |value| with(item, value))).collect();
    }
    Ok(())
}

impl Planner<'_> {
    /// The tables take turns, so that cells under the same conditions stand together.
    pub(super) fn expand(&mut self, step: &Resolved) -> Result<Vec<Variant>, InputError> {
        let mut variants = Vec::new();
        for table in &step.tables {
            let remotes = self.remotes(table)?;
            let shapes = self.shapes(table)?;
            let pairs = self.pairs(table, &shapes[0])?;
            let all = self.rest(table, &remotes)?;
            let conditions = all
                .iter()
                .flat_map(|rest| shapes.iter().map(|shape| Conditions { shape: shape.clone(), rest: rest.clone() }));
            variants.extend(conditions.map(|conditions| (conditions, pairs.clone())).enumerate());
        }
        variants.sort_by_key(|(turn, _)| *turn);
        Ok(variants.into_iter().map(|(_, variant)| variant).collect())
    }

    fn rest(&self, table: &Layer, remotes: &[Remote]) -> Result<Vec<Rest>, InputError> {
        let protocols = protocols(table)?;
        let has_quic = protocols.iter().any(|protocol| protocol.http == Http::Three);
        let on = |network: &Network, remote: &Remote| Rest {
            stacks: remote.stacks(has_quic),
            implementation: None,
            protocol: protocols[0],
            handshake: Handshake::Full,
            mutual: table.has("client-sig"),
            client_sigs: Vec::new(),
            offer: Offer::Single,
            cipher: Cipher::default(),
            network: network.clone(),
            requests: remote.requests,
            response_bytes: 0,
            upload_bytes: 0,
            remote: remote.clone(),
        };
        let networks = self.networks.expand(table)?;
        let mut items: Vec<_> =
            networks.iter().flat_map(|network| remotes.iter().map(|remote| on(network, remote))).collect();
        let all = &mut items;
        let handshakes =
            [Handshake::Full, Handshake::Resumed, Handshake::Retry, Handshake::Early].map(|kind| (kind.name(), kind));
        let offers = [("single", Offer::Single), ("browser", Offer::Browser)];
        let stack = |text: &str| pqshake_tls::stack(text).map(|stack| stack.name());
        if let Some(value) = table.first("stack").filter(|_| table.has("client-stack") && table.has("server-stack")) {
            return Err(value.origin.error("both sides have a stack of their own; leave out one of the three"));
        }
        multiply(all, table, "stack", stack, |rest, name| rest.stacks = Sides::each(|_| name))?;
        multiply(all, table, "client-stack", stack, |rest, name| rest.stacks.client = name)?;
        multiply(all, table, "server-stack", stack, |rest, name| rest.stacks.server = name)?;
        multiply(
            all,
            table,
            "impl",
            |text| self.implementations.named(text),
            |rest, name| rest.implementation = Some(name),
        )?;
        *all =
            all.iter().flat_map(|rest| protocols.iter().map(|&protocol| Rest { protocol, ..rest.clone() })).collect();
        multiply(
            all,
            table,
            "handshake",
            |text| choose("kind of handshake", text, handshakes),
            |rest, value| rest.handshake = value,
        )?;
        multiply(all, table, "mutual", units::switch, |rest, value| rest.mutual = value)?;
        let each = |text: &str| self.tier_sigs(text);
        multiply(all, table, "client-sig", each, |rest, sigs| rest.client_sigs = sigs)?;
        // Without a client's chain, one cell stands for all of its algorithms.
        let mut seen = HashSet::new();
        all.retain_mut(|rest| {
            rest.client_sigs.retain(|_| rest.mutual);
            rest.mutual || !table.has("client-sig") || seen.insert(format!("{rest:?}"))
        });
        multiply(all, table, "offer", |text| choose("offer", text, offers), |rest, value| rest.offer = value)?;
        // A QUIC client must offer this suite, and a target may prefer it to any other. Cells on TCP follow suit.
        if table.has("target") && protocols.iter().any(|protocol| protocol.http == Http::Three) {
            all.iter_mut().for_each(|rest| rest.cipher = Cipher::Aes128Gcm);
        }
        multiply(all, table, "cipher", Cipher::named, |rest, value| rest.cipher = value)?;
        multiply(all, table, "requests", |text| units::whole(text, 0..=100_000), |rest, value| rest.requests = value)?;
        multiply(all, table, "response", units::size, |rest, value| rest.response_bytes = value)?;
        multiply(all, table, "upload", units::size, |rest, value| rest.upload_bytes = value)?;
        items.retain(|rest| rest.handshake != Handshake::Early || rest.requests > 0);
        if items.is_empty() {
            table.refuse(
                ["handshake"],
                "early sends a request as 0-RTT, and there is none; add --requests 1, or use resumed",
            )?;
        }
        Ok(items)
    }

    /// With algorithms of its own, it is a generated chain as deep as the server's.
    fn client_chain(&mut self, server: &ChainSpec, sigs: &[Rc<Sig>]) -> ChainSpec {
        let Some(last) = sigs.last() else { return server.clone() };
        sigs.iter().for_each(|sig| self.used.add_sig(sig));
        let depth = sigs.len().max(server.intermediates + 2);
        let tiers = (0..depth).map(|tier| sigs.get(tier).unwrap_or(last).about.name.clone()).collect();
        ChainSpec { origin: ChainOrigin::Generated, tiers, intermediates: depth - 2, scts: 0 }
    }

    pub(super) fn cell(&mut self, step: &Resolved, conditions: &Conditions, pair: &Pair) -> Cell {
        let rest = conditions.rest.clone();
        let chain = conditions.shape.spec(pair, &mut self.used);
        self.used.add_kex(&pair.kex);
        let generated = rest.mutual.then(|| self.client_chain(&chain, &rest.client_sigs));
        let client_chain = rest.remote.client_chain.or(generated);
        let tiers = chain.tiers.iter().filter_map(|name| self.used.algorithm_named(name));
        Cell {
            standing: tiers.map(|sig| sig.about().standing).fold(pair.kex.about.standing, Ord::max),
            implementation: rest.implementation,
            step: step.name.clone(),
            kex: pair.kex.about.name.clone(),
            sig: chain.tiers.first().map(|_| pair.sig.about.name.clone()).unwrap_or_default(),
            stacks: Sides::each(|side| rest.stacks[side].into()),
            client_chain,
            chain,
            transport: rest.protocol.http.transport(),
            http: rest.protocol.http,
            validation: rest.protocol.validation,
            handshake: rest.handshake,
            offer: rest.offer,
            cipher: rest.cipher,
            network: rest.network,
            requests: rest.requests,
            response_bytes: rest.response_bytes,
            upload_bytes: rest.upload_bytes,
            server: rest.remote.server,
            insecure: rest.remote.insecure,
            resumed_percent: rest.remote.resumed_percent,
        }
    }
}
