//! Reads `results.jsonl`. It keeps every whole record once, and notes what it had to leave out.

use std::collections::HashSet;
use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use rayon::prelude::*;
use serde::Deserialize;

use super::dropped::{Defect, Dropped};
use super::{FILE_NAME, FORMAT, FileError, MAX_FIRST_LINE_BYTES, MAX_LINE_BYTES};
use crate::units::size;
use crate::{Batch, Header, Record, Run, Shard, Share};

/// The file is read in pieces of about this size, and the lines of a piece are parsed in parallel.
const PIECE_BYTES: u64 = 1 << 20;

/// Reads the run in an output folder. [`Run::dropped`] says what was left out.
pub fn read(folder: &Path) -> Result<Run, FileError> {
    read_until(folder, |_| false)
}

/// Reads only the header of the run in an output folder, which takes no longer for a large run.
pub fn read_header(folder: &Path) -> Result<Header, FileError> {
    read_until(folder, |_| true).map(|run| run.header)
}

fn read_until(folder: &Path, is_enough: fn(&Run) -> bool) -> Result<Run, FileError> {
    let path = folder.join(FILE_NAME);
    let file = File::open(&path).map_err(|source| FileError::Read { path: path.clone(), source })?;
    parse(&file, &path, is_enough)?.run.ok_or(FileError::Empty(path))
}

/// What a results file holds, and where more can be appended.
pub(super) struct Parsed {
    /// `None` if the first line was never finished.
    pub run: Option<Run>,
    /// The length of the file up to the end of the last line that holds a whole record.
    pub whole_bytes: u64,
    /// Whether the last whole record is followed by a line break.
    pub ends_in_newline: bool,
}

/// Reads records until the file ends, or until the run so far `is_enough`.
pub(super) fn parse(file: impl Read, path: &Path, is_enough: fn(&Run) -> bool) -> Result<Parsed, FileError> {
    let mut reader = BufReader::with_capacity(PIECE_BYTES as usize, file);
    let mut parser = Parser::new(path);
    let unreadable = |source| FileError::Read { path: path.into(), source };
    while !parser.parsed.run.as_ref().is_some_and(is_enough) {
        let (piece, too_long_bytes) = next_piece(&mut reader, parser.parsed.run.is_none()).map_err(unreadable)?;
        if piece.is_empty() && too_long_bytes == 0 {
            break;
        }
        let lines: Vec<_> = piece.par_split_inclusive(|&byte| byte == b'\n').map(Line::parse).collect();
        for line in lines {
            parser.add_line(line)?;
        }
        if too_long_bytes > 0 {
            parser.drop_long_line()?;
            parser.offset += (too_long_bytes + reader.skip_until(b'\n').map_err(unreadable)?) as u64;
        }
    }
    Ok(parser.finish())
}

/// The next whole lines, and the bytes read of a line after them that passes its limit.
fn next_piece(reader: &mut impl BufRead, is_first: bool) -> io::Result<(Vec<u8>, usize)> {
    let mut piece = Vec::new();
    reader.take(PIECE_BYTES).read_to_end(&mut piece)?;
    let last_line = piece.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    let limit = if is_first && last_line == 0 { MAX_FIRST_LINE_BYTES } else { MAX_LINE_BYTES };
    let mut rest = reader.take(limit - (piece.len() - last_line) as u64);
    rest.read_until(b'\n', &mut piece)?;
    if rest.limit() > 0 || piece.ends_with(b"\n") {
        return Ok((piece, 0));
    }
    let too_long_bytes = piece.len() - last_line;
    piece.truncate(last_line);
    Ok((piece, too_long_bytes))
}

struct Line<'a> {
    bytes: &'a [u8],
    has_nul_bytes: bool,
    /// The line's one record, or none if it is empty, or several if NUL bytes stand where line breaks were.
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    text: &'a [u8],
    hash: u64,
    record: serde_json::Result<Record>,
}

impl<'a> Line<'a> {
    fn parse(bytes: &'a [u8]) -> Self {
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let has_nul_bytes = text.contains(&0);
        let parts = text.splitn(if has_nul_bytes { usize::MAX } else { 1 }, |&byte| byte == 0);
        let entries = parts.map(<[u8]>::trim_ascii).filter(|part| !part.is_empty()).map(Entry::parse);
        Self { bytes, has_nul_bytes, entries: entries.filter(|entry| entry.record.is_ok() || !has_nul_bytes).collect() }
    }
}

