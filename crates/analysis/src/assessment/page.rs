//! What an option does to the load of a page.
//!
//! A page is loaded too few times for a percentile of a mix to be steady, so each visitor's load is set beside the same
//! visitor's with today's set-up, and the changes are averaged.

use pqshake_results::Status;
use schemars::JsonSchema;
use serde::Serialize;

use super::times::{self, Estimated};
use crate::source::Source;
use crate::stats::{added_percent, mean, mean_interval};

/// The time to load a page with one option, from the first connect to the last byte.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct PageCost {
    /// The median of that time.
    pub load_ms: f64,
    /// The mean of what the option adds to each visitor's time.
    pub added_ms: Estimated,
    /// The mean of the percentages that it adds to each visitor's time.
    pub added_percent: Estimated,
}

impl PageCost {
    /// Compares the step's cells with these indices, which are the same as in the step of the visitors.
    pub(super) fn of(step: &Source, index: usize, today: usize) -> Option<Self> {
        let loads = |index: usize| {
            step.summary.cells().get(index).filter(|result| result.status == Status::Ok)?;
            Some(times::of(&step.run.cells[index], |sample| sample.last_byte_ns))
        };
        let ours = loads(index)?;
        let pairs =
            Vec::from_iter(ours.iter().copied().zip(loads(today)?).filter(|(ours, today)| (ours + today).is_finite()));
        let average = |change: fn(f64, f64) -> f64| {
            let changes = Vec::from_iter(pairs.iter().map(|&(ours, today)| change(ours, today)));
            let value = mean(changes.iter().copied())?;
            Some(Estimated { value, ci: mean_interval(value, &changes) })
        };
        Some(Self {
            load_ms: times::at(&ours, 0.5)?,
            added_ms: average(|ours, today| ours - today)?,
            added_percent: average(|ours, today| added_percent(ours / today))?,
        })
    }
}

#[test]
fn the_cost_of_a_page_is_the_mean_over_its_visitors() {
    use crate::fixtures::{classical, hybrid, source, timed};

    // A quarter of the visitors wait 400 ms and pay half of that again. The others wait 100 ms and pay nothing.
    let ms = |cell: usize, round: u32| if round.is_multiple_of(4) { [400.0, 600.0][cell] } else { 100.0 };
    let cost = PageCost::of(&source(timed(&[classical(), hybrid()], ms)), 1, 0).unwrap();
    assert_eq!([cost.load_ms, cost.added_ms.value, cost.added_percent.value], [100.0, 50.0, 12.5]);
}
