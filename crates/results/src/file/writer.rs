//! Appends records to `results.jsonl`.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::reader::parse;
use super::{FILE_NAME, FileError};
use crate::{Record, Run};

/// The one writer of a results file. It holds a lock that ends with the process.
pub struct Writer {
    file: File,
    path: PathBuf,
}

impl Writer {
    /// Opens a folder that holds no results yet, and makes it if need be.
    pub fn create(folder: &Path) -> Result<Self, FileError> {
        fs::create_dir_all(folder).map_err(|source| FileError::Write { path: folder.into(), source })?;
        let writer = Self::open(folder, true)?;
        match writer.file.metadata().map_err(|error| writer.failed(error))?.len() {
            0 => Ok(writer),
            _ => Err(FileError::Exists(writer.path)),
        }
    }

    /// Opens existing results to append to them. There is no run if the first line was never finished.
    pub fn resume(folder: &Path) -> Result<(Self, Option<Run>), FileError> {
        let mut writer = Self::open(folder, false)?;
        let parsed = parse(&writer.file, &writer.path, |_| false)?;
        writer.file.set_len(parsed.whole_bytes).map_err(|error| writer.failed(error))?;
        if !parsed.ends_in_newline {
            writer.file.write_all(b"\n").map_err(|error| writer.failed(error))?;
        }
        Ok((writer, parsed.run))
    }

    fn open(folder: &Path, create: bool) -> Result<Self, FileError> {
        let path = folder.join(FILE_NAME);
        let file = match OpenOptions::new().read(true).append(true).create(create).open(&path) {
            Ok(file) => file,
            Err(source) if create => return Err(FileError::Write { path, source }),
            Err(source) => return Err(FileError::Read { path, source }),
        };
        // A file system without locks is no reason to refuse a run.
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Err(FileError::Busy(path)),
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Self { file, path }),
        }
    }

    /// Hands the records to the kernel in one write, so that they outlive the process.
    pub fn append(&mut self, records: &[Record]) -> Result<(), FileError> {
        let mut lines = Vec::new();
        for record in records {
            serde_json::to_writer(&mut lines, record).map_err(|error| self.failed(error.into()))?;
            lines.push(b'\n');
        }
        self.file.write_all(&lines).map_err(|error| self.failed(error))
    }

    /// Waits until every record so far is on the disk.
    pub fn sync(&self) -> Result<(), FileError> {
        self.file.sync_data().map_err(|error| self.failed(error))
    }

    fn failed(&self, source: io::Error) -> FileError {
        FileError::Write { path: self.path.clone(), source }
    }
}
