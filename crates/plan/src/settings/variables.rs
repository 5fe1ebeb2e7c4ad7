//! Defaults from the environment variables that container scripts for such measurements use.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Duration;

use pqshake_results::quantities::duration;

use super::keys::key;
use super::layer::{InputError, Layer, Origin};

/// Each variable, the key that it stands in for, and the keys that make it needless.
const DEFAULTS: [(&str, &str, &[&str]); 4] = [
    ("KEM_ALG", "kex", &[]),
    ("SIG_ALG", "sig", &["cert", "target"]),
    ("TC_DELAY", "rtt", &["network", "audience", "target"]),
    ("TC_LOSS", "loss", &["network", "audience", "target"]),
];

/// The values of `KEM_ALG`, `SIG_ALG`, `TC_DELAY` and `TC_LOSS`, and which of them were used.
#[derive(Default)]
pub struct Variables {
    values: [Option<String>; DEFAULTS.len()],
    notices: RefCell<BTreeSet<String>>,
}

impl Variables {
    /// Looks each variable up. One that is empty counts as unset.
    pub fn read(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let values = DEFAULTS
            .map(|(name, ..)| lookup(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty()));
        Self { values, notices: RefCell::default() }
    }

    /// A copy of `layer` with the variables' defaults for the keys that it lacks.
    pub fn fill(&self, layer: &Layer) -> Result<Layer, InputError> {
        let mut filled = layer.clone();
        for ((name, key_name, displaced_by), value) in DEFAULTS.into_iter().zip(&self.values) {
            let Some(value) = value else { continue };
            if layer.has(key_name) || displaced_by.iter().any(|other| layer.has(other)) {
                continue;
            }
            let origin = Origin::Variable(name);
            let text = match name {
                // OpenSSL separates groups with colons.
                "KEM_ALG" => value.replace(':', ","),
                "TC_DELAY" => {
                    let one_way = duration(value, Duration::MAX / 4).map_err(|error| origin.error(error))?;
                    format!("{}ms", (2 * one_way).as_nanos() as f64 / 1e6)
                }
                _ => value.clone(),
            };
            filled.push(key(key_name), &text, origin)?;
            self.notices
                .borrow_mut()
                .insert(format!("took {name}={value} from the environment, as --{key_name} {text}"));
        }
        Ok(filled)
    }

    /// A sentence for each variable that was used.
    pub fn notices(&self) -> Vec<String> {
        self.notices.borrow().iter().cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flags;

    fn variables() -> Variables {
        let all = [("KEM_ALG", "X25519:X448"), ("SIG_ALG", " "), ("TC_DELAY", "25ms"), ("TC_LOSS", "2%")];
        Variables::read(|wanted| all.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value.to_string()))
    }

    #[test]
    fn groups_are_split_at_colons_and_the_delay_is_half_the_round_trip() {
        let filled = variables().fill(&Layer::default()).unwrap();
        assert_eq!(filled.texts(), flags("--kex X25519,X448 --rtt 50ms --loss 2%").texts());
    }

    #[test]
    fn a_variable_gives_way_to_its_key_and_to_a_named_network_and_is_noted_only_if_used() {
        let (variables, given) = (variables(), flags("--kex P-256 --network 4g"));
        assert_eq!(variables.fill(&given).unwrap().texts(), given.texts());
        variables.fill(&flags("--kex P-256 --rtt 1ms")).unwrap();
        assert_eq!(variables.notices(), ["took TC_LOSS=2% from the environment, as --loss 2%"]);
    }
}
