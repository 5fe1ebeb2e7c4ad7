//! Defaults from the environment variables that container scripts for such measurements use.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Duration;

use super::{InputError, KEYS, Layer, Origin, units};

/// Each variable, the key that it stands in for, and the keys that make it needless.
const DEFAULTS: [(&str, &str, &[&str]); 4] = [
    ("KEM_ALG", "kex", &[]),
    ("SIG_ALG", "sig", &["cert", "target"]),
    ("TC_DELAY", "rtt", &["network", "target"]),
    ("TC_LOSS", "loss", &["network", "target"]),
];

#[derive(Default)]
pub struct Variables {
    values: [Option<String>; DEFAULTS.len()],
    taken: RefCell<BTreeSet<String>>,
}

impl Variables {
    /// A variable that is empty counts as unset.
    pub fn read(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let values = DEFAULTS
            .map(|(name, ..)| lookup(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty()));
        Self { values, taken: RefCell::default() }
    }

    /// Adds the defaults for keys that `layer` lacks.
    pub fn fill(&self, layer: &Layer) -> Result<Layer, InputError> {
        let mut filled = layer.clone();
        for ((name, key, displaced_by), value) in DEFAULTS.into_iter().zip(&self.values) {
            let Some(value) =
                value.as_ref().filter(|_| !layer.has(key) && !displaced_by.iter().any(|key| layer.has(key)))
            else {
                continue;
            };
            let origin = Origin::Variable(name);
            let text = match name {
                // OpenSSL separates groups with colons.
                "KEM_ALG" => value.replace(':', ","),
                "TC_DELAY" => {
                    let one_way = units::duration(value, Duration::MAX / 4).map_err(|error| origin.error(error))?;
                    format!("{}ms", (2 * one_way).as_nanos() as f64 / 1e6)
                }
                _ => value.clone(),
            };
            let key = KEYS.iter().find(|known| known.name == key).expect("every default is for a key");
            filled.push(key, &text, origin)?;
            self.taken
                .borrow_mut()
                .insert(format!("took {name}={value} from the environment, as --{} {text}", key.name));
        }
        Ok(filled)
    }

    /// A sentence for each variable that was used.
    pub fn notices(&self) -> Vec<String> {
        self.taken.borrow().iter().cloned().collect()
    }
}
