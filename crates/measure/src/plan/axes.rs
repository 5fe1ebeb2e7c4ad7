//! Multiplies the axes of a table out into cells.

use std::fmt::Display;

use pqshake_catalogue::{Cipher, choose};
use pqshake_results::{Cell, Handshake, Network, Offer, Sides, Transport};

use super::chain_shape::ChainShape;
use super::pairs::Pair;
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
    stack: &'static str,
    implementation: Option<String>,
    transport: Transport,
    handshake: Handshake,
    mutual: bool,
    offer: Offer,
    cipher: Cipher,
    network: Network,
    requests: u32,
    response_bytes: u64,
    upload_bytes: u64,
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
            let shapes = self.shapes(table)?;
            let pairs = self.pairs(table, &shapes[0])?;
            let all = self.rest(table)?;
            let conditions = all
                .iter()
                .flat_map(|rest| shapes.iter().map(|shape| Conditions { shape: shape.clone(), rest: rest.clone() }));
            variants.extend(conditions.map(|conditions| (conditions, pairs.clone())).enumerate());
        }
        variants.sort_by_key(|(turn, _)| *turn);
        Ok(variants.into_iter().map(|(_, variant)| variant).collect())
    }

    fn rest(&self, table: &Layer) -> Result<Vec<Rest>, InputError> {
        let on = |network| Rest {
            stack: pqshake_tls::stacks()[0].name(),
            implementation: None,
            transport: Transport::Tcp,
            handshake: Handshake::Full,
            mutual: false,
            offer: Offer::Single,
            cipher: Cipher::default(),
            network,
            requests: 1,
            response_bytes: 0,
            upload_bytes: 0,
        };
        let mut items: Vec<_> = self.networks.expand(table)?.into_iter().map(on).collect();
        let all = &mut items;
        let handshakes = [Handshake::Full, Handshake::Resumed, Handshake::Retry].map(|kind| (kind.name(), kind));
        let offers = [("single", Offer::Single), ("browser", Offer::Browser)];
        multiply(all, table, "stack", pqshake_tls::stack, |rest, stack| rest.stack = stack.name())?;
        multiply(
            all,
            table,
            "impl",
            |text| self.implementations.named(text),
            |rest, name| rest.implementation = Some(name),
        )?;
        multiply(
            all,
            table,
            "transport",
            |text| choose("transport", text, [("tcp", Transport::Tcp)]),
            |rest, value| rest.transport = value,
        )?;
        multiply(
            all,
            table,
            "handshake",
            |text| choose("kind of handshake", text, handshakes),
            |rest, value| rest.handshake = value,
        )?;
        multiply(all, table, "mutual", units::switch, |rest, value| rest.mutual = value)?;
        multiply(all, table, "offer", |text| choose("offer", text, offers), |rest, value| rest.offer = value)?;
        multiply(all, table, "cipher", Cipher::named, |rest, value| rest.cipher = value)?;
        multiply(all, table, "requests", |text| units::whole(text, 0..=100_000), |rest, value| rest.requests = value)?;
        multiply(all, table, "response", units::size, |rest, value| rest.response_bytes = value)?;
        multiply(all, table, "upload", units::size, |rest, value| rest.upload_bytes = value)?;
        Ok(items)
    }

    pub(super) fn cell(&mut self, step: &Resolved, conditions: &Conditions, pair: &Pair) -> Cell {
        let rest = conditions.rest.clone();
        let chain = conditions.shape.spec(pair, &mut self.used);
        self.used.add_kex(&pair.kex);
        let tiers = chain.tiers.iter().filter_map(|name| self.used.algorithm_named(name));
        Cell {
            standing: tiers.map(|sig| sig.about().standing).fold(pair.kex.about.standing, Ord::max),
            implementation: rest.implementation,
            step: step.name.clone(),
            kex: pair.kex.about.name.clone(),
            sig: pair.sig.about.name.clone(),
            stacks: Sides::each(|_| rest.stack.into()),
            client_chain: rest.mutual.then(|| chain.clone()),
            chain,
            transport: rest.transport,
            handshake: rest.handshake,
            offer: rest.offer,
            cipher: rest.cipher,
            network: rest.network,
            requests: rest.requests,
            response_bytes: rest.response_bytes,
            upload_bytes: rest.upload_bytes,
        }
    }
}
