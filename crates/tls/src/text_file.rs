//! Reads the files that users give: studies, chains and keys.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub const MAX_BYTES: u64 = 16 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot read {}: {source}; check the path", .path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} is larger than the limit of 16 MiB; check that it is the right file", .0.display())]
    TooLarge(PathBuf),
}

pub fn read(path: &Path) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|source| ReadError::Io { path: path.into(), source })?;
    match bytes.len() as u64 > MAX_BYTES {
        true => Err(ReadError::TooLarge(path.into())),
        false => Ok(bytes),
    }
}

pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
