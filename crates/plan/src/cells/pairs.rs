//! Pairs key exchanges with signature algorithms.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use pqshake_catalogue::{Algorithm, AlgorithmInfo, Catalogue, Kex, Sig, Source, choose};

use crate::settings::{InputError, Layer};

const CLASSICAL_KEX: &str = "X25519";
const DEFAULT_KEX: &str = "X25519MLKEM768";
const DEFAULT_SIG: &str = "ECDSA-P256";

/// A signature algorithm that is cheap to copy, and that its name identifies.
#[derive(Clone)]
pub(super) struct SharedSig(Rc<Sig>);

impl From<Sig> for SharedSig {
    fn from(sig: Sig) -> Self {
        Self(Rc::new(sig))
    }
}

impl Deref for SharedSig {
    type Target = Sig;

    fn deref(&self) -> &Sig {
        &self.0
    }
}

impl PartialEq for SharedSig {
    fn eq(&self, other: &Self) -> bool {
        self.about.name == other.about.name
    }
}

impl Eq for SharedSig {}

impl Hash for SharedSig {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.about.name.hash(state);
    }
}

/// The key exchange of a cell, and the signature algorithm of its leaf.
#[derive(Clone)]
pub(super) struct Pair {
    pub kex: Rc<Kex>,
    pub sig: SharedSig,
    /// Whether no signature was asked for, so that a user's chain keeps the algorithm of each certificate.
    pub keeps_given_sigs: bool,
}

impl Pair {
    /// Parses `KEX+SIG`. A signature's name may hold a `+` of its own, and may be known only to `used`.
    pub fn parse(text: &str, catalogue: &Catalogue, used: &Catalogue) -> Result<Self, String> {
        let malformed = || format!("{text:?} is not a pair; write KEX+SIG, as in X25519+ECDSA-P256");
        let (kex, sig) = text.split_once('+').ok_or_else(malformed)?;
        let kex = catalogue.kex(kex).map_err(|error| error.to_string())?;
        let sig =
            catalogue.sig_for_a_chain(sig).or_else(|error| used.sig(sig).cloned().map_err(|_| error.to_string()))?;
        Ok(Self { kex: Rc::new(kex.clone()), sig: sig.into(), keeps_given_sigs: false })
    }

    /// Whether both pairs have the same two algorithms.
    pub fn has_algorithms_of(&self, other: &Self) -> bool {
        self.kex.about.name == other.kex.about.name && self.sig == other.sig
    }
}

/// The NIST security levels that a table lists.
pub(crate) fn levels(table: &Layer) -> Result<Vec<u8>, InputError> {
    table.list("level", |text| choose("level", text, [("1", 1), ("3", 3), ("5", 5)]))
}

/// An upper bound on the number of a table's pairs.
pub(super) fn at_most(table: &Layer, catalogue: &Catalogue) -> f64 {
    let standard = catalogue.algorithms().filter(|algorithm| is_standard(algorithm.about()));
    let (kexes, sigs): (Vec<_>, Vec<_>) = standard.partition(|algorithm| matches!(algorithm, Algorithm::Kex(_)));
    let length = |key, all: usize| match table.values(key).len() {
        0 if table.has("level") => all as f64,
        listed => listed.max(1) as f64,
    };
    length("kex", kexes.len()) * length("sig", sigs.len())
}

/// Whether `--level` alone stands for this algorithm. With every candidate and hybrid it would make a thousand cells.
fn is_standard(about: &AlgorithmInfo) -> bool {
    matches!(about.source, Source::Stack(_))
}

/// The pairs of a table, of which there is at least one. `given_sig` is the algorithm of the user's leaf, if any.
pub(super) fn pairs(table: &Layer, catalogue: &Catalogue, given_sig: Option<&Sig>) -> Result<Vec<Pair>, InputError> {
    let levels = levels(table)?;
    let mut kexes = table.list("kex", |name| catalogue.kex(name))?;
    let mut sigs = table.list("sig", |name| catalogue.sig_for_a_chain(name))?;

    if kexes.is_empty() && levels.is_empty() {
        // With a chain that cannot change, the key exchange is what there is to compare.
        let has_a_fixed_chain = table.has("cert") || table.has("target");
        let defaults = if has_a_fixed_chain { &[CLASSICAL_KEX, DEFAULT_KEX][..] } else { &[DEFAULT_KEX] };
        kexes.extend(defaults.iter().filter_map(|name| catalogue.kex(name).ok()));
    } else if kexes.is_empty() {
        kexes.extend(catalogue.key_exchanges.iter().filter(|kex| is_standard(&kex.about)));
    }
    let keeps_given_sigs = sigs.is_empty() && (levels.is_empty() || table.has("cert"));
    if keeps_given_sigs {
        sigs.extend(given_sig.or(catalogue.sig(DEFAULT_SIG).ok()).cloned());
    } else if sigs.is_empty() {
        sigs.extend(catalogue.signatures.iter().filter(|sig| is_standard(&sig.about)).cloned());
    }

    let sigs: Vec<_> = sigs.into_iter().map(SharedSig::from).collect();
    let mut pairs = Vec::new();
    for kex in kexes.into_iter().cloned().map(Rc::new) {
        for sig in &sigs {
            let level = sig.about.pairing_level();
            if levels.is_empty() || (kex.about.pairing_level() == level && levels.contains(&level)) {
                pairs.push(Pair { kex: kex.clone(), sig: sig.clone(), keeps_given_sigs });
            }
        }
    }
    if let Some(level) = table.first("level").filter(|_| pairs.is_empty()) {
        let why = "no key exchange and signature share one of these levels; see \"pqshake list\" for their levels";
        return Err(level.origin.error(why));
    }
    Ok(pairs)
}

#[cfg(test)]
mod tests {
    use crate::testing::{assert_refused, each, pairs, run};

    #[test]
    fn one_algorithm_alone_is_paired_with_the_default_of_the_other_kind() {
        assert_eq!(pairs(run("--kex X448")), ["X448+ECDSA-P256 loopback"]);
        assert_eq!(pairs(run("--sig Ed448")), ["X25519MLKEM768+Ed448 loopback"]);
    }

    #[test]
    fn a_fixed_chain_is_measured_with_a_classical_and_a_hybrid_key_exchange() {
        for words in ["--cert chain.pem", "--target localhost"] {
            assert_eq!(each(run(words), |cell| cell.kex.clone()), ["X25519", "X25519MLKEM768"]);
        }
    }

    #[test]
    fn levels_pair_only_algorithms_of_one_level_with_2_counted_as_1() {
        let plan = run("--kex ML-KEM-512,X25519MLKEM768 --sig ML-DSA-44,ML-DSA-65,ML-DSA-87 --level 1,3");
        assert_eq!(pairs(plan), ["ML-KEM-512+ML-DSA-44 loopback", "X25519MLKEM768+ML-DSA-65 loopback"]);
        assert_refused(run("--kex ML-KEM-512 --sig ML-DSA-87 --level 1,5"), "share one of these levels");
    }

    #[test]
    fn a_level_alone_stands_for_its_standard_algorithms() {
        let found = pairs(run("--level 5"));
        assert!(found.contains(&"ML-KEM-1024+ML-DSA-87 loopback".into()));
        assert!(found.iter().all(|pair| !pair.contains("Kyber") && !pair.contains("ML-DSA-65")));
    }
}
