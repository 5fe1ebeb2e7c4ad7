//! Settings from one place, each value with where it was written.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::keys::{KEYS, Key, Takes};

/// Bad usage or input. The message names the place, the cause and the remedy.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct InputError(pub String);

impl InputError {
    pub fn of(message: impl Display) -> Self {
        Self(message.to_string())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Flag(&'static str),
    Variable(&'static str),
    Study { file: Rc<Path>, line: usize },
}

impl Origin {
    pub fn error(&self, message: impl Display) -> InputError {
        InputError(format!("{self}: {message}"))
    }
}

impl Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(name) => write!(f, "--{name}"),
            Self::Variable(name) => f.write_str(name),
            Self::Study { file, line } => write!(f, "{}, line {line}", file.display()),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    pub text: String,
    pub origin: Origin,
}

impl Value {
    pub fn parse<T, E: Display>(&self, parse: impl FnOnce(&str) -> Result<T, E>) -> Result<T, InputError> {
        parse(&self.text).map_err(|error| self.origin.error(error))
    }

    /// A path in a study counts from the study's folder.
    pub fn path(&self) -> PathBuf {
        match &self.origin {
            Origin::Study { file, .. } => file.parent().unwrap_or(file).join(&self.text),
            Origin::Flag(_) | Origin::Variable(_) => self.text.clone().into(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Layer(BTreeMap<&'static str, Rc<Vec<Value>>>);

impl Layer {
    /// Adds what was written for a key, which for a list may be several values with commas between.
    pub fn push(&mut self, key: &'static Key, text: &str, origin: Origin) -> Result<(), InputError> {
        let whole = Value { text: text.into(), origin };
        let splits = match key.takes {
            Takes::List(_) | Takes::Switch => true,
            Takes::Files => !whole.path().exists(),
            Takes::One(_) => false,
        };
        let pieces =
            text.splitn(if splits { usize::MAX } else { 1 }, ',').map(str::trim).filter(|piece| !piece.is_empty());
        let values = Rc::make_mut(self.0.entry(key.name).or_default());
        values.extend(pieces.map(|piece| Value { text: piece.into(), origin: whole.origin.clone() }));
        match values.len() {
            0 => Err(whole.origin.error(format!("{} is empty; give a value, or leave it out", key.name))),
            2.. if !key.section.is_axis() && key.takes != Takes::Files => {
                Err(whole.origin.error(format!("{} takes one value, not a list", key.name)))
            }
            _ => Ok(()),
        }
    }

    pub fn values(&self, key: &str) -> &[Value] {
        self.0.get(key).map_or(&[], |values| values)
    }

    pub fn first(&self, key: &str) -> Option<&Value> {
        self.values(key).first()
    }

    /// Absolute, so that a run can be resumed from anywhere.
    pub fn paths(&self, key: &str) -> Vec<PathBuf> {
        self.values(key).iter().map(|value| std::path::absolute(value.path()).unwrap_or(value.path())).collect()
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn remove(&mut self, key: &str) {
        self.0.remove(key);
    }

    /// Gives a key a command's own default.
    pub fn set(&mut self, name: &str, value: &str) {
        let key = KEYS.iter().find(|key| key.name == name).expect("every default is for a key");
        self.push(key, value, Origin::Flag(key.name)).expect("every default is valid");
    }

    pub fn keeping(&self, wanted: impl Fn(&Key) -> bool) -> Self {
        let kept =
            KEYS.iter().filter(|key| wanted(key)).filter_map(|key| Some((key.name, self.0.get(key.name)?.clone())));
        Self(kept.collect())
    }

    pub fn one<T, E: Display>(
        &self,
        key: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, InputError> {
        self.first(key).map(|value| value.parse(parse)).transpose()
    }

    pub fn list<T, E: Display>(&self, key: &str, parse: impl Fn(&str) -> Result<T, E>) -> Result<Vec<T>, InputError> {
        self.values(key).iter().map(|value| value.parse(&parse)).collect()
    }

    /// Refuses the first of these keys that is set.
    pub fn refuse<'a>(&self, keys: impl IntoIterator<Item = &'a str>, why: &str) -> Result<(), InputError> {
        let set = keys.into_iter().find_map(|key| Some((key, self.first(key)?)));
        set.map_or(Ok(()), |(key, value)| Err(value.origin.error(format!("{key} {why}"))))
    }

    pub fn switch(&self, key: &str) -> Result<bool, InputError> {
        Ok(self.one(key, super::units::switch)?.unwrap_or(false))
    }

    /// These settings, with those of `stronger` in place of the same keys.
    pub fn under(&self, stronger: &Self) -> Self {
        let mut merged = self.clone();
        // A key also replaces those that would otherwise win over it.
        for (key, narrower) in [
            ("precision", &["samples", "windows"][..]),
            ("samples", &["windows"]),
            ("loss", &["loss-down", "loss-up"]),
            ("bandwidth", &["bandwidth-down", "bandwidth-up"]),
        ] {
            if stronger.has(key) {
                narrower.iter().for_each(|key| merged.remove(key));
            }
        }
        merged.0.extend(stronger.0.clone());
        merged
    }

    /// What it says, apart from where that was written.
    pub fn wording(&self) -> Vec<(&'static str, Vec<String>)> {
        self.0.iter().map(|(&key, values)| (key, values.iter().map(|value| value.text.clone()).collect())).collect()
    }
}
