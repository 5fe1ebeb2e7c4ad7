//! Records what the workers of a stage report, and shows the stage's progress.

use std::collections::VecDeque;
use std::time::Duration;

use pqshake_results::{EndStatus, Record, Sample, Window};

use super::{CHANGED_CODE, Progress, Sampler, Stage, Stopped};
use crate::cost::ConnectionCost;
use crate::handshakes::Prepared;

/// The cell and the round of each order that the worker has not finished.
pub(super) type InFlight = VecDeque<(usize, u32)>;

/// What a worker made of one batch.
pub(super) struct Taken {
    pub samples: Vec<Sample>,
    pub window: Option<Window>,
    pub control_ns: Option<u64>,
    /// The cores of the job that took it.
    pub cores: Vec<usize>,
}

impl Sampler<'_> {
    pub(super) fn show(&mut self, stage: &Stage, activity: &str) {
        let elapsed = stage.clock.elapsed();
        (self.progress)(Progress { elapsed, left: stage.deadline.saturating_sub(elapsed) + stage.later, activity });
    }

    pub(super) fn show_preparing(&mut self, stage: &Stage, cell: usize) {
        let cell = &self.run.header.plan.cells[cell].cell;
        self.show(stage, &format!("preparing {} + {}", cell.kex, cell.sig));
    }

    pub(super) fn show_sampling(&mut self, stage: &Stage, left: Duration, cell: usize) {
        let activity = &format!("sampling {}", self.run.header.plan.cells[cell].cell.network.name());
        (self.progress)(Progress { elapsed: stage.clock.elapsed(), left, activity });
    }

    /// Records what preparing a cell has shown, and returns its cost if it can be sampled.
    pub(super) fn record_prepared(
        &mut self,
        cell: usize,
        prepared: Prepared,
    ) -> Result<Option<ConnectionCost>, Stopped> {
        let Prepared { trial, peer, mut cost } = prepared;
        if let Some(peer) = peer {
            self.record(Record::Peer { cell, peer })?;
        }
        match (trial, &self.run.cells[cell].trial) {
            (Some(trial), None) => self.record(Record::Trial { cell, trial })?,
            (Some(trial), Some(earlier)) if trial.implementations != earlier.implementations => {
                cost = Err(EndStatus::failed(CHANGED_CODE));
            }
            _ => {}
        }
        match cost {
            Ok(cost) => Ok(Some(cost)),
            Err(end_status) => Ok(self.record(Record::Ended { cell, end_status }).map(|()| None)?),
        }
    }

    pub(super) fn record_batch(&mut self, stage: &Stage, cell: usize, round: u32, taken: Taken) -> Result<(), Stopped> {
        let Taken { samples, window, control_ns, cores } = taken;
        let (repeat, elapsed_ms) = (stage.repeat, stage.clock.elapsed().as_millis() as u64);
        let batch = pqshake_results::Batch { cell, round, repeat, elapsed_ms, samples, window, control_ns, cores };
        Ok(self.record(Record::Samples(batch))?)
    }
}
