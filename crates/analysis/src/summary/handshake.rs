//! Derives the result of each cell of `run` from its samples.

use pqshake_results::axes::Axes;
use pqshake_results::{
    Cause, Cell, CellData, Counter, EndStatus, FailureCount, Implementation, Message, Network, PathSample, Prediction,
    Run, Sample, Sides, Status,
};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::diagnostics::{distortion, is_distorting, of_implementation, of_the_cell, of_the_machine};
use super::instructions::{self, Instructions};
use super::milestone::Milestone;
use super::outcome::{NOT_SAMPLED, of_cell, status_and_reason};
use super::precision::{leading, shortfall};
use super::samples::{self, PathFigures, PerWindow, VsBaseline, paths, timeouts, timing};
use super::warning::{PairedRatio, Warning};
use crate::stats::{Distribution, Interval, describe, mean, quantile, sorted};

/// Handshakes with an unusual number of round trips are worth a warning from this percentage, which reaches p95.
const BIMODAL_PERCENT: f64 = 5.0;

/// The times, costs and sizes of one cell's handshakes.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CellResult {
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
    /// The number of attempts that succeeded.
    pub samples: u64,
    /// How many of the stored samples among those resumed a session.
    pub resumed_handshakes: u64,
    /// The number of attempts that failed.
    pub failures: u64,
    /// How many of the failures were time-outs.
    pub timeouts: u64,
    /// The failures by side, phase and cause, with the commonest first.
    pub failure_causes: Vec<FailureCount>,
    /// The number of rounds in which the cell was sampled.
    pub rounds: usize,
    /// The time from connect to the client's Finished.
    pub handshake_ms: Option<Distribution>,
    /// The time until the server has checked the client's Finished.
    pub server_handshake_ms: Option<Distribution>,
    /// The time from connect to the first byte of the first response.
    pub first_byte_ms: Option<Distribution>,
    /// The time from connect to the last byte of the last response.
    pub last_byte_ms: Option<Distribution>,
    /// Whether other cells are compared with this one.
    pub is_baseline: bool,
    /// The comparison with the baseline.
    pub vs_baseline: Option<VsBaseline>,
    /// The rate of handshakes if each waited for the one before.
    pub handshakes_per_s: Option<f64>,
    /// The connections that complete in the time that `--window` gives.
    pub window: Option<PerWindow>,
    /// The throughput of the bodies, from the end of the handshake.
    pub transfer_bytes_per_s: Option<f64>,
    /// Each side's mean CPU time for the handshake. That of a target or of a real browser is not known.
    pub cpu_us: Option<Sides<Option<f64>>>,
    /// Each side's mean CPU time for the whole connection.
    pub connection_cpu_us: Option<Sides<Option<f64>>>,
    /// The TLS bytes that each side sent up to the client's Finished.
    pub bytes: Option<Sides<u64>>,
    /// The size of the server's NewSessionTicket messages.
    pub ticket_bytes: Option<u64>,
    /// The bytes that each side sent over the whole connection.
    pub connection_bytes: Option<Sides<u64>>,
    /// Whether the server sent a HelloRetryRequest.
    pub retried: Option<bool>,
    /// The round trips from connect to the client's Finished.
    pub round_trips: Option<u32>,
    /// The round trips and the bytes to spare, by a model of the transport.
    pub predicted: Option<Prediction>,
    /// What the emulated link saw.
    #[serde(flatten)]
    pub path: PathFigures,
    /// The handshake's messages, with their sizes.
    pub messages: Vec<Message>,
    /// The implementation that ran each algorithm.
    pub implementations: Vec<Implementation>,
    /// What was assumed about the chain.
    pub assumptions: Vec<String>,
    /// The reasons to doubt the result.
    #[schemars(with = "Vec<String>")]
    pub warnings: Vec<Warning>,
    /// The mean number of instructions that each side's TLS library runs for a handshake, with `--count`.
    pub instructions: Option<Sides<f64>>,
    /// The 95% confidence intervals of those means.
    pub instructions_ci: Option<Sides<Interval>>,
    /// What counted the instructions.
    pub instruction_counter: Option<Counter>,
    /// Whether a count of ML-DSA's signing was adjusted to the standard's mean number of attempts.
    pub instructions_adjusted: bool,
    /// The time of the STARTTLS dialogue, which the other times leave out.
    pub starttls_ms: Option<Distribution>,
    /// The plaintext that each side sent in that dialogue, which the other bytes leave out.
    pub starttls_bytes: Option<Sides<u64>>,
}

