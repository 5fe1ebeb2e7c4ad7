//! Counts a server's errors by load, to tell those that it has at any load from those of an overload.

use super::TimeSlices;
use crate::stats::Proportion;
use pqshake_results::{Cause, LoadModel, LoadPhase, TimeSlice};

/// A step of the search is light if it offers at most this share of the main rate.
const LIGHT_LOAD: f64 = 0.51;

/// The attempts that failed through no fault of the client's.
pub(super) fn of(slices: &TimeSlices) -> Proportion {
    apart_from(&[Cause::ClientLimit], slices)
}

/// The attempts that failed at once, and so waited in no queue.
pub(super) fn prompt(slices: &TimeSlices) -> Proportion {
    apart_from(&[Cause::ClientLimit, Cause::Timeout], slices)
}

/// The errors with one connection at a time, and in the light steps of the search. `all` are the slices of one cell.
pub(super) fn at_light_load(all: &[TimeSlice]) -> Proportion {
    let limit = LIGHT_LOAD * TimeSlices::of(all, LoadPhase::Main).rate().unwrap_or(0.0);
    let is_light = |slice: &&TimeSlice| match (slice.stretch, slice.pace) {
        (LoadPhase::Search(_), LoadModel::Rate(rate)) => rate <= limit,
        (stretch, _) => stretch == LoadPhase::Unloaded,
    };
    of(&TimeSlices(all.iter().filter(is_light).collect()))
}

fn apart_from(causes: &[Cause], slices: &TimeSlices) -> Proportion {
    let tally = slices.tally();
    let counted = tally.failures.iter().filter(|failure| !causes.contains(&failure.cause));
    Proportion { count: counted.map(|failure| failure.count).sum(), total: tally.successes() + tally.failed() }
}
