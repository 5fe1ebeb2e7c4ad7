//! Loads the external OpenSSL providers that the user names.

use std::path::PathBuf;

use pqshake_catalogue::Catalogue;
use pqshake_plan::settings::InputError;
use pqshake_tls::Provider;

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

/// Loads the providers in these files into this process.
pub(crate) fn load(files: &[PathBuf]) -> Result<Vec<Provider>, InputError> {
    files.iter().map(|file| Provider::load(file).map_err(InputError::of)).collect()
}
