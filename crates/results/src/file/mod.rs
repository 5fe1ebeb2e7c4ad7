//! The file `results.jsonl`: its name, its format version, and what can be wrong with it.

mod dropped;
mod reader;
mod writer;

use std::io;
use std::path::PathBuf;

pub use reader::{read, read_header};
pub use writer::Writer;

/// The name of the file of records in an output folder.
pub const FILE_NAME: &str = "results.jsonl";

/// The name of the study in an output folder that repeats the folder's run.
pub const STUDY_FILE_NAME: &str = "study.toml";

/// The version of the file format that this build writes, and the newest that it reads.
pub const FORMAT: u32 = 1;

/// The first line holds the whole plan, at about 1 kB for each of up to 100,000 cells.
const MAX_FIRST_LINE_BYTES: u64 = 256 << 20;
/// The longest later line that pqshake writes is a round of 50,000 samples, of about 12 MB.
const MAX_LINE_BYTES: u64 = 64 << 20;

/// Why a results file cannot be read or written. Each message gives the remedy.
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
