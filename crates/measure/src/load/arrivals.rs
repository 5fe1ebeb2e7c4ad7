//! Decides when one thread starts its connections. It has no clock: times count from the start of a burst.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use pqshake_results::LoadModel;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A fixed rate is an open loop with Poisson arrivals. They are drawn in blocks of this many, uniformly within the time
/// of the block, so that they bunch as independent users do and the rate is still exact.
const BLOCK: u64 = 100;

/// A refusal costs next to nothing, and would be repeated as fast as the client can.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(10);

/// The times at which one thread is to start connections.
pub(super) struct Arrivals {
    due: BinaryHeap<Reverse<Duration>>,
    length: Duration,
    /// `None` is a closed loop, which replaces each connection as it ends.
    schedule: Option<Schedule>,
}

struct Schedule {
    total: u64,
    drawn: u64,
    random: ChaCha8Rng,
}

impl Arrivals {
    /// The arrivals of the `thread`th of `threads`. A closed loop opens its connections evenly over `rise`.
    pub fn new(model: LoadModel, [thread, threads]: [u64; 2], rise: Duration, length: Duration, seed: u64) -> Self {
        let share = |all: u64| (all + threads - 1 - thread) / threads;
        let mut arrivals = Self { due: BinaryHeap::new(), length, schedule: None };
        match model {
            LoadModel::Connections(all) => {
                let count = share(all.into()) as u32;
                arrivals.due.extend((0..count).map(|index| Reverse(rise * index / count)));
            }
            LoadModel::Rate(rate) => {
                let total = share(((rate * length.as_secs_f64()).round() as u64).max(1));
                arrivals.schedule =
                    Some(Schedule { total, drawn: 0, random: ChaCha8Rng::seed_from_u64(seed ^ thread) });
                arrivals.draw();
            }
        }
        arrivals
    }

    /// Whether this is an open loop.
    pub fn is_scheduled(&self) -> bool {
        self.schedule.is_some()
    }

    /// When the next connection is due.
    pub fn next(&self) -> Option<Duration> {
        self.due.peek().map(|due| due.0)
    }

    /// Notes that the next connection has been started.
    pub fn started(&mut self) {
        self.due.pop();
        if self.due.is_empty() {
            self.draw();
        }
    }

    /// Notes that a connection has ended, which in a closed loop makes another one due.
    pub fn ended(&mut self, now: Duration, failed: bool) {
        let due = if failed { now + PAUSE_AFTER_FAILURE } else { now };
        if self.schedule.is_none() && due < self.length {
            self.due.push(Reverse(due));
        }
    }

    /// Starts no more, and returns how many scheduled ones that leaves out.
    pub fn give_up(&mut self) -> u64 {
        let drawn = self.due.drain().count() as u64;
        self.length = Duration::ZERO;
        self.schedule.as_mut().map_or(0, |all| drawn + all.total - std::mem::replace(&mut all.drawn, all.total))
    }

    fn draw(&mut self) {
        if let Some(Schedule { total, drawn, random }) = &mut self.schedule {
            let count = BLOCK.min(*total - *drawn);
            let place = |_| (*drawn as f64 + random.random::<f64>() * count as f64) / *total as f64;
            self.due.extend((0..count).map(place).map(|share| Reverse(self.length.mul_f64(share))));
            *drawn += count;
        }
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn threads_together_start_exactly_the_rate_in_order_and_in_time(rate in 1..500u64, threads in 1..5u64, seed: u64) {
        let (length, mut started) = (Duration::from_secs(2), 0);
        for thread in 0..threads {
            let mut arrivals = Arrivals::new(LoadModel::Rate(rate as f64), [thread, threads], length, length, seed);
            let mut last = Duration::ZERO;
            while let Some(due) = arrivals.next().filter(|_| started < 700) {
                proptest::prop_assert!(last <= due && due <= length);
                (last, started) = (due, started + 1);
                arrivals.started();
                arrivals.ended(due, false);
            }
            started += arrivals.give_up();
        }
        proptest::prop_assert_eq!(started, 2 * rate);
    }
}
