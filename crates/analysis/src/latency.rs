//! Picks the figure of latency that leads: the time that the user waits for, and on a lossy path its tail.

use pqshake_results::Status;

use crate::stats::{Estimate, Interval, includes_one};
use crate::summary::{CellResult, Milestone};

/// One figure of latency: the median or p95 of the time up to a milestone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Latency {
    /// The end of the time.
    pub milestone: Milestone,
    /// Whether the figure is p95, and not the median.
    pub is_p95: bool,
}

/// How a figure differs from the baseline's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    /// The figure over the baseline's.
    pub ratio: f64,
    /// The 95% confidence interval of the ratio.
    pub ci: Option<Interval>,
    /// The figure less the baseline's.
    pub added_ms: f64,
}

impl Change {
    /// Whether the confidence interval rules out equal figures; `None` without one.
    pub fn is_significant(&self) -> Option<bool> {
        self.ci.map(|ci| !includes_one(ci))
    }

    /// Whether its direction can be stated. Taken round by round, a small difference and its ratio can even disagree.
    pub fn is_clear(&self) -> bool {
        self.is_significant() != Some(false) && (self.added_ms < 0.0) == (self.ratio < 1.0)
    }
}

impl Latency {
    /// The median time up to a milestone.
    pub fn median(milestone: Milestone) -> Self {
        Self { milestone, is_p95: false }
    }

    /// The median up to the same milestone, if this figure is p95.
    pub fn median_beside_p95(self) -> Option<Self> {
        self.is_p95.then_some(Self::median(self.milestone))
    }

    /// The figure that leads for these results. Loss hardly moves the median, so with any loss it is p95, provided that
    /// every result has one.
    pub fn shared_by(results: &[&CellResult]) -> Self {
        let milestone = Milestone::shared_by(results.iter().map(|result| &result.cell));
        let tail = Self { milestone, is_p95: true };
        let is_lossy = results.iter().any(|result| result.cell.network.path().is_some_and(|path| path.is_lossy()));
        let has_tail = |result: &&CellResult| {
            let is_comparable = result.compared().is_none() || tail.change(result).is_some();
            result.status != Status::Ok || (tail.of(result).is_some() && is_comparable)
        };
        Self { milestone, is_p95: is_lossy && results.iter().all(has_tail) }
    }

    /// A result's figure in ms; `None` unless the result is `ok`.
    pub fn of(self, result: &CellResult) -> Option<Estimate> {
        let times = result.times(self.milestone).filter(|_| result.status == Status::Ok)?;
        Some(if self.is_p95 { (times.p95?, times.p95_ci) } else { (times.median?, times.ci) })
    }

    /// How a result's figure differs from its baseline's; `None` for the baseline itself.
    pub fn change(self, result: &CellResult) -> Option<Change> {
        let versus = result.compared()?;
        let (ratio, ci, added_ms) = match self.milestone {
            milestone if self.is_p95 && milestone != Milestone::awaited(&result.cell) => return None,
            _ if self.is_p95 => (versus.p95_ratio?, versus.p95_ci, versus.p95_difference_ms?),
            Milestone::Handshake => (versus.ratio, versus.ci, versus.difference_ms),
            Milestone::FirstByte => (versus.first_byte_ratio?, versus.first_byte_ci, versus.first_byte_difference_ms?),
            Milestone::LastByte => (versus.last_byte_ratio?, versus.last_byte_ci, versus.last_byte_difference_ms?),
        };
        Some(Change { ratio, ci, added_ms })
    }
}
