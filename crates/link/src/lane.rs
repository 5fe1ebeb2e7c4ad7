//! One direction of one connection's path: a bottleneck with a queue, then loss, then delay. It has
//! no clock of its own.

use std::collections::VecDeque;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::jitter::VaryingDelay;

#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub delay: Duration,
    /// The delay varies slowly by up to this much either way, and by no more than `delay`. Packets keep their order.
    pub jitter: Duration,
    /// From 0 to 1.
    pub loss: f64,
    /// The mean length of a run of losses; `None` for independent ones.
    pub burst: Option<f64>,
    /// Counts IP bytes.
    pub bit_per_s: Option<u64>,
    /// Includes the packet being sent.
    pub queue_packets: usize,
}

/// Losses and delays have a seed each, so that connections can meet the same delays and different losses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seeds {
    pub loss: u64,
    pub delay: u64,
}

impl From<u64> for Seeds {
    fn from(seed: u64) -> Self {
        Self { loss: seed, delay: !seed }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Arrives(Duration),
    Lost,
    Overflowed,
}

pub struct Lane {
    shape: Shape,
    losses: ChaCha8Rng,
    delay: VaryingDelay,
    last_was_lost: Option<bool>,
    /// When each queued packet will have left the bottleneck.
    departures: VecDeque<Duration>,
    last_arrival: Duration,
}

impl Lane {
    pub fn new(shape: Shape, seeds: Seeds) -> Self {
        let losses = ChaCha8Rng::seed_from_u64(seeds.loss);
        let delay = VaryingDelay::new(shape.delay, shape.jitter, seeds.delay);
        Self { shape, losses, delay, last_was_lost: None, departures: VecDeque::new(), last_arrival: Duration::ZERO }
    }

    pub fn admit(&mut self, now: Duration, ip_bytes: usize) -> Fate {
        let Some(departure) = self.queue(now, ip_bytes) else {
            return Fate::Overflowed;
        };
        if self.loses() {
            return Fate::Lost;
        }
        // The kernel's timestamps can step back by a little, and the packets must still keep their order.
        self.last_arrival = self.last_arrival.max(departure + self.delay.at(departure));
        Fate::Arrives(self.last_arrival)
    }

    fn queue(&mut self, now: Duration, ip_bytes: usize) -> Option<Duration> {
        let Some(rate) = self.shape.bit_per_s else {
            return Some(now);
        };
        while self.departures.pop_front_if(|departure| *departure <= now).is_some() {}
        if self.departures.len() >= self.shape.queue_packets {
            return None;
        }
        let start = self.departures.back().copied().unwrap_or(now);
        let departure = start + Duration::from_secs_f64(ip_bytes as f64 * 8.0 / rate as f64);
        self.departures.push_back(departure);
        Some(departure)
    }

    /// Bursts follow Gilbert's two-state chain, which starts in its steady state.
    fn loses(&mut self) -> bool {
        let loss = self.shape.loss;
        let chance = match self.shape.burst.zip(self.last_was_lost).filter(|_| loss < 1.0) {
            None => loss,
            Some((burst, last_was_lost)) => {
                // Heavy loss cannot come in short runs; the rate then holds and the runs grow.
                let odds = loss / (1.0 - loss);
                let recovery = 1.0 / burst.max(odds);
                if last_was_lost { 1.0 - recovery } else { odds * recovery }
            }
        };
        *self.last_was_lost.insert(self.losses.random::<f64>() < chance)
    }
}

#[cfg(test)]
mod tests;