of_cell!(CellResult);

impl CellResult {
    /// The milestone by which a policy judges this result.
    pub fn milestone(&self) -> Milestone {
        if self.cell.is_judged_by_first_byte() { Milestone::FirstByte } else { Milestone::Handshake }
    }

    /// The times up to a milestone, in ms.
    pub fn times(&self, milestone: Milestone) -> Option<&Distribution> {
        match milestone {
            Milestone::Handshake => self.handshake_ms.as_ref(),
            Milestone::FirstByte => self.first_byte_ms.as_ref(),
            Milestone::LastByte => self.last_byte_ms.as_ref(),
        }
    }

    /// The times by which a policy judges this result, in ms.
    pub fn judged_ms(&self) -> Option<&Distribution> {
        self.times(self.milestone())
    }

    /// The comparison with the baseline; `None` for a baseline, and for a result that is not `ok`.
    pub fn compared(&self) -> Option<&VsBaseline> {
        self.vs_baseline.as_ref().filter(|_| self.status == Status::Ok && !self.is_baseline)
    }

    /// Whether the cell ran on an emulated path.
    pub fn is_emulated(&self) -> bool {
        self.cell.network.path().is_some()
    }
}

/// One result for each cell, in the order of the plan.
pub(super) fn summarize(run: &Run) -> Vec<CellResult> {
    let cells = leading(run).into_par_iter().enumerate();
    let mut results: Vec<_> = cells.map(|(index, leads)| summarize_cell(run, index, leads)).collect();
    for index in 0..results.len() {
        let warning = disagreeing_ratio(&results[index], &results);
        results[index].warnings.extend(warning);
    }
    results
}

fn summarize_cell(run: &Run, index: usize, leads: bool) -> CellResult {
    let (planned, data) = (&run.header.plan.cells[index], &run.cells[index]);
    let cell = &run.cell(index);
    let trial = data.trial.as_deref();
    let failure_causes = samples::failure_causes(data);
    let samples = data.attempts().saturating_sub(failure_causes.iter().map(|failure| failure.count).sum());
    let (status, reason) =
        status_and_reason(data.end_status.clone().or_else(|| failed(data, samples, &failure_causes)));
    let distribution = |time: fn(&Sample) -> Option<u64>| describe(&timing(data, time));
    let response = |time| if cell.requests > 0 { distribution(time) } else { None };
    let counts = Sides::each(|side| Instructions::of(run, index, side));

    let mut result = CellResult {
        cell: cell.clone(),
        axes: Axes::of(cell),
        status,
        reason,
        samples,
        resumed_handshakes: data.successes().filter(|sample| sample.resumed || cell.handshake.resumes()).count() as u64,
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
        handshakes_per_s: samples::sequential_rate(data.samples()),
        window: planned.window_s.and_then(|seconds| PerWindow::of(data, seconds)),
        transfer_bytes_per_s: samples::transfer_speed(data, cell.body_bytes()),
        cpu_us: samples::mean_cpu_us(cell, data.successes(), |sample| sample.cpu_ns),
        connection_cpu_us: samples::mean_cpu_us(cell, data.successes(), |sample| sample.connection_cpu_ns),
        bytes: samples::bytes(cell, data),
        ticket_bytes: trial.map(|trial| trial.ticket_bytes),
        connection_bytes: Sides::try_each(|side| {
            samples::typical(data.successes().map(|sample| sample.connection_bytes[side]))
        }),
        retried: trial.map(|trial| trial.retried),
        round_trips: samples::round_trips(cell, data),
        predicted: trial.map(|trial| trial.predicted.clone()),
        path: PathFigures::of(data),
        messages: trial.map(|trial| trial.messages.clone()).unwrap_or_default(),
        implementations: trial.map(|trial| trial.implementations.clone()).unwrap_or_default(),
        assumptions: (trial.map(|trial| &trial.assumptions).or(data.peer.as_ref().map(|peer| &peer.assumptions)))
            .cloned()
            .unwrap_or_default(),
        warnings: Vec::new(),
        instructions: Sides::try_each(|side| Some(counts[side].as_ref()?.mean())),
        instructions_ci: Sides::try_each(|side| counts[side].as_ref()?.interval()),
        instruction_counter: counts.server.as_ref().and(run.header.plan.counter),
        instructions_adjusted: instructions::is_adjusted(run, index),
        starttls_ms: cell.preamble().starttls.and_then(|_| distribution(|sample| Some(sample.starttls.as_ref()?.ns))),
        starttls_bytes: Sides::try_each(|side| {
            samples::typical(data.successes().filter_map(|sample| Some(sample.starttls.as_ref()?.bytes[side])))
        }),
    };
    // Only its sender knows whether a QUIC datagram repeats an earlier one.
    result.path.retransmitted_percent.take_if(|_| cell.target().is_some() && cell.quic().is_some());
    result.warnings = warnings(run, index, leads, &result);
    result
}

