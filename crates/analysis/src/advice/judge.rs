//! All that the rules of a policy look at when they judge one configuration.

use pqshake_catalogue::{AlgorithmInfo, Catalogue};

use super::configuration::{Configuration, Evidence};
use crate::policy::{Role, Rule};
use crate::summary::CellResult;

/// The flag that compares a configuration with classical algorithms.
pub(super) const CLASSICAL_BASELINE: &str = "--baseline X25519+ECDSA-P256";

/// One configuration, with the evidence and the rules to judge it by.
pub(super) struct Judge<'a> {
    pub runs: &'a [Evidence<'a>],
    /// The catalogues that describe algorithms, in order of preference.
    pub catalogues: &'a [&'a Catalogue],
    pub config: &'a Configuration<'a>,
    /// The configurations with the same key exchange and leaf algorithm, `config` among them.
    pub variants: &'a [&'a Configuration<'a>],
    pub rules: &'a [Rule],
}

impl<'a> Judge<'a> {
    /// The description of an algorithm, from the first catalogue that has one.
    pub fn about(&self, name: &str) -> Option<&'a AlgorithmInfo> {
        self.catalogues.iter().find_map(|catalogue| catalogue.algorithm_named(name)).map(|algorithm| algorithm.about())
    }

    /// Whether the result is compared with a baseline that has no quantum-safe algorithm.
    pub fn has_a_classical_baseline(&self, cell: &CellResult) -> bool {
        let is_classical = |name: &String| self.about(name).is_some_and(|about| !about.is_quantum_safe());
        cell.vs_baseline.as_ref().is_some_and(|versus| [&versus.kex, &versus.sig].into_iter().all(is_classical))
    }

    /// The `pqshake run` command that measures the configuration, with `more` flags. An algorithm that has not been
    /// in TLS gets the partners that the policy asks for.
    pub fn run(&self, more: &str) -> Option<String> {
        let config = self.config;
        let partner = |rule: &Rule| match rule {
            Rule::Allowed(Role::Kex, names) if config.kex.is_none() => Some(format!("--kex {} ", names[0])),
            Rule::Allowed(Role::Sig, names) if config.sigs.is_empty() => Some(format!("--sig {} ", names[0])),
            Rule::Ciphers(all) if config.cell.is_none() => Some(format!("--cipher {} ", all[0].spellings()[2])),
            _ => None,
        };
        config.command("run", &(self.rules.iter().filter_map(partner).collect::<String>() + more))
    }
}
