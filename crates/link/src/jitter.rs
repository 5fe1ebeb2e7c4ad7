//! The delay of one direction of a path, as a function of time.
//!
//! On a real path the delay changes with the queues along it, so neighbouring packets meet nearly the same one. Were
//! each packet to draw its own delay and keep its order, a flight would wait for the largest of its draws, and long
//! flights would be the slowest. So the delay here moves in straight lines between random values that lie several
//! round trips apart. It depends on the seed and the time, and never on the traffic.

use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The time between two random values, in one-way delays. Since the jitter is at most one delay, the delay changes
/// by at most a quarter of the time that passes, and no packet overtakes another.
const PERIOD_DELAYS: u32 = 8;

/// A one-way delay that varies slowly around its mean.
pub(crate) struct VaryingDelay {
    mean: Duration,
    jitter: Duration,
    random: ChaCha8Rng,
    /// The part of a period that has passed at time 0. It is random, so that the delay spreads alike at all times.
    phase: f64,
    /// The latest period asked for, with the values at its start and its end, from 0 to 1.
    period: u64,
    values: [f64; 2],
}

impl VaryingDelay {
    pub fn new(mean: Duration, jitter: Duration, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let (phase, values) = (random.random(), random.random());
        Self { mean, jitter: jitter.min(mean), random, phase, period: 0, values }
    }

    /// The delay of a packet that leaves at `time`. Times must not decrease from call to call.
    pub fn at(&mut self, time: Duration) -> Duration {
        if self.jitter.is_zero() {
            return self.mean;
        }
        let periods = self.phase + time.div_duration_f64(PERIOD_DELAYS * self.mean);
        while self.period < periods as u64 {
            self.period += 1;
            self.values = [self.values[1], self.random.random()];
        }
        let [start, end] = self.values;
        let value = start + (end - start) * (periods - self.period as f64).max(0.0);
        self.mean - self.jitter + (2 * self.jitter).mul_f64(value)
    }
}
