//! Reads the files that users give: studies, chains and keys.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The size of the largest study, chain or key.
pub const MAX_BYTES: u64 = 16 << 20;

/// Why a file could not be read.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the message of each variant describes it")]
pub enum ReadError {
    #[error("cannot read {}: {source}; check the path", .path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} is larger than the limit of {} MiB; check that it is the right file", .path.display(), .limit >> 20)]
    TooLarge { path: PathBuf, limit: u64 },
}

/// Reads a whole file, unless it is larger than [`MAX_BYTES`].
pub fn read(path: &Path) -> Result<Vec<u8>, ReadError> {
    read_up_to(path, MAX_BYTES)
}

/// Reads a whole file, unless it is larger than `limit` bytes.
pub fn read_up_to(path: &Path, limit: u64) -> Result<Vec<u8>, ReadError> {
    let (mut bytes, too_large) = (Vec::new(), ReadError::TooLarge { path: path.into(), limit });
    if path.metadata().is_ok_and(|file| file.len() > limit) {
        return Err(too_large);
    }
    // The size of a pipe shows only as it is read.
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|source| ReadError::Io { path: path.into(), source })?;
    if bytes.len() as u64 > limit { Err(too_large) } else { Ok(bytes) }
}

/// Decodes text as UTF-8, or as UTF-16 if a byte order mark says so. Invalid bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
