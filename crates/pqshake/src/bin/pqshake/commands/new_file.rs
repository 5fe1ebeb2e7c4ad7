//! A file that a flag names, and that is never overwritten.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use clap::ArgMatches;
use tempfile::NamedTempFile;

use crate::console;
use crate::failure::Failure;

/// Writes the bytes to a temporary file in the folder of `path`. The caller renames it only when it is whole, so a full
/// disk leaves no empty or partial file.
pub fn written_beside(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = temporary_beside(path)?;
    file.as_file_mut().write_all(bytes)?;
    Ok(file)
}

/// Makes an empty temporary file in the folder of `path`, with the permissions of any new file.
pub fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(path.with_file_name("."))
}

/// The path that a flag gives for a file that does not exist yet.
pub struct NewFile<'a> {
    flag: &'a str,
    path: &'a PathBuf,
}

impl<'a> NewFile<'a> {
    /// Reads the flag, if it was given. A file that exists is refused here, before any work is done.
    pub fn of(matches: &'a ArgMatches, flag: &'a str) -> Result<Option<Self>, Failure> {
        match matches.get_one::<PathBuf>(flag) {
            Some(path) if path.exists() => Err(Failure::input(format!(
                "--{flag}: {} exists and is never overwritten; give another name",
                path.display()
            ))),
            path => Ok(path.map(|path| Self { flag, path })),
        }
    }

    /// Writes the file, and names it on standard error after `label`.
    pub fn write(self, label: &str, bytes: &[u8]) -> Result<(), Failure> {
        let (flag, path) = (self.flag, self.path.display());
        let written = written_beside(self.path, bytes).and_then(|file| Ok(file.persist_noclobber(self.path)?));
        written.map_err(|error| {
            Failure::input(format!("--{flag}: cannot write {path}: {error}; check the path and the disk"))
        })?;
        console::say(label, path);
        Ok(())
    }
}
