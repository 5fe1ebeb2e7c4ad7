//! Where the passphrase of an encrypted key or bundle comes from.

use std::path::{Path, PathBuf};

use super::PkiError;
use crate::text_file;

/// The environment variable that may hold the passphrase.
pub const PASSPHRASE_VARIABLE: &str = "PQSHAKE_PASSPHRASE";

const MAX_PROMPTS: usize = 3;

/// Asks the user for the passphrase of a file. `None` means that there is nobody to ask.
pub type Prompt = fn(&Path) -> Option<String>;

/// Supplies passphrases from a file, an environment variable or a prompt. The default has none of them.
///
/// No source is read before an encrypted file needs it. The type has no `Debug` and no `Serialize`, so that a
/// passphrase cannot be shown or stored by mistake.
#[derive(Clone, Default)]
pub struct Passphrases {
    /// The passphrase file, until it has been read. It may be a pipe, so it is read only once.
    unread_file: Option<PathBuf>,
    /// The passphrases to try before prompting.
    known: Vec<String>,
    /// The name of the file or the variable, for messages.
    source: Option<String>,
    prompt: Option<Prompt>,
}

impl Passphrases {
    /// Uses the file if there is one, or else the variable's value, or else the prompt. Only one source is used, so
    /// that a script with a wrong passphrase never waits at a prompt.
    pub fn new(file: Option<PathBuf>, variable: Option<String>, prompt: Prompt) -> Self {
        match (file, variable.filter(|text| !text.is_empty())) {
            (Some(file), _) => {
                Self { source: Some(file.display().to_string()), unread_file: Some(file), ..Self::default() }
            }
            (None, Some(text)) => {
                Self { source: Some(PASSPHRASE_VARIABLE.into()), known: vec![text], ..Self::default() }
            }
            (None, None) => Self { prompt: Some(prompt), ..Self::default() },
        }
    }

    /// Calls `open` with one passphrase after another, the empty one first, until it gives something.
    pub(super) fn unlock<T>(
        &mut self,
        path: &Path,
        open: impl Fn(&str) -> Result<Option<T>, PkiError>,
    ) -> Result<T, PkiError> {
        // OpenSSL takes a passphrase as a C string.
        let open = |passphrase: &str| if passphrase.contains('\0') { Ok(None) } else { open(passphrase) };
        if let Some(opened) = open("")? {
            return Ok(opened);
        }
        if let Some(file) = self.unread_file.take() {
            self.known = candidates(&text_file::decode(&text_file::read(&file)?));
        }
        for passphrase in &self.known {
            if let Some(opened) = open(passphrase)? {
                return Ok(opened);
            }
        }
        let mut source = self.source.as_ref().map(|source| format!("in {source}"));
        for _ in 0..MAX_PROMPTS {
            let Some(typed) = self.prompt.and_then(|prompt| prompt(path)) else { break };
            if let Some(opened) = open(&typed)? {
                self.known.push(typed);
                return Ok(opened);
            }
            source = Some("that was typed".into());
        }
        Err(match source {
            Some(origin) => PkiError::WrongPassphrase { path: path.into(), origin },
            None => PkiError::NoPassphrase { path: path.into(), variable: PASSPHRASE_VARIABLE },
        })
    }
}

/// What a passphrase file may mean: its first line as OpenSSL reads it, without a carriage return, or without spaces
/// around it. Decryption shows which is right.
fn candidates(text: &str) -> Vec<String> {
    let first = |ends: &[char]| text.split(ends).next().unwrap_or_default();
    let line = first(&['\r', '\n']);
    let mut candidates = vec![first(&['\n']), line, line.trim()];
    candidates.dedup();
    candidates.into_iter().map(String::from).collect()
}
