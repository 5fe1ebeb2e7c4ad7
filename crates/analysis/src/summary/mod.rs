//! Derives each cell's result from the records of a run. These types are the JSON that scripts read.

mod agreement;
mod axes;
mod change;
mod figures;
mod leak;
mod load;
mod memory;
mod precision;
mod primitive;
mod warnings;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

pub use agreement::PairedRatio;
pub use axes::{Axes, NetworkAxes};
pub use change::{Change, Changed, FAILURES, changes};
pub use figures::{PathFigures, PerWindow, VsBaseline};
pub use leak::{LeakResult, Verdict, leaks};
pub use load::{LoadResult, LoadVsBaseline, LoadWarning, Point, TimeSlices, load};
pub use memory::{MemoryResult, memory};
pub use precision::{Shortfall, leading, shortfall};
pub use primitive::{PrimitiveResult, Speedup, Subject, primitives};
pub use warnings::{Warning, broken};

use crate::stats::{Distribution, describe};
use figures::timing;
use pqshake_results::{
    Cause, Cell, CellData, EndStatus, FailureCount, Implementation, Message, Prediction, Run, Sample, Sides, Status,
};

pub const NOT_SAMPLED: &str = "the run ended before this was sampled";

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CellResult {
    #[serde(skip)]
    pub cell: Cell,
    #[serde(flatten)]
    pub axes: Axes,
    pub status: Status,
    pub reason: Option<String>,
    /// Attempts that succeeded.
    pub samples: u64,
    pub failures: u64,
    pub timeouts: u64,
    pub failure_causes: Vec<FailureCount>,
    pub rounds: usize,
    pub handshake_ms: Option<Distribution>,
    pub server_handshake_ms: Option<Distribution>,
    pub first_byte_ms: Option<Distribution>,
    pub last_byte_ms: Option<Distribution>,
    pub is_baseline: bool,
    pub vs_baseline: Option<VsBaseline>,
    pub handshakes_per_s: Option<f64>,
    pub window: Option<PerWindow>,
    pub transfer_bytes_per_s: Option<f64>,
    /// A target's is not known.
    pub cpu_us: Option<Sides<Option<f64>>>,
    pub connection_cpu_us: Option<Sides<Option<f64>>>,
    pub bytes: Option<Sides<u64>>,
    pub ticket_bytes: Option<u64>,
    pub connection_bytes: Option<Sides<u64>>,
    pub retried: Option<bool>,
    pub round_trips: Option<u32>,
    pub predicted: Option<Prediction>,
    #[serde(flatten)]
    pub path: PathFigures,
    pub messages: Vec<Message>,
    pub implementations: Vec<Implementation>,
    pub assumptions: Vec<String>,
    #[schemars(with = "Vec<String>")]
    pub warnings: Vec<Warning>,
}

/// One result for each cell, in the order of the plan.
pub fn summarize(run: &Run) -> Vec<CellResult> {
    let cells = leading(run).into_par_iter().enumerate();
    let mut results: Vec<_> = cells.map(|(index, leads)| summarize_cell(run, index, leads)).collect();
    for index in 0..results.len() {
        let warning = agreement::of_times(&results[index], &results);
        results[index].warnings.extend(warning);
    }
    results
}

fn summarize_cell(run: &Run, index: usize, leads: bool) -> CellResult {
    let (planned, data) = (&run.header.plan.cells[index], &run.cells[index]);
    let cell = &run.cell(index);
    let trial = data.trial.as_deref();
    let failure_causes = figures::failure_causes(data);
    let samples = data.attempts().saturating_sub(failure_causes.iter().map(|failure| failure.count).sum());
    let ending = data.ending.clone().or_else(|| failed(data, samples, &failure_causes));
    let distribution = |time: fn(&Sample) -> Option<u64>| describe(&timing(data, time));
    let response = |time| (cell.requests > 0).then(|| distribution(time)).flatten();

    let mut result = CellResult {
        cell: cell.clone(),
        axes: Axes::of(cell),
        status: ending.as_ref().map_or(Status::Ok, |ending| ending.status),
        reason: ending.map(|ending| ending.reason),
        samples,
        failures: data.attempts() - samples,
        timeouts: timeouts(&failure_causes),
        failure_causes,
        rounds: data.batches.len(),
        handshake_ms: distribution(|sample| sample.handshake_ns),
        server_handshake_ms: distribution(|sample| sample.server_ns),
        first_byte_ms: response(|sample| sample.first_byte_ns),
        last_byte_ms: response(|sample| sample.last_byte_ns),
        is_baseline: planned.baseline == Some(index),
        vs_baseline: planned.baseline.and_then(|baseline| VsBaseline::of(run, index, baseline)),
        handshakes_per_s: figures::sequential_rate(data.samples()),
        window: planned.window_s.and_then(|seconds| PerWindow::of(data, seconds)),
        transfer_bytes_per_s: figures::transfer_speed(data, cell.body_bytes()),
        cpu_us: figures::mean_cpu_us(cell, data.successes(), |sample| sample.cpu_ns),
        connection_cpu_us: figures::mean_cpu_us(cell, data.successes(), |sample| sample.connection_cpu_ns),
        bytes: figures::bytes(data),
        ticket_bytes: trial.map(|trial| trial.ticket_bytes),
        connection_bytes: Sides::try_each(|side| {
            figures::typical(data.successes().map(|sample| sample.connection_bytes[side]))
        }),
        retried: trial.map(|trial| trial.retried),
        round_trips: figures::round_trips(cell, data),
        predicted: trial.map(|trial| trial.predicted.clone()),
        path: PathFigures::of(data),
        messages: trial.map(|trial| trial.messages.clone()).unwrap_or_default(),
        implementations: trial.map(|trial| trial.implementations.clone()).unwrap_or_default(),
        assumptions: (trial.map(|trial| &trial.assumptions).or(data.peer.as_ref().map(|peer| &peer.assumptions)))
            .cloned()
            .unwrap_or_default(),
        warnings: Vec::new(),
    };
    result.warnings = warnings::of(run, index, leads, &result);
    result
}

fn timeouts(causes: &[FailureCount]) -> u64 {
    causes.iter().filter(|failure| failure.cause == Cause::Timeout).map(|failure| failure.count).sum()
}

/// A cell has failed if any handshake was not the one asked for, or if the median attempt failed.
fn failed(data: &CellData, successes: u64, causes: &[FailureCount]) -> Option<EndStatus> {
    let attempts = data.attempts();
    if attempts == 0 {
        return Some(EndStatus::failed(NOT_SAMPLED));
    }
    let mismatch = causes.iter().find(|failure| failure.cause == Cause::Mismatch);
    let worst = mismatch.or(causes.first().filter(|_| 2 * successes <= attempts))?;
    Some(EndStatus::failed(worst.sentence(attempts)))
}
