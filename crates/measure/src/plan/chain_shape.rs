//! The chain of a cell, apart from the cell's own signature algorithm.

use std::path::PathBuf;
use std::rc::Rc;

use pqshake_catalogue::{Catalogue, Sig, UnknownName};
use pqshake_results::{ChainOrigin, ChainSpec};
use pqshake_tls::pki::{GivenKey, MAX_INTERMEDIATES, OwnChain};

use super::Planner;
use super::axes::multiply;
use super::pairs::Pair;
use crate::settings::{InputError, Layer, units};

const MAX_SCTS: usize = 16;

#[derive(Clone, Debug)]
pub(super) struct ChainShape {
    origin: ChainOrigin,
    intermediates: usize,
    scts: usize,
    root_sig: Option<Rc<Sig>>,
    /// From the leaf up. The last one serves all further intermediates.
    intermediate_sigs: Vec<Rc<Sig>>,
    /// The key of each tier of the user's chain.
    given: Rc<[GivenKey]>,
}

impl ChainShape {
    fn generated() -> Self {
        Self {
            origin: ChainOrigin::Generated,
            intermediates: 1,
            scts: 0,
            root_sig: None,
            intermediate_sigs: Vec::new(),
            given: Rc::default(),
        }
    }

    /// The algorithm of the leaf that the user gave, or the one that stands in for it.
    pub fn given_sig(&self) -> Option<&Sig> {
        self.given.first().map(|leaf| &leaf.sig)
    }

    /// Equal for equal shapes.
    pub fn identity(&self) -> String {
        let names: Vec<_> = self.intermediate_sigs.iter().map(|sig| &sig.about.name).collect();
        format!(
            "{:?}",
            (&self.origin, self.intermediates, self.scts, self.root_sig.as_ref().map(|sig| &sig.about.name), names)
        )
    }

    /// Also adds the algorithms that it names to `used`.
    pub fn spec(&self, pair: &Pair, used: &mut Catalogue) -> ChainSpec {
        used.add_sig(&pair.sig);
        let tiers = match &self.origin {
            // A baseline may name another algorithm than the user's key has.
            ChainOrigin::Own { .. } if self.given_sig() != Some(&pair.sig) => {
                return Self { intermediates: self.intermediates, ..Self::generated() }.spec(pair, used);
            }
            ChainOrigin::Own { .. } => {
                self.given.iter().map(|key| key.unknown.as_ref().unwrap_or(&key.sig.about.name).clone()).collect()
            }
            ChainOrigin::Like { .. } => self.tiers(self.given.len(), pair, used),
            ChainOrigin::Generated => self.tiers(self.intermediates + 2, pair, used),
            ChainOrigin::Presented => self.tiers(usize::from(!pair.as_given), pair, used),
        };
        ChainSpec { origin: self.origin.clone(), tiers, intermediates: self.intermediates, scts: self.scts }
    }

    fn tiers(&self, depth: usize, pair: &Pair, used: &mut Catalogue) -> Vec<String> {
        let tier = |index: usize| {
            let chosen = match index {
                0 => Some(&pair.sig),
                _ if index == depth - 1 => self.root_sig.as_ref(),
                _ => self.intermediate_sigs.get(index - 1).or(self.intermediate_sigs.last()),
            };
            let given = self.given.get(index).map(|key| &key.sig).filter(|_| pair.as_given);
            let sig = chosen.map(Rc::as_ref).or(given).unwrap_or(&pair.sig);
            used.add_sig(sig);
            sig.about.name.clone()
        };
        (0..depth).map(tier).collect()
    }
}

