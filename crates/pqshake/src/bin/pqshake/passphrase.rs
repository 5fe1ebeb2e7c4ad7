//! The sources of a passphrase: `--passphrase-file`, the environment, or a prompt on the terminal.

use std::io::{self, IsTerminal};
use std::path::Path;

use pqshake_plan::settings::{Layer, Value};
use pqshake_report::plain;
use pqshake_tls::pki::{PASSPHRASE_VARIABLE, Passphrases};

/// The places in which to look for the passphrase of an encrypted key or bundle.
pub fn sources(settings: &Layer) -> Passphrases {
    let file = settings.first("passphrase-file").map(Value::path);
    Passphrases::new(file, std::env::var(PASSPHRASE_VARIABLE).ok(), prompt)
}

/// Standard input may be a pipe that brings a chain, so the prompt is on the terminal itself.
fn prompt(file: &Path) -> Option<String> {
    if !io::stderr().is_terminal() {
        return None;
    }
    rpassword::prompt_password(format!("Passphrase for {}: ", plain(&file.display().to_string()))).ok()
}
