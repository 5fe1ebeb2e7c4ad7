//! Pairs key exchanges with signatures.

use std::rc::Rc;

use pqshake_catalogue::{Algorithm, AlgorithmInfo, Catalogue, Kex, Sig, Source, choose};

use super::Planner;
use super::chain_shape::ChainShape;
use crate::settings::{InputError, Layer};

const CLASSICAL_KEX: &str = "X25519";
const DEFAULT_KEX: &str = "X25519MLKEM768";
const DEFAULT_SIG: &str = "ECDSA-P256";

#[derive(Clone, Debug)]
pub(super) struct Pair {
    pub kex: Rc<Kex>,
    pub sig: Rc<Sig>,
    /// No signature was asked for, so a rebuilt chain keeps the algorithm of each tier.
    pub as_given: bool,
}

impl Pair {
    pub fn has_algorithms_of(&self, other: &Self) -> bool {
        self.kex.about.name == other.kex.about.name && self.sig.about.name == other.sig.about.name
    }
}

pub(crate) fn levels(table: &Layer) -> Result<Vec<u8>, InputError> {
    table.list("level", |text| choose("level", text, [("1", 1), ("3", 3), ("5", 5)]))
}

pub(super) fn at_most(table: &Layer, catalogue: &Catalogue) -> f64 {
    let standard = catalogue.algorithms().filter(|algorithm| is_standard(algorithm.about()));
    let (kexes, sigs): (Vec<_>, Vec<_>) = standard.partition(|algorithm| matches!(algorithm, Algorithm::Kex(_)));
    let length = |key, all: usize| match table.values(key).len() {
        0 if table.has("level") => all as f64,
        listed => listed.max(1) as f64,
    };
    length("kex", kexes.len()) * length("sig", sigs.len())
}

/// `--level` alone stands for these. With every candidate and hybrid it would make a thousand cells.
fn is_standard(about: &AlgorithmInfo) -> bool {
    matches!(about.source, Source::Stack(_))
}

impl Planner<'_> {
    pub(super) fn pairs(&self, table: &Layer, shape: &ChainShape) -> Result<Vec<Pair>, InputError> {
        let catalogue = self.catalogue;
        let levels = levels(table)?;
        let mut kexes = table.list("kex", |name| catalogue.kex(name))?;
        let mut sigs = table.list("sig", |name| catalogue.sig_for_a_chain(name))?;

        if kexes.is_empty() {
            let has_its_chain = table.has("cert") || table.has("target");
            let defaults = if has_its_chain { &[CLASSICAL_KEX, DEFAULT_KEX][..] } else { &[DEFAULT_KEX] };
            kexes = match levels.is_empty() {
                true => defaults.iter().filter_map(|name| catalogue.kex(name).ok()).collect(),
                false => catalogue.key_exchanges.iter().filter(|kex| is_standard(&kex.about)).collect(),
            };
        }
        let as_given = sigs.is_empty() && (levels.is_empty() || table.has("cert"));
        if sigs.is_empty() {
            sigs = match as_given {
                true => shape.given_sig().or(catalogue.sig(DEFAULT_SIG).ok()).into_iter().cloned().collect(),
                false => catalogue.signatures.iter().filter(|sig| is_standard(&sig.about)).cloned().collect(),
            };
        }

        let sigs: Vec<_> = sigs.into_iter().map(Rc::new).collect();
        let mut pairs = Vec::new();
        for kex in kexes.into_iter().cloned().map(Rc::new) {
            let matches = |sig: &&Rc<Sig>| {
                let level = sig.about.pairing_level();
                levels.is_empty() || (kex.about.pairing_level() == level && levels.contains(&level))
            };
            pairs.extend(sigs.iter().filter(matches).map(|sig| Pair { kex: kex.clone(), sig: sig.clone(), as_given }));
        }
        match table.first("level").filter(|_| pairs.is_empty()) {
            Some(level) => Err(level.origin.error(
                "no key exchange and signature share one of these levels; see \"pqshake list\" for their levels",
            )),
            None => Ok(pairs),
        }
    }

    /// Reads `KEX+SIG`. A signature's name may hold a `+` of its own.
    pub(super) fn baseline_pair(&self, text: &str) -> Result<Pair, String> {
        let (kex, sig) = text
            .split_once('+')
            .ok_or_else(|| format!("{text:?} is not a pair; write KEX+SIG, as in X25519+ECDSA-P256"))?;
        let kex = self.catalogue.kex(kex).map_err(|error| error.to_string())?;
        let sig = self
            .catalogue
            .sig_for_a_chain(sig)
            .or_else(|error| self.used.sig(sig).cloned().map_err(|_| error.to_string()))?;
        Ok(Pair { kex: Rc::new(kex.clone()), sig: Rc::new(sig), as_given: false })
    }
}
