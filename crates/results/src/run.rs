//! The records of one run, gathered by cell.

use crate::{Batch, Ending, Environment, Header, Record, Sample, Trial};

#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub header: Header,
    /// In the order of the plan.
    pub cells: Vec<CellData>,
    pub resumptions: Vec<Environment>,
    pub elapsed_ms: u64,
    /// One more than the highest round so far.
    pub rounds: u32,
    pub complete: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CellData {
    pub trial: Option<Box<Trial>>,
    pub ending: Option<Ending>,
    /// In the order of their rounds.
    pub batches: Vec<Batch>,
}

impl CellData {
    pub fn samples(&self) -> impl Iterator<Item = &Sample> + Clone {
        self.batches.iter().flat_map(|batch| &batch.samples)
    }

    pub fn successes(&self) -> impl Iterator<Item = &Sample> + Clone {
        self.samples().filter(|sample| sample.failure.is_none())
    }

    pub fn attempts(&self) -> u64 {
        self.batches.iter().map(|batch| batch.samples.len() as u64).sum()
    }
}

impl Run {
    pub fn new(header: Header) -> Self {
        let cells = vec![CellData::default(); header.plan.cells.len()];
        Self { header, cells, resumptions: Vec::new(), elapsed_ms: 0, rounds: 0, complete: false }
    }

    /// Takes in a record that follows the header. The error says why it cannot belong here.
    pub fn add(&mut self, record: Record) -> Result<(), String> {
        match record {
            Record::Run(_) => return Err("a second run starts here".into()),
            Record::Trial { cell, trial } => self.cell_mut(cell)?.trial = Some(trial),
            Record::Ended { cell, ending } => self.cell_mut(cell)?.ending = Some(ending),
            Record::Samples(batch) => {
                self.elapsed_ms = self.elapsed_ms.max(batch.elapsed_ms);
                self.rounds = self.rounds.max(batch.round.saturating_add(1));
                self.cell_mut(batch.cell)?.batches.push(batch);
            }
            Record::Resumed { environment } => self.resumptions.push(*environment),
            Record::Complete { elapsed_ms } => (self.elapsed_ms, self.complete) = (elapsed_ms, true),
        }
        Ok(())
    }

    fn cell_mut(&mut self, index: usize) -> Result<&mut CellData, String> {
        self.cells.get_mut(index).ok_or_else(|| format!("the plan has no cell {index}"))
    }
}
