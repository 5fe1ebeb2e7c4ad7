//! Drives the workers of a stage through its rounds.

use std::collections::BTreeMap;
use std::time::Duration;

use pqshake_results::{EndStatus, Measurement, Record, Sample, Window};

use super::jobs::cores_of_jobs;
use super::recording::{InFlight, Taken};
use super::schedule::Schedule;
use super::{Sampler, Stage, Stopped, control, window};
use crate::cost::ConnectionCost;
use crate::worker::{Build, Order, Reply, Worker, WorkerError, Workers};

/// The report shows the packets only of a connection that is no longer and no larger than these.
const MAX_TRACED: Duration = Duration::from_secs(1);
const MAX_TRACED_BYTES: u64 = 128 << 10;

impl Sampler<'_> {
    /// A crash fails the cells that were in flight, and new workers take up the others.
    pub(super) fn sample_stage(&mut self, stage: &Stage) -> Result<(), Stopped> {
        loop {
            let cells: Vec<_> =
                stage.cells.iter().copied().filter(|&cell| self.run.cells[cell].end_status.is_none()).collect();
            if cells.is_empty() {
                return Ok(());
            }
            self.show(stage, "making keys and certificates");
            self.chains.make_all(&self.run.header.plan, &cells, self.interrupt);
            let (cores, mut in_flight) = (cores_of_jobs(&self.run.header.plan, &cells), InFlight::new());
            let is_over = if cores.is_empty() {
                self.sample_until_a_crash(stage, &cells, &mut in_flight).map(|()| true)
            } else {
                self.sample_with_jobs(stage, &cells, cores, &mut in_flight)
            };
            match is_over {
                Ok(false) => {}
                Err(Stopped::Worker(crash @ WorkerError::Crashed(_))) if !in_flight.is_empty() => {
                    for (cell, _) in in_flight {
                        if self.run.cells[cell].end_status.is_none() {
                            self.record(Record::Ended { cell, end_status: EndStatus::failed(&crash) })?;
                        }
                    }
                }
                other => return other.map(drop),
            }
        }
    }

    fn sample_until_a_crash(
        &mut self,
        stage: &Stage,
        cells: &[usize],
        in_flight: &mut InFlight,
    ) -> Result<(), Stopped> {
        let workers = &mut Workers::timing(cells, self.interrupt);
        let mut costs = BTreeMap::new();
        for &cell in cells {
            self.show_preparing(stage, cell);
            in_flight.push_back((cell, 0));
            let plan = &self.run.header.plan;
            let prepared = workers.of(plan, cell)?.prepare(plan, cell, self.chains)?;
            in_flight.clear();
            costs.extend(self.record_prepared(cell, prepared)?.map(|cost| (cell, cost)));
        }

        if self.run.header.plan.measurement == Measurement::Memory {
            return self.measure_memory(workers, &Vec::from_iter(costs.into_keys()), stage, in_flight);
        }
        self.trace(workers, &costs, in_flight)?;
        let mut schedule = Schedule::new(self.run, stage, &costs, 1);
        while let Some((round, batches)) = schedule.next_round(self.run, stage.clock.elapsed()) {
            let left = schedule.left(stage.clock.elapsed()) + stage.later;
            for batch in batches {
                self.show_sampling(stage, left, batch.cell);
                // Workers take turns, so that a crash of one fails no cell of another.
                let build = |cell| Build::of(&self.run.header.plan, cell);
                if in_flight.front().is_some_and(|&(cell, _)| build(cell) != build(batch.cell)) {
                    self.take_all_replies(workers, stage, in_flight, &mut schedule)?;
                }
                in_flight.push_back((batch.cell, round));
                let worker = workers.of(&self.run.header.plan, batch.cell)?;
                if let Some(window) = window::length(&self.run.header.plan.cells[batch.cell]) {
                    let (samples, window) = window::fill(worker, batch, window)?;
                    self.record_oldest(samples, window, stage, in_flight, &mut schedule)?;
                } else {
                    worker.send(&Order::Sample(batch))?;
                    while !self.take_reply(worker, stage, in_flight, &mut schedule)? {}
                }
            }
        }
        self.take_all_replies(workers, stage, in_flight, &mut schedule)
    }

    fn take_all_replies(
        &mut self,
        workers: &mut Workers,
        stage: &Stage,
        in_flight: &mut InFlight,
        schedule: &mut Schedule,
    ) -> Result<(), Stopped> {
        while let Some(&(cell, _)) = in_flight.front() {
            let worker = workers.of(&self.run.header.plan, cell)?;
            self.take_reply(worker, stage, in_flight, schedule)?;
        }
        Ok(())
    }

    /// Keeps the packets of one connection for the report, from a cell that overflows its congestion window if any does.
    fn trace(
        &mut self,
        workers: &mut Workers,
        costs: &BTreeMap<usize, ConnectionCost>,
        in_flight: &mut InFlight,
    ) -> Result<(), Stopped> {
        let (plan, data) = (&self.run.header.plan, &self.run.cells);
        if data.iter().any(|data| !data.timeline.is_empty()) {
            return Ok(());
        }
        let is_plain = |&(&index, cost): &(&usize, &ConnectionCost)| {
            let cell = &plan.cells[index].cell;
            cell.network.path().is_some_and(|path| !path.is_lossy())
                && !(cell.has_draws() || cell.page.is_some() || cell.browser().is_some() || cell.target().is_some())
                && cost.connection <= MAX_TRACED
                && cell.body_bytes() <= MAX_TRACED_BYTES
        };
        let fits = |&cell: &usize| data[cell].trial.as_ref().is_none_or(|trial| trial.predicted.excess_bytes.is_none());
        let Some(cell) = costs.iter().filter(is_plain).map(|(&cell, _)| cell).min_by_key(fits) else { return Ok(()) };
        in_flight.push_back((cell, 0));
        let worker = workers.of(plan, cell)?;
        worker.send(&Order::Explain { cell, capture: false })?;
        if let Reply::Explained(Ok(explained)) = worker.receive()? {
            self.record(Record::Timeline { cell, flights: explained.explanation.flights })?;
        }
        in_flight.clear();
        Ok(())
    }

    /// Handles one reply, and returns whether the worker is ready for another batch.
    fn take_reply(
        &mut self,
        worker: &mut Worker,
        stage: &Stage,
        in_flight: &mut InFlight,
        schedule: &mut Schedule,
    ) -> Result<bool, Stopped> {
        let Reply::Done(samples) = worker.receive()? else {
            return Ok(true);
        };
        self.record_oldest(samples, None, stage, in_flight, schedule).map(|()| false)
    }

    /// Records the samples of the oldest order in flight.
    fn record_oldest(
        &mut self,
        samples: Vec<Sample>,
        window: Option<Window>,
        stage: &Stage,
        in_flight: &mut InFlight,
        schedule: &mut Schedule,
    ) -> Result<(), Stopped> {
        let (cell, round) = in_flight.pop_front().expect("each reply answers an order");
        schedule.done(cell, schedule.oldest_pending(cell), &samples);
        let control_ns = self.run.header.plan.cells[cell].cell.network.path().is_none().then(control::time_ns);
        self.record_batch(stage, cell, round, Taken { samples, window, control_ns, cores: Vec::new() })
    }
}
