//! Has a worker measure the memory of each cell of a stage. Memory does not drift, so cells are not interleaved.

use pqshake_results::Record;

use super::recording::InFlight;
use super::{Progress, Sampler, Stage, Stopped, quota};
use crate::worker::{Order, Reply, Workers};

impl Sampler<'_> {
    pub(super) fn measure_memory(
        &mut self,
        workers: &mut Workers,
        cells: &[usize],
        stage: &Stage,
        in_flight: &mut InFlight,
    ) -> Result<(), Stopped> {
        let start = stage.clock.elapsed();
        for (done, &cell) in cells.iter().enumerate() {
            let planned = &self.run.header.plan.cells[cell];
            let (wanted, elapsed) = (quota(planned.goal, 0, 1).unwrap_or(1), stage.clock.elapsed());
            let left = (elapsed - start) / done.max(1) as u32 * (cells.len() - done) as u32;
            let activity = format!("measuring the memory of {} + {}", planned.cell.kex, planned.cell.sig);
            (self.progress)(Progress { elapsed, left, activity: &activity });

            in_flight.push_back((cell, 0));
            let worker = workers.of(&self.run.header.plan, cell)?;
            // The first handshake also fills the stack's caches, so it is not recorded.
            let mut is_warm = false;
            while self.run.cells[cell].end_status.is_none() && (self.run.cells[cell].footprints.len() as u64) < wanted {
                worker.send(&Order::MeasureMemory { cell })?;
                let Reply::MemoryMeasured(measured) = worker.receive()? else {
                    unreachable!("nothing else is in flight")
                };
                let elapsed_ms = stage.clock.elapsed().as_millis() as u64;
                match measured {
                    Ok(sides) if is_warm => self.record(Record::Footprint { cell, elapsed_ms, sides })?,
                    Ok(_) => is_warm = true,
                    Err(end_status) => self.record(Record::Ended { cell, end_status })?,
                }
            }
            in_flight.clear();
        }
        Ok(())
    }
}
