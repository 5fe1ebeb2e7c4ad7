//! Derives each cell's memory from its footprints.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Axes, NOT_SAMPLED, Warning, warnings};
use pqshake_results::{Cell, EndStatus, Footprint, Implementation, Run, Side, Sides, Status};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct MemoryResult {
    #[serde(skip)]
    pub cell: Cell,
    #[serde(flatten)]
    pub axes: Axes,
    pub status: Status,
    pub reason: Option<String>,
    pub samples: usize,
    /// The median of each figure.
    #[serde(flatten)]
    pub sides: Sides<Option<Footprint>>,
    /// The least and the most of each figure.
    pub min: Sides<Option<Footprint>>,
    pub max: Sides<Option<Footprint>>,
    pub bytes: Option<Sides<u64>>,
    pub implementations: Vec<Implementation>,
    pub assumptions: Vec<String>,
    #[schemars(with = "Vec<String>")]
    pub warnings: Vec<Warning>,
}

/// One result for each cell, in the order of the plan.
pub fn memory(run: &Run) -> Vec<MemoryResult> {
    let result = |(index, planned): (usize, &pqshake_results::PlannedCell)| {
        let (data, cell) = (&run.cells[index], &planned.cell);
        let (trial, samples) = (data.trial.as_deref(), data.footprints.len());
        let ending = data.ending.clone().or_else(|| (samples == 0).then(|| EndStatus::failed(NOT_SAMPLED)));
        let ranked = |rank| Sides::each(|side| ranked(&data.footprints, side, rank));
        let implementations = trial.map(|trial| trial.implementations.clone()).unwrap_or_default();
        let mut warnings = warnings::of_the_cell(run, index);
        let of_code = implementations.iter().flat_map(|code| warnings::of_code(code, cell.implementation.as_deref()));
        warnings.extend(of_code.filter(|warning| !matches!(warning, Warning::SlowCode(_))));
        MemoryResult {
            cell: cell.clone(),
            axes: Axes::of(cell),
            status: ending.as_ref().map_or(Status::Ok, |ending| ending.status),
            reason: ending.map(|ending| ending.reason),
            samples,
            sides: ranked(samples / 2),
            min: ranked(0),
            max: ranked(samples.saturating_sub(1)),
            bytes: trial.map(|trial| trial.bytes()),
            implementations,
            assumptions: trial.map(|trial| trial.assumptions.clone()).unwrap_or_default(),
            warnings,
        }
    };
    run.header.plan.cells.iter().enumerate().map(result).collect()
}

/// Each figure is ranked on its own, from the least.
fn ranked(samples: &[Sides<Footprint>], side: Side, rank: usize) -> Option<Footprint> {
    let of = |figure: fn(&Footprint) -> u64| {
        let mut values: Vec<_> = samples.iter().map(|sides| figure(&sides[side])).collect();
        values.sort_unstable();
        values.get(rank).copied()
    };
    Some(Footprint {
        stack_bytes: of(|own| own.stack_bytes)?,
        heap_peak_bytes: of(|own| own.heap_peak_bytes)?,
        heap_total_bytes: of(|own| own.heap_total_bytes)?,
        heap_idle_bytes: of(|own| own.heap_idle_bytes)?,
        allocations: of(|own| own.allocations)?,
        frees: of(|own| own.frees)?,
    })
}
