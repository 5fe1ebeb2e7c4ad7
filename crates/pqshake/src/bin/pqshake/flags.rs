//! Makes flags of the settings' keys, and settings of the flags given.

use std::hash::{BuildHasher, RandomState};

use clap::{Arg, ArgAction, ArgMatches, ValueHint};
use pqshake_catalogue::Catalogue;
use pqshake_measure::chains::Chains;
use pqshake_measure::providers;
use pqshake_measure::settings::{InputError, KEYS, Key, Layer, Origin, Section, Takes, Variables};
use pqshake_report::Format;

use crate::{console, passphrase};

pub fn args(wanted: impl Fn(&Key) -> bool) -> impl Iterator<Item = Arg> {
    KEYS.iter().filter(move |key| wanted(key)).map(arg)
}

/// For a command with an argument of its own, which a flag that takes several files would swallow.
pub fn args_before_an_argument(wanted: impl Fn(&Key) -> bool) -> impl Iterator<Item = Arg> {
    args(wanted).map(|arg| if arg.get_value_hint() == ValueHint::FilePath { arg.num_args(1) } else { arg })
}

/// Makes a flag the command's own argument.
pub fn as_the_argument(flag: Arg) -> Arg {
    flag.long(None).action(ArgAction::Set).help_heading(None)
}

fn arg(key: &Key) -> Arg {
    let arg = Arg::new(key.name).long(key.name).help(key.help).help_heading(key.section.heading());
    // Of a flag given twice, lists add up, and otherwise the last one counts.
    let adds_up = key.section.is_axis() || key.takes == Takes::Files;
    let arg = if adds_up { arg.action(ArgAction::Append) } else { arg.overrides_with(key.name) };
    match key.takes {
        Takes::Switch => arg.value_name("BOOL").num_args(0..=1).require_equals(true).default_missing_value("true"),
        // A negative time or share then gets an error of its own, in place of "unexpected argument".
        Takes::One(name) | Takes::List(name) if name.starts_with("TIME") || name.starts_with("SHARE") => {
            arg.value_name(name).allow_hyphen_values(true)
        }
        Takes::One(name) | Takes::List(name) => arg.value_name(name).allow_negative_numbers(true),
        // Several would swallow the command's own arguments.
        Takes::Files if !key.section.is_axis() => arg.value_name("FILE").value_hint(ValueHint::FilePath),
        Takes::Files => arg.value_name("FILE").num_args(1..).value_hint(ValueHint::FilePath),
    }
}

pub fn layer(matches: &ArgMatches) -> Result<Layer, InputError> {
    let mut layer = Layer::default();
    for key in KEYS {
        for text in matches.try_get_many::<String>(key.name).into_iter().flatten().flatten() {
            layer.push(key, text, Origin::Flag(key.name))?;
        }
    }
    Ok(layer)
}

/// Gives a key a command's own default, unless it or one of `displaced_by` is set.
pub fn default(layer: &mut Layer, name: &str, value: &str, displaced_by: &[&str]) {
    if !layer.has(name) && !displaced_by.iter().any(|other| layer.has(other)) {
        layer.set(name, value);
    }
}

/// Whether they say what to measure, and not only where the results go.
pub fn say_what(flags: &Layer) -> bool {
    KEYS.iter().any(|key| ![Section::Output, Section::Passphrase].contains(&key.section) && flags.has(key.name))
}

/// As a flag's value.
pub fn every_stack() -> String {
    pqshake_tls::stacks().iter().map(|stack| stack.name()).collect::<Vec<_>>().join(",")
}

/// The built-in algorithms, and those of the providers in the settings.
pub fn catalogue(settings: &Layer) -> Result<Catalogue, InputError> {
    let (catalogue, notices) = providers::catalogue(&providers::files(settings))?;
    notices.iter().for_each(|notice| console::say("note", notice));
    Ok(catalogue)
}

/// Makes and reads chains, and opens encrypted files with the passphrase that the user gives.
pub fn chains(settings: &Layer, catalogue: &Catalogue) -> Chains {
    Chains::new(catalogue.clone()).with_passphrases(passphrase::sources(settings))
}

pub fn format(settings: &Layer) -> Result<Format, InputError> {
    Ok(settings.one("format", Format::named)?.unwrap_or_default())
}

/// The environment variables among `wanted`, or all if it is empty.
pub fn variables(wanted: &[&str]) -> Variables {
    Variables::read(|name| std::env::var(name).ok().filter(|_| wanted.is_empty() || wanted.contains(&name)))
}

/// Short enough to type, and to survive a JSON reader's floating point.
pub fn random_seed() -> u64 {
    RandomState::new().hash_one(()) >> 32
}