impl<'a> Entry<'a> {
    fn parse(text: &'a [u8]) -> Self {
        // Samples are nearly all of a file, and reading one as a `Record` would first buffer the whole line.
        let record = if text.starts_with(br#"{"kind":"samples","#) {
            serde_json::from_slice(text).map(|mut batch: Batch| {
                batch.samples.shrink_to_fit();
                Record::Samples(batch)
            })
        } else {
            serde_json::from_slice(text)
        };
        let mut hasher = DefaultHasher::new();
        hasher.write(text);
        Self { text, hash: hasher.finish(), record }
    }
}

struct Parser<'a> {
    path: &'a Path,
    parsed: Parsed,
    /// The number of the current line, from 1, and the bytes of the file that have been passed.
    line: usize,
    offset: u64,
    hashes: HashSet<u64>,
    dropped: Dropped,
}

impl<'a> Parser<'a> {
    fn new(path: &'a Path) -> Self {
        let parsed = Parsed { run: None, whole_bytes: 0, ends_in_newline: true };
        Self { path, parsed, line: 0, offset: 0, hashes: HashSet::new(), dropped: Dropped::default() }
    }

    fn damaged(&self, reason: impl ToString) -> FileError {
        FileError::Damaged { path: self.path.into(), line: self.line, reason: reason.to_string() }
    }

    fn drop_long_line(&mut self) -> Result<(), FileError> {
        self.line += 1;
        if self.parsed.run.is_none() {
            return Err(self.damaged(format!("it is longer than the limit of {}", size(MAX_FIRST_LINE_BYTES))));
        }
        self.dropped.add(Defect::TooLong, self.line);
        Ok(())
    }

    fn add_line(&mut self, line: Line) -> Result<(), FileError> {
        (self.line, self.offset) = (self.line + 1, self.offset + line.bytes.len() as u64);
        let ends_in_newline = line.bytes.ends_with(b"\n");
        if line.has_nul_bytes {
            self.dropped.add(Defect::NulBytes, self.line);
        }
        for Entry { text, hash, record } in line.entries {
            self.check_format(text)?;
            match record {
                Ok(record) => {
                    self.add_record(record, hash)?;
                    (self.parsed.whole_bytes, self.parsed.ends_in_newline) = (self.offset, ends_in_newline);
                }
                Err(error) if error.is_eof() && !ends_in_newline => self.dropped.add(Defect::CutShort, self.line),
                Err(error) => return Err(self.damaged(error)),
            }
        }
        Ok(())
    }

    /// The first line of a newer format may not be a record of this one, but it still names its format.
    fn check_format(&self, text: &[u8]) -> Result<(), FileError> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }

        if self.parsed.run.is_none()
            && let Ok(Version { format }) = serde_json::from_slice(text)
            && format > FORMAT
        {
            return Err(FileError::Newer { path: self.path.into(), format });
        }
        Ok(())
    }

    fn add_record(&mut self, record: Record, hash: u64) -> Result<(), FileError> {
        // Every record of a measurement holds the run's time, so no two measurements give the same text.
        // But each worker describes a server or a failure anew, and that only replaces the last description.
        if !self.hashes.insert(hash) && !matches!(record, Record::Peer { .. } | Record::Ended { .. }) {
            self.dropped.add(Defect::Repeated, self.line);
            return Ok(());
        }
        match &mut self.parsed.run {
            Some(run) => run.add(record).map_err(|reason| self.damaged(reason))?,
            None => self.parsed.run = Some(begin(record).map_err(|reason| self.damaged(reason))?),
        }
        Ok(())
    }

    fn finish(mut self) -> Parsed {
        if let Some(run) = &mut self.parsed.run {
            run.dropped = self.dropped.sentences();
        }
        self.parsed
    }
}

/// Checks the first record, and starts a run with it.
fn begin(first: Record) -> Result<Run, &'static str> {
    let Record::Run(header) = first else { return Err("the first record must describe the run") };
    let cells = &header.plan.cells;
    if cells.iter().any(|cell| cell.baseline >= Some(cells.len())) {
        return Err("a baseline is not in the plan");
    }
    if let Some(Shard { share, places, .. }) = &header.plan.shard
        && (places.len() != cells.len() + header.plan.primitives.len()
            || !(1..=share.count).contains(&share.number)
            || share.count > Share::MAX_COUNT)
    {
        return Err("the shard does not fit its plan");
    }
    Ok(Run::new(*header))
}
