//! Reads the results that pqshake stored.
//!
//! This is pqshake's supported Rust API; the `pqshake-*` crates behind it are internal. With
//! `default-features = false`, it leaves out the `pqshake` command and builds without a C compiler.
//!
//! ```no_run
//! let results = pqshake::read("pqshake-results/today")?;
//! for cell in results.cells() {
//!     println!("{} + {}: {:?} ms", cell.kex, cell.sig, cell.handshake_ms.map(|median| median.value));
//! }
//! # Ok::<(), pqshake::Error>(())
//! ```
#![warn(missing_docs)]

use std::path::Path;

use pqshake_analysis::source::Source;
use pqshake_analysis::summary;
use pqshake_report::{Format, write_run};
use pqshake_results::FileError;

/// Reads the run in an output folder, whether it is complete or not.
pub fn read(folder: impl AsRef<Path>) -> Result<Results, Error> {
    let run = pqshake_results::read(folder.as_ref()).map_err(Error)?;
    Ok(Results(Source::new(folder.as_ref().into(), run)))
}

/// Why results could not be read. Its message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(FileError);

/// The results of one run.
#[derive(Clone, Debug)]
pub struct Results(Source);

impl Results {
    /// The main figures of each cell, in the order of the plan. Only `pqshake run` makes any.
    pub fn cells(&self) -> Vec<CellResult> {
        self.0.summary.cells().iter().map(CellResult::of).collect()
    }

    /// Every field, as `--format json` prints it.
    pub fn to_json(&self) -> String {
        let mut json = Vec::new();
        write_run(&self.0, Format::Json, false, &mut json).expect("results are plain data");
        String::from_utf8(json).expect("JSON is UTF-8")
    }
}

/// The main figures of one cell. Each means what the JSON's field of that name does.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CellResult {
    /// The key exchange, in its standard spelling.
    pub kex: String,
    /// The signature algorithm of the server's leaf.
    pub sig: String,
    /// The network's name.
    pub network: String,
    /// `ok`, `unsupported` or `failed`.
    pub status: &'static str,
    /// Why the status is not `ok`.
    pub reason: Option<String>,
    /// The number of attempts that succeeded.
    pub samples: u64,
    /// The number of attempts that failed.
    pub failures: u64,
    /// The median handshake time.
    pub handshake_ms: Option<Estimate>,
    /// The ratio of handshake time to the baseline's.
    pub vs_baseline: Option<Estimate>,
    /// Reasons to doubt these figures.
    pub warnings: Vec<String>,
}

/// A figure with its uncertainty.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The figure.
    pub value: f64,
    /// The ends of its 95% confidence interval, if there were enough rounds for one.
    pub ci: Option<[f64; 2]>,
}

impl CellResult {
    fn of(result: &summary::CellResult) -> Self {
        Self {
            kex: result.axes.kex.clone(),
            sig: result.cell.sig.clone(),
            network: result.axes.network.name.clone(),
            status: result.status.name(),
            reason: result.reason.clone(),
            samples: result.samples,
            failures: result.failures,
            handshake_ms: result.handshake_ms.as_ref().and_then(|ms| Some(Estimate { value: ms.median?, ci: ms.ci })),
            vs_baseline: result.vs_baseline.as_ref().map(|versus| Estimate { value: versus.ratio, ci: versus.ci }),
            warnings: result.warnings.iter().map(ToString::to_string).collect(),
        }
    }
}
