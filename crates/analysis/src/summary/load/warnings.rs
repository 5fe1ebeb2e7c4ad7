//! Finds the reasons to doubt the result of a load test.

use pqshake_results::units::count;
use pqshake_results::{Histogram, LoadPhase, Run, Status, TimeSlice};

use super::LoadResult;
use super::slices::{TimeSlices, errors_at_light_load};

use crate::summary::diagnostics::{distortion, is_distorting, of_implementation, of_the_cell, of_the_machine};
use crate::summary::warning::{LoadWarning, SATURATED_PERCENT, Warning};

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

    let counts = |phase| TimeSlices::of(&run.cells[index].slices, phase).counts();
    let (main, seventy) = (counts(LoadPhase::Main), counts(LoadPhase::SeventyPercent));
    let distortion = |delays: &Histogram, times, distorts: fn(f64, f64) -> bool| {
        distortion(times, ["median", "tail"], |p| delays.percentile(p), distorts)
    };
    let is_late = |delay_ms: f64, time_ms: f64| delay_ms > LATE_MS.max(LATE_FRACTION * time_ms);
    let phases = [(&main, &result.handshake_ms), (&seventy, &result.at_70_percent_ms)];
    if phases.into_iter().any(|(counts, times)| distortion(&counts.late_start_ns, times, is_late).is_some()) {
        warnings.push(Warning::Load(LoadWarning::LateStarts));
    }
    warnings.extend(distortion(&main.late_link_ns, &result.handshake_ms, is_distorting).map(Warning::LateLink));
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
        warnings.push(LoadWarning::ErrorsAtAnyLoad(light, main));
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
        (Some(_), Some(SATURATED_PERCENT..)) => None,
        (Some(_), Some(_)) if client_is_saturated => Some(LoadWarning::IdleServerAndSaturatedClient),
        (Some(_), Some(_)) => Some(LoadWarning::IdleServer),
        _ if client_is_saturated => Some(LoadWarning::SaturatedClient),
        (connections, _) => connections.map(|_| LoadWarning::UnknownServerCpu),
    }
}

fn resumption(result: &LoadResult) -> Option<LoadWarning> {
    let asked = result.cell.resumed_share();
    let reached = 100.0 * result.resumed_handshakes as f64 / result.handshakes as f64;
    ((reached - asked).abs() > RESUMED_TOLERANCE_PERCENT).then_some(LoadWarning::Resumed(reached, asked))
}
