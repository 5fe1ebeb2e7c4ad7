//! Derives each cell's memory from its footprints.

use pqshake_results::axes::Axes;
use pqshake_results::{Cell, EndStatus, Footprint, Implementation, Run, Side, Sides, Status};
use schemars::JsonSchema;
use serde::Serialize;

use super::diagnostics;
use super::outcome::{NOT_SAMPLED, of_cell, status_and_reason};
use super::warning::Warning;

/// The heap and the call stack that each side of one cell needs for a handshake.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct MemoryResult {
    /// The cell that was measured.
    #[serde(skip)]
    pub cell: Cell,
    /// The cell's axes.
    #[serde(flatten)]
    pub axes: Axes,
    /// Whether the measurement worked.
    pub status: Status,
    /// Why the status is not `ok`.
    pub reason: Option<String>,
    /// The number of handshakes that were measured.
    pub samples: usize,
    /// The median of each figure.
    #[serde(flatten)]
    pub sides: Sides<Option<Footprint>>,
    /// The minimum of each figure.
    pub min: Sides<Option<Footprint>>,
    /// The maximum of each figure.
    pub max: Sides<Option<Footprint>>,
    /// The TLS bytes that each side sent up to the client's Finished.
    pub bytes: Option<Sides<u64>>,
    /// The implementation that ran each algorithm.
    pub implementations: Vec<Implementation>,
    /// What was assumed about the chain.
    pub assumptions: Vec<String>,
    /// The reasons to doubt the result.
    #[schemars(with = "Vec<String>")]
    pub warnings: Vec<Warning>,
}

of_cell!(MemoryResult);

/// One result for each cell, in the order of the plan.
pub(super) fn summarize(run: &Run) -> Vec<MemoryResult> {
    let result = |(index, planned): (usize, &pqshake_results::PlannedCell)| {
        let (data, cell) = (&run.cells[index], &planned.cell);
        let (trial, samples) = (data.trial.as_deref(), data.footprints.len());
        let unsampled = || (samples == 0).then(|| EndStatus::failed(NOT_SAMPLED));
        let (status, reason) = status_and_reason(data.end_status.clone().or_else(unsampled));
        let ranked = |rank| Sides::each(|side| ranked(&data.footprints, side, rank));
        let implementations = trial.map(|trial| trial.implementations.clone()).unwrap_or_default();
        let mut warnings = diagnostics::of_the_cell(run, index);
        let of_implementation = implementations
            .iter()
            .flat_map(|code| diagnostics::of_implementation(code, cell.implementation.as_deref()));
        warnings.extend(of_implementation.filter(|warning| !matches!(warning, Warning::SlowImplementation(_))));
        MemoryResult {
            cell: cell.clone(),
            axes: Axes::of(cell),
            status,
            reason,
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

/// The `rank`th smallest value of each figure of one side. The values need not come from one sample.
fn ranked(samples: &[Sides<Footprint>], side: Side, rank: usize) -> Option<Footprint> {
    let of = |figure: fn(&Footprint) -> u64| {
        let mut values: Vec<_> = samples.iter().map(|sides| figure(&sides[side])).collect();
        values.sort_unstable();
        values.get(rank).copied()
    };
    Some(Footprint {
        stack_bytes: of(|footprint| footprint.stack_bytes)?,
        heap_peak_bytes: of(|footprint| footprint.heap_peak_bytes)?,
        heap_total_bytes: of(|footprint| footprint.heap_total_bytes)?,
        heap_idle_bytes: of(|footprint| footprint.heap_idle_bytes)?,
        allocations: of(|footprint| footprint.allocations)?,
        frees: of(|footprint| footprint.frees)?,
    })
}
