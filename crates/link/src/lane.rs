//! One direction of one connection's path: a bottleneck with a queue, then loss, then delay. It has
//! no clock of its own.

use std::collections::VecDeque;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub delay: Duration,
    /// The delay varies evenly by up to this much either way. Packets keep their order.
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Arrives(Duration),
    Lost,
    Overflowed,
}

pub struct Lane {
    shape: Shape,
    /// Apart from each other, so that the same seed loses the same packets whatever the jitter.
    losses: ChaCha8Rng,
    delays: ChaCha8Rng,
    last_was_lost: Option<bool>,
    /// When each queued packet will have left the bottleneck.
    departures: VecDeque<Duration>,
    last_arrival: Duration,
}

impl Lane {
    pub fn new(shape: Shape, seed: u64) -> Self {
        let mut losses = ChaCha8Rng::seed_from_u64(seed);
        let delays = ChaCha8Rng::from_rng(&mut losses);
        Self { shape, losses, delays, last_was_lost: None, departures: VecDeque::new(), last_arrival: Duration::ZERO }
    }

    pub fn admit(&mut self, now: Duration, ip_bytes: usize) -> Fate {
        let Some(departure) = self.queue(now, ip_bytes) else {
            return Fate::Overflowed;
        };
        if self.loses() {
            return Fate::Lost;
        }
        let Shape { delay, jitter, .. } = self.shape;
        let delay = delay.saturating_sub(jitter) + (2 * jitter).mul_f64(self.delays.random());
        self.last_arrival = self.last_arrival.max(departure + delay);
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
