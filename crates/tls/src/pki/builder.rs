//! Builds chains from templates, and generates each key only once.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use pqshake_catalogue::Sig;

use super::issue::{Issuer, issue};
use super::rebuild::Rebuild;
use super::{Chain, ChainTemplate, PkiError, Signer, sct};
use crate::libcrypto::Key;

/// Issues chains. It caches the keys that it generates, because some take seconds.
#[derive(Default)]
pub struct ChainBuilder {
    /// The cached keys, by the algorithm's name and by how many certificates lower in the chain have that algorithm.
    keys: HashMap<(String, usize), Rc<dyn Signer>>,
}

impl ChainBuilder {
    /// Issues a chain with `scts` SCTs in its leaf. `sigs` holds the key algorithm of each certificate of the template,
    /// from the leaf to the root.
    pub fn build(&mut self, template: &ChainTemplate, sigs: &[&Sig], scts: usize) -> Result<Chain, PkiError> {
        assert_eq!(sigs.len(), template.depth(), "one algorithm for each certificate");
        let mut certificates = template.certificates.clone();
        let mut assumptions = template.assumptions.clone();

        let extensions = &mut certificates[0].extensions;
        if sigs[0].about.is_quantum_safe() || extensions.iter().map(sct::count).sum::<usize>() != scts {
            extensions.retain(|extension| !sct::is_list(extension));
            if scts > 0 {
                let (list, assumption) = sct::list(scts, sigs[0])?;
                extensions.push(list);
                assumptions.push(assumption);
            }
        } else if scts > 0 {
            assumptions.push(format!("SCTs ({scts} in the leaf) are copied as they are for classical algorithms"));
        }

        let keys = (0..sigs.len()).map(|index| self.key(sigs[index], &sigs[..index])).collect::<Result<Vec<_>, _>>()?;
        let root = certificates.len() - 1;
        let rebuild = Rebuild { template, sigs };
        assumptions.extend(rebuild.assumption());
        let certificate = |index: usize| {
            let above = (index + 1).min(root);
            issue(
                &certificates[index],
                &*keys[index],
                &Issuer {
                    name: &certificates[above].subject,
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
            host: template.host.clone(),
            // A user's chain may hold anything.
            lenient: !template.original_keys.is_empty(),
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
