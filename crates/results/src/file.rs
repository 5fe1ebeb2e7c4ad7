//! Reads and appends to `results.jsonl`.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Deserialize;

use crate::{Batch, Header, Record, Run};

pub const FILE_NAME: &str = "results.jsonl";

/// The version of the file format that this build writes, and the newest that it reads.
pub const FORMAT: u32 = 1;

/// The lines of about this much are parsed side by side.
const PIECE_BYTES: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("{} already holds results, which are never overwritten; give another --out, or add --resume to complete that run", .0.display())]
    Exists(PathBuf),
    #[error("another pqshake is writing to {}; wait for it, or give another --out", .0.display())]
    Busy(PathBuf),
    #[error("{} holds no run yet", .0.display())]
    Empty(PathBuf),
    #[error("{} is in results format {format}, and this pqshake reads up to format {FORMAT}; use a newer pqshake", .path.display())]
    Newer { path: PathBuf, format: u32 },
    #[error("{}, line {line}: not a pqshake record ({reason}); restore the file, or remove that line", .path.display())]
    Damaged { path: PathBuf, line: usize, reason: String },
    #[error("cannot read {}: {source}", .path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write {}: {source}", .path.display())]
    Write { path: PathBuf, source: io::Error },
}

/// Reads the run in an output folder. A last line that a crash cut short is left out.
pub fn read(folder: &Path) -> Result<Run, FileError> {
    read_until(folder, |_| false)
}

/// Takes no longer for a large run.
pub fn read_header(folder: &Path) -> Result<Header, FileError> {
    read_until(folder, |_| true).map(|run| run.header)
}

fn read_until(folder: &Path, is_enough: fn(&Run) -> bool) -> Result<Run, FileError> {
    let path = folder.join(FILE_NAME);
    let file = File::open(&path).map_err(|source| FileError::Read { path: path.clone(), source })?;
    parse(&file, &path, is_enough)?.run.ok_or(FileError::Empty(path))
}

struct Parsed {
    run: Option<Run>,
    /// The length of the whole records.
    whole_bytes: u64,
    ends_in_newline: bool,
}

fn text(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

fn record(text: &[u8]) -> serde_json::Result<Record> {
    // Read as any record, a line is first copied whole, and these are nearly all of a file.
    match text.starts_with(br#"{"kind":"samples","#) {
        true => serde_json::from_slice(text).map(|mut batch: Batch| {
            batch.samples.shrink_to_fit();
            Record::Samples(batch)
        }),
        false => serde_json::from_slice(text),
    }
}

fn parse(file: &File, path: &Path, is_enough: fn(&Run) -> bool) -> Result<Parsed, FileError> {
    let mut parsed = Parsed { run: None, whole_bytes: 0, ends_in_newline: true };
    let (mut reader, mut numbers) = (BufReader::with_capacity(PIECE_BYTES as usize, file), 1..);
    loop {
        let mut piece = Vec::new();
        let read = (&mut reader).take(PIECE_BYTES).read_to_end(&mut piece);
        let read = read.and_then(|_| reader.read_until(b'\n', &mut piece));
        read.map_err(|source| FileError::Read { path: path.into(), source })?;
        if piece.is_empty() || parsed.run.as_ref().is_some_and(is_enough) {
            return Ok(parsed);
        }
        let lines = piece.par_split_inclusive(|&byte| byte == b'\n');
        let lines: Vec<_> = lines.map(|line| (line, record(text(line)))).collect();
        lines
            .into_iter()
            .zip(&mut numbers)
            .try_for_each(|((bytes, record), line)| parsed.add(bytes, record, path, line))?;
    }
}

impl Parsed {
    fn add(
        &mut self,
        bytes: &[u8],
        record: serde_json::Result<Record>,
        path: &Path,
        line: usize,
    ) -> Result<(), FileError> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }

        let (text, damaged) = (text(bytes), |reason| FileError::Damaged { path: path.into(), line, reason });
        if self.run.is_none()
            && let Ok(Version { format }) = serde_json::from_slice(text)
            && format > FORMAT
        {
            return Err(FileError::Newer { path: path.into(), format });
        }
        match (record, &mut self.run) {
            (Err(_), _) if text.is_empty() => {}
            (Err(error), _) if error.is_eof() && !bytes.ends_with(b"\n") => return Ok(()),
            (Err(error), _) => return Err(damaged(error.to_string())),
            (Ok(record), Some(run)) => run.add(record).map_err(damaged)?,
            (Ok(Record::Run(header)), None) => {
                let cells = &header.plan.cells;
                if cells.iter().any(|cell| cell.baseline >= Some(cells.len())) {
                    return Err(damaged("a baseline is not in the plan".into()));
                }
                if header.plan.shard.as_ref().is_some_and(|shard| !shard.fits(&header.plan)) {
                    return Err(damaged("the shard does not fit its plan".into()));
                }
                self.run = Some(Run::new(*header));
            }
            (Ok(_), None) => return Err(damaged("the first record must describe the run".into())),
        }
        self.whole_bytes += bytes.len() as u64;
        self.ends_in_newline = bytes.ends_with(b"\n");
        Ok(())
    }
}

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

    pub fn sync(&self) -> Result<(), FileError> {
        self.file.sync_data().map_err(|error| self.failed(error))
    }

    fn failed(&self, source: io::Error) -> FileError {
        FileError::Write { path: self.path.clone(), source }
    }
}