impl Planner<'_> {
    pub(super) fn shapes(&mut self, table: &Layer) -> Result<Vec<ChainShape>, InputError> {
        if table.has("target") {
            return Ok(vec![ChainShape {
                origin: ChainOrigin::Presented,
                intermediates: 0,
                ..ChainShape::generated()
            }]);
        }
        refuse_conflicts(table)?;
        let catalogue = self.catalogue;
        let sig = |name: &str| catalogue.sig_for_a_chain(name).map(Rc::new);
        let mut items = vec![self.source(table)?];
        let shapes = &mut items;
        multiply(
            shapes,
            table,
            "intermediates",
            |text| units::whole(text, 0..=MAX_INTERMEDIATES),
            |shape, count| shape.intermediates = count,
        )?;
        multiply(shapes, table, "scts", |text| units::whole(text, 0..=MAX_SCTS), |shape, count| shape.scts = count)?;
        multiply(shapes, table, "root-sig", sig, |shape, sig| shape.root_sig = Some(sig))?;
        let each = |text: &str| self.tier_sigs(text);
        multiply(shapes, table, "intermediate-sig", each, |shape, sigs| {
            if shape.origin == ChainOrigin::Generated && !table.has("intermediates") {
                shape.intermediates = sigs.len();
            }
            shape.intermediate_sigs = sigs;
        })?;
        Ok(items)
    }

    /// Reads `A/B`.
    pub(super) fn tier_sigs(&self, text: &str) -> Result<Vec<Rc<Sig>>, UnknownName> {
        text.splitn(MAX_INTERMEDIATES, '/').map(|name| self.catalogue.sig_for_a_chain(name).map(Rc::new)).collect()
    }

    /// With a target, `cert` is the client's chain, and `ca` is not its root.
    pub(super) fn own_client_chain(&mut self, table: &Layer) -> Result<Option<ChainSpec>, InputError> {
        if !table.has("target") {
            return Ok(None);
        }
        Ok(self.own_chain(table, Vec::new())?.map(|(origin, own)| ChainSpec {
            origin,
            tiers: own.chain.signatures().map(|sig| sig.about.name.clone()).collect(),
            intermediates: own.path.sent.len() - 1,
            scts: own.path.leaf().scts(),
        }))
    }

    fn own_chain(
        &mut self,
        table: &Layer,
        ca: Vec<PathBuf>,
    ) -> Result<Option<(ChainOrigin, Rc<OwnChain>)>, InputError> {
        let Some(value) = table.first("cert") else { return Ok(None) };
        let (cert, key) = (table.paths("cert"), table.paths("key"));
        let own = self.chains.own(&cert, &key, &ca).map_err(|error| value.origin.error(error))?;
        Ok(Some((ChainOrigin::Own { cert, key, ca, sha256: own.path.sha256() }, own)))
    }

    fn source(&mut self, table: &Layer) -> Result<ChainShape, InputError> {
        let catalogue = self.catalogue;
        let of = |origin, path: &pqshake_tls::pki::Path| ChainShape {
            origin,
            intermediates: path.sent.len() - 1,
            scts: path.leaf().scts(),
            given: path.keys(catalogue).into(),
            ..ChainShape::generated()
        };
        if let Some(value) = table.first("like") {
            let files = table.paths("like");
            let path = self.chains.template(&files).map_err(|error| value.origin.error(error))?;
            return Ok(of(ChainOrigin::Like { files, sha256: path.sha256() }, &path));
        }
        let own = self.own_chain(table, table.paths("ca"))?;
        Ok(own.map_or_else(ChainShape::generated, |(origin, own)| of(origin, &own.path)))
    }
}

fn refuse_conflicts(table: &Layer) -> Result<(), InputError> {
    let among = |keys: &[&'static str]| keys.iter().find_map(|&key| Some((key, &table.first(key)?.origin)));
    if !table.has("cert")
        && let Some((key, origin)) = among(&["key", "ca"])
    {
        return Err(origin.error(format!("{key} belongs to a chain of your own; add --cert, or leave it out")));
    }
    if table.has("cert")
        && let Some((key, origin)) = among(&["like", "sig", "root-sig", "intermediate-sig", "intermediates", "scts"])
    {
        return Err(origin.error(format!(
            "{key} cannot change the chain in --cert; to see that chain with other algorithms, give it to --like alone"
        )));
    }
    match among(&["intermediates"]).filter(|_| table.has("like")) {
        Some((_, origin)) => Err(origin.error("the depth comes from the chain in --like; leave out one of the two")),
        None => Ok(()),
    }
}
