//! One direction of one connection's path: a bottleneck with a queue, then loss, then delay. The caller supplies the
//! time, so it runs in real or in virtual time.

use std::collections::VecDeque;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::jitter::VaryingDelay;

/// The delay, loss and rate limit of one direction of a path.
#[derive(Clone, Debug, PartialEq)]
pub struct Shaping {
    /// The mean one-way delay.
    pub delay: Duration,
    /// The delay varies slowly by up to this much either way, and by no more than `delay`. Packets keep their order.
    pub jitter: Duration,
    /// The fraction of packets that are lost, from 0 to 1.
    pub loss: f64,
    /// The mean length of a run of losses; `None` for independent ones.
    pub burst: Option<f64>,
    /// The rate of the bottleneck, counting whole IP packets; `None` for no limit.
    pub bit_per_s: Option<u64>,
    /// The capacity of the bottleneck's queue, including the packet being sent.
    pub queue_packets: usize,
}

/// The random seeds of a path. There are two, so that connections can meet the same delays and different losses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seeds {
    /// Decides which packets are lost.
    pub loss: u64,
    /// Decides the jitter.
    pub delay: u64,
}

impl From<u64> for Seeds {
    fn from(seed: u64) -> Self {
        Self { loss: seed, delay: !seed }
    }
}

/// What happens to a packet on the path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PacketOutcome {
    /// It arrives at this time.
    Arrives(Duration),
    /// It is lost at random.
    Lost,
    /// It is dropped because the bottleneck's queue is full.
    Overflowed,
}

/// The state of one direction of a path.
pub struct Direction {
    shape: Shaping,
    losses: ChaCha8Rng,
    delay: VaryingDelay,
    last_was_lost: Option<bool>,
    /// When each queued packet will have left the bottleneck.
    departures: VecDeque<Duration>,
    last_arrival: Duration,
}

impl Direction {
    /// Starts with an empty queue.
    pub fn new(shape: Shaping, seeds: Seeds) -> Self {
        let losses = ChaCha8Rng::seed_from_u64(seeds.loss);
        let delay = VaryingDelay::new(shape.delay, shape.jitter, seeds.delay);
        Self { shape, losses, delay, last_was_lost: None, departures: VecDeque::new(), last_arrival: Duration::ZERO }
    }

    /// Decides what happens to a packet that enters at `now`. Times count from the start of the connection.
    pub fn admit(&mut self, now: Duration, ip_bytes: usize) -> PacketOutcome {
        let Some(departure) = self.queue(now, ip_bytes) else {
            return PacketOutcome::Overflowed;
        };
        if self.loses() {
            return PacketOutcome::Lost;
        }
        // The kernel's timestamps can step back by a little, and the packets must still keep their order.
        self.last_arrival = self.last_arrival.max(departure + self.delay.at(departure));
        PacketOutcome::Arrives(self.last_arrival)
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
