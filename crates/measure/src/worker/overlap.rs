//! Runs batches on emulated paths, with as many connections in flight as the pacer allows.

use std::collections::VecDeque;
use std::io;
use std::time::Instant;

use pqshake_results::Sample;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::pacer::{Pacer, Start};
use super::protocol::Reply;
use crate::handshakes::{Batch, CellRunner};

/// The batches that a worker has been given on emulated paths, and not yet answered.
pub(super) struct Overlap {
    pacer: Pacer,
    random: ChaCha8Rng,
    /// The connections of each batch that have yet to start.
    waiting: VecDeque<Batch>,
    /// The size of each batch that is not done.
    unfinished: VecDeque<usize>,
    /// One place for each started connection of those batches, in order.
    samples: VecDeque<Option<Sample>>,
    /// The number of the connection in the first place.
    first: u64,
}

impl Overlap {
    pub fn new(overlap: bool, seed: u64) -> Self {
        let (waiting, unfinished, samples) = Default::default();
        Self {
            pacer: Pacer::new(overlap),
            random: ChaCha8Rng::seed_from_u64(seed),
            waiting,
            unfinished,
            samples,
            first: 0,
        }
    }

    pub fn add(&mut self, batch: Batch) {
        self.unfinished.push_back(batch.count as usize);
        self.waiting.push_back(batch);
    }

    /// Starts what is due, and waits for something to happen.
    pub fn turn(&mut self, runner: &mut CellRunner, reply: &mut impl FnMut(Reply) -> io::Result<()>) -> io::Result<()> {
        let next_start = self.launch(runner, reply)?;
        for (number, sample) in runner.turn(next_start)? {
            self.pacer.ended(number);
            self.samples[(number - self.first) as usize] = Some(sample);
        }
        let is_done =
            |count: &mut usize, samples: &VecDeque<Option<_>>| samples.iter().take(*count).flatten().count() == *count;
        while let Some(count) = self.unfinished.pop_front_if(|count| is_done(count, &self.samples)) {
            self.first += count as u64;
            reply(Reply::Done(self.samples.drain(..count).flatten().collect()))?;
        }
        Ok(())
    }

    /// Starts the connections that are due, and returns when the next one is, if the clock decides that.
    fn launch(
        &mut self,
        runner: &mut CellRunner,
        reply: &mut impl FnMut(Reply) -> io::Result<()>,
    ) -> io::Result<Option<Instant>> {
        while let Some(batch) = self.waiting.front_mut() {
            let (cost, now) = (runner.cost(batch.cell), Instant::now());
            match self.pacer.next_start(&cost, now) {
                _ if runner.must_start_alone(batch.cell) && self.samples.iter().any(Option::is_none) => break,
                Start::Now => {}
                Start::At(start) => return Ok(Some(start)),
                Start::Later => break,
            }
            let id = self.first + self.samples.len() as u64;
            self.samples.push_back(None);
            self.pacer.started(id, cost, now, self.random.random());
            runner.start_sample(batch.cell, batch.earlier, id);
            (batch.earlier, batch.count) = (batch.earlier + 1, batch.count - 1);
            if batch.count == 0 {
                self.waiting.pop_front();
                reply(Reply::Launched)?;
            }
        }
        Ok(None)
    }
}
