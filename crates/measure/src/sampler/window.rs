//! Counts the connections of one cell in a whole window: one after another, until their times add up to it.

use std::time::Duration;

use pqshake_results::{Goal, PlannedCell, Sample, Window};

use crate::worker::{Batch, Order, Reply, Worker, WorkerError};

/// A window keeps every nth sample, and fewer than this. All of a study's would take gigabytes.
const MOST_KEPT: usize = 1000;
const MOST_ORDERED: u64 = 500;

/// `None` unless the cell is sampled in whole windows.
pub(super) fn length(planned: &PlannedCell) -> Option<Duration> {
    planned.window_s.filter(|_| matches!(planned.goal, Goal::Windows(_))).map(Duration::from_secs_f64)
}

pub(super) fn fill(worker: &mut Worker, batch: Batch, length: Duration) -> Result<(Vec<Sample>, Window), WorkerError> {
    let mut counter = Counter::new(length);
    while let Some(count) = counter.wanted() {
        worker.send(&Order::Sample(Batch { count, ..batch }))?;
        while let Reply::Done(samples) = worker.receive()? {
            samples.into_iter().for_each(|sample| counter.add(sample));
        }
    }
    Ok((counter.kept, Window { connections: counter.connections }))
}

struct Counter {
    length_ns: u64,
    spent_ns: u64,
    attempts: u64,
    connections: u64,
    every: u64,
    kept: Vec<Sample>,
}

impl Counter {
    fn new(length: Duration) -> Self {
        Self {
            length_ns: length.as_nanos() as u64,
            spent_ns: 0,
            attempts: 0,
            connections: 0,
            every: 1,
            kept: Vec::new(),
        }
    }

    /// About as many attempts as still fit. A cell that only fails gets no whole window.
    fn wanted(&self) -> Option<u64> {
        let left_ns = self.length_ns.checked_sub(self.spent_ns)?;
        let fitting = (left_ns as f64 * self.attempts as f64 / self.spent_ns as f64) as u64;
        (self.connections > 0 || self.attempts == 0).then_some(fitting.clamp(1, MOST_ORDERED))
    }

    /// The attempt that passes the end is a sample, but is not counted.
    fn add(&mut self, sample: Sample) {
        if self.spent_ns > self.length_ns {
            return;
        }
        self.spent_ns += sample.attempt_ns();
        self.connections += u64::from(self.spent_ns <= self.length_ns && sample.failure.is_none());
        self.kept.extend(self.attempts.is_multiple_of(self.every).then_some(sample));
        self.attempts += 1;
        if self.kept.len() == MOST_KEPT {
            self.kept = std::mem::take(&mut self.kept).into_iter().step_by(2).collect();
            self.every *= 2;
        }
    }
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
        proptest::prop_assert_eq!(counter.connections, 1_000_000 / each_ns);
        let numbers: Vec<_> = counter.kept.iter().filter_map(|sample| sample.server_ns).collect();
        proptest::prop_assert!(numbers.len() < MOST_KEPT);
        proptest::prop_assert_eq!(numbers, Vec::from_iter((0..=counter.connections).step_by(counter.every as usize)));
    }
}
