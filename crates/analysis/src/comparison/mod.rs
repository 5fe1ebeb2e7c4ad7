//! Compares two runs, and decides the gate of `compare --fail-above`.

mod change;

use std::fmt;
use std::path::Path;

use pqshake_results::units::plural;

pub use change::{Change, Changed, Verdict};

use crate::source::Source;
use crate::stats::MIN_ROUNDS;
use crate::summary::NOT_SAMPLED;

/// What changed from one run to another.
pub struct Comparison<'a> {
    /// The earlier run and the later one.
    pub sources: &'a [Source; 2],
    /// The greatest increase that is no regression.
    pub limit_percent: Option<f64>,
    /// One for each cell or primitive that both runs measured.
    pub results: Vec<Changed>,
}

/// Whether the later run is within the limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gate {
    /// Nothing regressed, and the evidence could have shown it.
    Passed,
    /// So many results broke or got worse by more than the limit.
    Regressed(usize),
    /// Nothing regressed, but shards are missing or incomplete.
    LacksShards,
    /// No time or size has a confidence interval, without which the gate could not see it grow.
    LacksEvidence,
}

/// Something that the comparison does not cover. A path is the folder of one of the runs.
#[derive(Debug, PartialEq)]
pub enum Caveat<'a> {
    /// So many results have no measured counterpart in the other run.
    Unmatched(&'a Path, usize),
    /// The run was cut short.
    Incomplete(&'a Path),
    /// A figure has too few rounds for a confidence interval.
    NoInterval,
}

impl<'a> Comparison<'a> {
    /// Compares the earlier run with the later one.
    pub fn of(sources: &'a [Source; 2], limit_percent: Option<f64>) -> Self {
        let statuses = sources.each_ref().map(|source| {
            let outcomes = source.summary.outcomes().into_iter();
            Vec::from_iter(outcomes.map(|outcome| (outcome.reason != Some(NOT_SAMPLED)).then_some(outcome.status)))
        });
        let (runs, limit) = (sources.each_ref().map(|source| &source.run), limit_percent.map(|up| 1.0 + up / 100.0));
        Self { sources, limit_percent, results: change::changes(runs, statuses.each_ref().map(Vec::as_slice), limit) }
    }

    /// How many results broke or got worse by more than the limit.
    pub fn regressions(&self) -> usize {
        self.results.iter().filter(|result| result.regression == Some(true)).count()
    }

    /// Decides the gate. It means nothing without a limit.
    pub fn gate(&self) -> Gate {
        let lacks_shards = self.sources.iter().any(|source| !source.gaps.is_empty() && !source.run.complete);
        let has_evidence = self.changes().any(|change| change.figure != change::FAILURES && change.ci.is_some());
        match self.regressions() {
            0 if lacks_shards => Gate::LacksShards,
            0 if has_evidence => Gate::Passed,
            0 => Gate::LacksEvidence,
            count => Gate::Regressed(count),
        }
    }

    /// What the comparison does not cover.
    pub fn caveats(&self) -> Vec<Caveat<'a>> {
        let mut caveats = Vec::new();
        for source in self.sources {
            let unmatched = source.summary.outcomes().len() - self.results.len();
            if unmatched > 0 {
                caveats.push(Caveat::Unmatched(&source.folder, unmatched));
            }
            if !source.run.complete {
                caveats.push(Caveat::Incomplete(&source.folder));
            }
        }
        if self.changes().any(|change| change.ci.is_none()) {
            caveats.push(Caveat::NoInterval);
        }
        caveats
    }

    fn changes(&self) -> impl Iterator<Item = &Change> {
        self.results.iter().flat_map(|result| &result.changes)
    }
}

impl fmt::Display for Caveat<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unmatched(folder, count) => {
                write!(f, "{} has {} with no measured counterpart", folder.display(), plural(*count as u64, "result"))
            }
            Self::Incomplete(folder) => write!(f, "{} is not complete", folder.display()),
            Self::NoInterval => write!(
                f,
                "A figure from under {MIN_ROUNDS} rounds has no confidence interval, and cannot fail the gate; sample \
                 for longer"
            ),
        }
    }
}

#[cfg(test)]
mod tests;
