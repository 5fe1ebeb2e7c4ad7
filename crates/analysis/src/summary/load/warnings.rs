//! Finds the reasons to doubt the result of a load test.

use super::LoadResult;
use super::slices::{TimeSlices, errors_at_light_load};
use crate::stats::Distribution;
use crate::summary::diagnostics::{is_spoiling, of_implementation, of_the_cell, of_the_machine};
use crate::summary::warning::{LoadWarning, SATURATED_PERCENT, Warning};
use pqshake_results::units::count;
use pqshake_results::{Histogram, LoadPhase, Run, Status, TimeSlice};

/// The percentage of resumed connections may miss the one asked for by this much.
const RESUMED_TOLERANCE_PERCENT: f64 = 2.0;
/// Late starts are worth a warning once they are this fraction of a time, and longer than [`LATE_MS`].
const LATE_FRACTION: f64 = 0.2;
const LATE_MS: f64 = 1.0;
/// Errors do not grow with load if light load has at least this many, and their rate at most doubles from there.
const MIN_LIGHT_ERRORS: u64 = 3;
const MAX_ERROR_GROWTH: f64 = 2.0;

/// The warnings about the cell at `index`, whose result is otherwise complete.
pub(super) fn of(run: &Run, index: usize, result: &LoadResult) -> Vec<Warning> {
    let mut warnings = of_the_cell(run, index);
    let attempts = result.handshakes + result.failures;
    let told = |detail: &str| result.reason.as_ref().is_some_and(|reason| reason.ends_with(detail));
    let failures = result.failure_causes.iter().filter(|failure| !told(&failure.detail));
    warnings.extend(failures.map(|failure| Warning::Failures(failure.sentence(attempts))));
    if result.status != Status::Ok {
        return warnings;
    }
    warnings.extend(
        result.implementations.iter().flat_map(|code| of_implementation(code, result.cell.implementation.as_deref())),
    );
    warnings.extend(of_the_machine(run));
    warnings.extend([bottleneck(result), resumption(result)].into_iter().flatten().map(Warning::Load));
    warnings.extend(overload(&run.cells[index].slices).into_iter().map(Warning::Load));
    if !result.curve.is_empty() && result.objective_per_s.is_none() {
        warnings.push(Warning::Load(LoadWarning::NoRateMeetsObjective));
    }

    let tally = |phase| TimeSlices::of(&run.cells[index].slices, phase).tally();
    let (main, seventy) = (tally(LoadPhase::Main), tally(LoadPhase::SeventyPercent));
    let is_late = |ms, time| ms > LATE_MS.max(LATE_FRACTION * time);
    let late = spoiled(&main.late_start_ns, &result.handshake_ms, is_late).or(spoiled(
        &seventy.late_start_ns,
        &result.at_70_percent_ms,
        is_late,
    ));
    if late.is_some() {
        warnings.push(Warning::Load(LoadWarning::LateStarts));
    }
    let late = spoiled(&main.late_link_ns, &result.handshake_ms, is_spoiling);
    warnings.extend(late.map(|(figure, ms)| Warning::LateLink { figure, ms }));
    if main.link_drops > 0 {
        warnings.push(Warning::Failures(format!(
            "the emulated link could not keep up, and dropped packets during {} connections; lower the load",
            count(main.link_drops)
        )));
    }
    warnings
}

/// Where the server fell behind, and whether its errors come without any overload. `all` are the slices of one cell.
fn overload(all: &[TimeSlice]) -> Vec<LoadWarning> {
    let mut warnings = Vec::new();
    let (light, main) = (errors_at_light_load(all), TimeSlices::of(all, LoadPhase::Main).errors());
    if light.count >= MIN_LIGHT_ERRORS && main.count > 0 && main.fraction() <= MAX_ERROR_GROWTH * light.fraction() {
        warnings.push(LoadWarning::ErrorsAtAnyLoad { light, main });
    }
    for (phase, warning) in [
        (LoadPhase::Main, LoadWarning::FallingBehind),
        (LoadPhase::SeventyPercent, LoadWarning::BehindAtSeventyPercent),
    ] {
        // A connection that fails at once waits in no queue, so it makes no time grow.
        let slices = TimeSlices::of(all, phase);
        if slices.keeps_up(light.fraction().max(slices.immediate_errors().fraction())) == Some(false) {
            warnings.push(warning);
        }
    }
    warnings
}

/// Warns if something other than the server's CPU may have limited the rate.
fn bottleneck(result: &LoadResult) -> Option<LoadWarning> {
    let client_is_saturated = result.busy_percent.client >= Some(SATURATED_PERCENT);
    match (result.connections, result.busy_percent.server) {
        (Some(_), Some(busy)) => (busy < SATURATED_PERCENT).then_some(LoadWarning::IdleServer { client_is_saturated }),
        _ if client_is_saturated => Some(LoadWarning::SaturatedClient),
        (connections, _) => connections.map(|_| LoadWarning::UnwatchedServer),
    }
}

fn resumption(result: &LoadResult) -> Option<LoadWarning> {
    let asked = result.cell.resumed_share();
    let reached = 100.0 * result.resumed_handshakes as f64 / result.handshakes as f64;
    ((reached - asked).abs() > RESUMED_TOLERANCE_PERCENT).then_some(LoadWarning::Resumed { asked, reached })
}

/// The first figure that the tool's own delays spoil, with that delay.
fn spoiled(
    delays: &Histogram,
    times: &Option<Distribution>,
    spoils: impl Fn(f64, f64) -> bool,
) -> Option<(&'static str, f64)> {
    let times = times.as_ref()?;
    [("median", 0.5, times.median), ("tail", 0.95, times.p95)].into_iter().find_map(|(figure, p, time)| {
        let ms = delays.percentile(p)?;
        spoils(ms, time?).then_some((figure, ms))
    })
}