/// Warns of the first time in a table whose ratio to the baseline is not the quotient of the two medians.
fn disagreeing_ratio(result: &CellResult, all: &[CellResult]) -> Option<Warning> {
    let versus = result.vs_baseline.as_ref().filter(|_| result.status == Status::Ok)?;
    let check = |figures, ratio, time: fn(&CellResult) -> &Option<Distribution>| {
        PairedRatio::check(figures, ratio, [result, &all[versus.cell]].map(|result| time(result).as_ref()?.median))
    };
    let first_byte = versus.first_byte_ratio.filter(|_| result.cell.is_judged_by_first_byte());
    let last_byte = versus.last_byte_ratio.filter(|_| result.cell.has_transfer());
    check("median times to the first byte", first_byte, |result| &result.first_byte_ms)
        .or_else(|| check("median handshake times", Some(versus.ratio), |result| &result.handshake_ms))
        .or_else(|| check("median times to the last byte", last_byte, |result| &result.last_byte_ms))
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

fn warnings(run: &Run, index: usize, leads: bool, result: &CellResult) -> Vec<Warning> {
    let data = &run.cells[index];
    let mut warnings = of_the_cell(run, index);
    if result.failure_causes.iter().any(|failure| failure.cause == Cause::ClientLimit) {
        warnings.push(Warning::ClientLimit);
    }
    if result.status != Status::Ok {
        return warnings;
    }

    let asked = result.cell.implementation.as_deref();
    for warning in result.implementations.iter().flat_map(|code| of_implementation(code, asked)) {
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
    warnings.extend(result.failure_causes.iter().map(|failure| Warning::Failures(failure.sentence(data.attempts()))));
    warnings.extend(shortfall(run, index, leads).map(Warning::Short));
    warnings.extend(instructions::warning(run, index));
    warnings.extend(of_the_machine(run));
    if result.cell.network != Network::Memory && data.batches.iter().any(|batch| batch.cores.len() == 1) {
        warnings.push(Warning::SharedCore);
    }
    warnings.extend(link_warnings(data, result));
    warnings.extend(bimodal(data, result));
    warnings
}

/// Warns if QUIC handshakes on a path that lost nothing took differing numbers of round trips.
fn bimodal(data: &CellData, result: &CellResult) -> Option<Warning> {
    let is_lossless = paths(data).all(|path| path.lost_packets.total() == 0 && !path.retransmitted);
    result.cell.quic().filter(|_| is_lossless && !result.cell.has_draws())?;
    let percent = mean(paths(data).map(|path| if Some(path.round_trips) == result.round_trips { 0.0 } else { 100.0 }))?;
    (percent >= BIMODAL_PERCENT).then_some(Warning::Bimodal(percent))
}

/// Warns where the emulated link, or the overlap of handshakes, distorted a figure.
fn link_warnings(data: &CellData, result: &CellResult) -> impl Iterator<Item = Warning> {
    let distortion = |delay_ns: fn(&PathSample) -> u64, times, names| {
        let delays_ms = sorted(paths(data).map(|path| delay_ns(path) as f64 / 1e6));
        distortion(times, names, |p| quantile(&delays_ms, p), is_distorting)
    };
    let late = distortion(|path| path.link_late_ns, &result.handshake_ms, ["median", "tail"]).or_else(|| {
        distortion(|path| path.connection_link_late_ns, &result.last_byte_ms, ["last byte", "last byte's tail"])
    });
    let queued = distortion(|path| path.queued_ns, &result.handshake_ms, ["median", "tail"]);
    let connections =
        data.samples().filter(|sample| sample.path.as_ref().is_some_and(|path| path.link_drops > 0)).count() as u64;
    let drops = (connections > 0).then_some(Warning::LinkDrops(connections));
    [late.map(Warning::LateLink), drops, queued.map(Warning::Overlap)].into_iter().flatten()
}
