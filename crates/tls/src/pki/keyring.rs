//! Builds chains from blueprints, and makes each key only once.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use pqshake_catalogue::Sig;

use super::issue::{Issuer, issue};
use super::rebuild::Rebuild;
use super::{Blueprint, Chain, PkiError, Signer, stamps};
use crate::libcrypto::Key;

#[derive(Default)]
pub struct Keyring {
    /// By algorithm, and by how often the algorithm appears lower in the chain.
    keys: HashMap<(String, usize), Rc<dyn Signer>>,
}

impl Keyring {
    /// `sigs` holds the key algorithm of each tier of the blueprint, from the leaf to the root.
    pub fn build(&mut self, blueprint: &Blueprint, sigs: &[&Sig], scts: usize) -> Result<Chain, PkiError> {
        assert_eq!(sigs.len(), blueprint.depth(), "one algorithm for each tier");
        let mut tiers = blueprint.tiers.clone();
        let mut assumptions = blueprint.assumptions.clone();

        let extensions = &mut tiers[0].extensions;
        if sigs[0].about.is_quantum_safe() || extensions.iter().map(stamps::count).sum::<usize>() != scts {
            extensions.retain(|extension| !stamps::is_list(extension));
            if scts > 0 {
                let (list, assumption) = stamps::list(scts, sigs[0])?;
                extensions.push(list);
                assumptions.push(assumption);
            }
        } else if scts > 0 {
            assumptions.push(format!(
                "certificate-transparency stamps ({scts} in the leaf) are copied as they are for classical algorithms"
            ));
        }

        let keys = (0..sigs.len()).map(|index| self.key(sigs[index], &sigs[..index])).collect::<Result<Vec<_>, _>>()?;
        let root = tiers.len() - 1;
        let rebuild = Rebuild { blueprint, sigs };
        assumptions.extend(rebuild.assumption());
        let certificate = |index: usize| {
            let above = (index + 1).min(root);
            issue(
                &tiers[index],
                &*keys[index],
                &Issuer {
                    name: &tiers[above].subject,
                    sig: sigs[above],
                    signing: rebuild.signing(index),
                    key: &*keys[above],
                },
            )
        };
        let anchor = certificate(root)?;
        let sent =
            if root == 0 { vec![anchor.clone()] } else { (0..root).map(certificate).collect::<Result<_, _>>()? };
        Ok(Chain {
            sent,
            anchor,
            key: keys[0].private_key()?,
            sig: sigs[0].clone(),
            issuers: sigs[1..].iter().copied().cloned().collect(),
            host: blueprint.host.clone(),
            // A user's chain may hold anything.
            lenient: !blueprint.given_keys.is_empty(),
            assumptions,
            warnings: rebuild.warnings(),
        })
    }

    fn key(&mut self, sig: &Sig, below: &[&Sig]) -> Result<Rc<dyn Signer>, PkiError> {
        let place = below.iter().filter(|other| other.about.name == sig.about.name).count();
        Ok(match self.keys.entry((sig.about.name.clone(), place)) {
            Entry::Occupied(made) => made.get().clone(),
            Entry::Vacant(slot) => slot.insert(Rc::new(Key::generate(sig)?)).clone(),
        })
    }
}
