//! Loads the OpenSSL providers that the user names.

use std::path::PathBuf;

use pqshake_catalogue::{Catalogue, choose};
use pqshake_tls::{OPTIMIZED, PORTABLE, Provider};

use crate::settings::{InputError, Layer};

/// The files in `provider`, as a plan keeps them.
pub fn files(settings: &Layer) -> Vec<PathBuf> {
    settings.paths("provider")
}

/// The built-in algorithms with those that the providers add, and a notice on any that cannot be used.
pub fn catalogue(files: &[PathBuf]) -> Result<(Catalogue, Vec<String>), InputError> {
    let (mut catalogue, mut notices) = (Catalogue::builtin(), Vec::new());
    for provider in load(files)? {
        let unusable = provider.add_to(&mut catalogue).join(", ");
        if !unusable.is_empty() {
            notices.push(format!("left out what {} lists but made no key for: {unusable}", provider.name()));
        }
    }
    Ok((catalogue, notices))
}

pub(crate) fn load(files: &[PathBuf]) -> Result<Vec<Provider>, InputError> {
    files.iter().map(|file| Provider::load(file).map_err(InputError::of)).collect()
}

/// The values that `impl` may have.
#[derive(Clone)]
pub(crate) struct Implementations(Vec<&'static str>);

impl Implementations {
    pub fn with(files: &[PathBuf]) -> Result<Self, InputError> {
        Ok(Self([PORTABLE, OPTIMIZED].into_iter().chain(load(files)?.into_iter().map(Provider::name)).collect()))
    }

    pub fn named(&self, text: &str) -> Result<String, String> {
        let found = choose("implementation", text, self.0.iter().map(|&name| (name, name)));
        found.map(String::from).map_err(|error| format!("{error} --provider FILE adds one."))
    }
}
