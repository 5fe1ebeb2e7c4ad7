//! Where the passphrase of an encrypted key or bundle comes from.

use std::path::{Path, PathBuf};

use super::PkiError;
use crate::text_file;

pub const PASSPHRASE_VARIABLE: &str = "PQSHAKE_PASSPHRASE";

const MAX_PROMPTS: usize = 3;

/// Asks the user for the passphrase of a file. `None` means that there is nobody to ask.
pub type Prompt = fn(&Path) -> Option<String>;

/// No source is read before a file needs it. It has no `Debug` and no `Serialize`, so that it cannot be shown or
/// stored by mistake. The default has no source at all.
#[derive(Clone, Default)]
pub struct Passphrases {
    /// It may be a pipe, so it is read once.
    unread_file: Option<PathBuf>,
    /// Those to try, before anybody is asked.
    known: Vec<String>,
    /// Where the one that was given without a prompt came from.
    source: Option<String>,
    prompt: Option<Prompt>,
}

impl Passphrases {
    /// Only the first of the three sources that is there is used, so that a script never waits at a prompt.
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
            self.known = readings(&text_file::decode(&text_file::read(&file)?));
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
            None => PkiError::NoPassphrase(path.into()),
        })
    }
}

/// What a passphrase file may mean: its first line as OpenSSL reads it, without a carriage return, or without spaces
/// around it. Decryption shows which is right.
fn readings(text: &str) -> Vec<String> {
    let first = |ends: &[char]| text.split(ends).next().unwrap_or_default();
    let line = first(&['\r', '\n']);
    let mut readings = vec![first(&['\n']), line, line.trim()];
    readings.dedup();
    readings.into_iter().map(String::from).collect()
}
