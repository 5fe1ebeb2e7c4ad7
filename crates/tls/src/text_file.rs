//! Reads the files that users give: studies, chains and keys.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The size of the largest file that is read.
pub const MAX_BYTES: u64 = 16 << 20;

/// Why a file could not be read.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the message of each variant describes it")]
pub enum ReadError {
    #[error("cannot read {}: {source}; check the path", .path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} is larger than the limit of 16 MiB; check that it is the right file", .0.display())]
    TooLarge(PathBuf),
}

/// Reads a whole file, unless it is larger than [`MAX_BYTES`].
pub fn read(path: &Path) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|source| ReadError::Io { path: path.into(), source })?;
    if bytes.len() as u64 > MAX_BYTES { Err(ReadError::TooLarge(path.into())) } else { Ok(bytes) }
}

/// Decodes text as UTF-8, or as UTF-16 if a byte order mark says so. Invalid bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
