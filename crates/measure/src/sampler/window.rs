//! Counts the connections of one cell in a whole time window (`--windows`): one after another, until their times add up to it.

use std::time::Duration;

use pqshake_results::{FailureCount, Goal, PlannedCell, Sample, Window};

use crate::handshakes::Batch;
use crate::worker::{Worker, WorkerError};

/// A window keeps every nth sample, and fewer than this. All of a study's would take gigabytes.
const MAX_KEPT: usize = 1000;
/// The most connections that one order asks for.
const MAX_ORDERED: u64 = 500;
/// A cell whose first attempts, this many, all fail gets no whole window.
const MAX_ATTEMPTS_WITHOUT_SUCCESS: u64 = 100;

/// The length of a cell's windows; `None` unless it is sampled in whole windows.
pub(super) fn length(planned: &PlannedCell) -> Option<Duration> {
    planned.window_s.filter(|_| matches!(planned.goal, Goal::Windows(_))).map(Duration::from_secs_f64)
}

/// Makes the connections of one window. Returns some of its samples, and its counts if it was completed.
pub(super) fn fill(
    worker: &mut Worker,
    batch: Batch,
    length: Duration,
) -> Result<(Vec<Sample>, Option<Window>), WorkerError> {
    let mut counter = Counter::new(length);
    while let Some(count) = counter.wanted() {
        // A window counts as one attempt of its cell, and each connection in it needs draws and losses of its own.
        let earlier = (batch.earlier << 32) + counter.window.attempts;
        for sample in worker.sample(Batch { count, earlier, ..batch })? {
            counter.add(sample);
        }
    }
    Ok((counter.kept, (counter.spent_ns > counter.length_ns).then_some(counter.window)))
}

struct Counter {
    length_ns: u64,
    spent_ns: u64,
    window: Window,
    every: u64,
    kept: Vec<Sample>,
}

impl Counter {
    fn new(length: Duration) -> Self {
        Self { length_ns: length.as_nanos() as u64, spent_ns: 0, window: Window::default(), every: 1, kept: Vec::new() }
    }

    /// About as many attempts as still fit; `None` when the window is over.
    fn wanted(&self) -> Option<u64> {
        let left_ns = self.length_ns.checked_sub(self.spent_ns)?;
        let fitting = (left_ns as f64 * self.window.attempts as f64 / self.spent_ns as f64) as u64;
        match self.window.connections {
            0 => (self.window.attempts < MAX_ATTEMPTS_WITHOUT_SUCCESS).then_some(1),
            _ => Some(fitting.clamp(1, MAX_ORDERED)),
        }
    }

    /// The attempt that passes the end is a sample, but is not counted.
    fn add(&mut self, sample: Sample) {
        if self.spent_ns > self.length_ns {
            return;
        }
        self.spent_ns += sample.attempt_ns();
        match &sample.failure {
            Some(failure) => FailureCount::of(failure).add_to(&mut self.window.failures),
            None => self.window.connections += u64::from(self.spent_ns <= self.length_ns),
        }
        if self.window.attempts.is_multiple_of(self.every) {
            self.kept.push(sample);
        }
        self.window.attempts += 1;
        if self.kept.len() == MAX_KEPT {
            self.kept = std::mem::take(&mut self.kept).into_iter().step_by(2).collect();
            self.every *= 2;
        }
    }
}

#[test]
fn failures_end_no_window_and_all_are_counted() {
    use pqshake_results::{Cause, Failure, Phase, Side};

    let failure = Failure {
        side: Side::Client,
        phase: Phase::Handshake,
        cause: Cause::Timeout,
        detail: String::new(),
        after_ns: 100,
    };
    let failed = Sample { failure: Some(Box::new(failure)), ..Sample::default() };
    let cycle = [failed, Sample { handshake_ns: Some(100), ..Sample::default() }];
    let (mut counter, mut samples) = (Counter::new(Duration::from_millis(1)), cycle.into_iter().cycle());
    while let Some(count) = counter.wanted() {
        samples.by_ref().take(count as usize).for_each(|sample| counter.add(sample));
    }
    let Window { connections, attempts, failures } = counter.window;
    assert_eq!([connections, attempts, failures[0].count], [5000, 10_001, 5001]);
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn a_window_counts_what_fits_and_keeps_samples_from_end_to_end(each_ns in 200..100_000u64) {
        let (mut counter, mut number) = (Counter::new(Duration::from_millis(1)), 0);
        while let Some(count) = counter.wanted() {
            for _ in 0..count {
                counter.add(Sample { handshake_ns: Some(each_ns), server_ns: Some(number), ..Sample::default() });
                number += 1;
            }
        }
        proptest::prop_assert_eq!(counter.window.connections, 1_000_000 / each_ns);
        let numbers: Vec<_> = counter.kept.iter().filter_map(|sample| sample.server_ns).collect();
        proptest::prop_assert!(numbers.len() < MAX_KEPT);
        proptest::prop_assert_eq!(numbers, Vec::from_iter((0..=counter.window.connections).step_by(counter.every as usize)));
    }
}
