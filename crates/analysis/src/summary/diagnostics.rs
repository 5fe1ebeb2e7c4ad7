//! Finds the warnings that several kinds of result have in common.

use pqshake_catalogue::{Kind, StandardisationStatus};
use pqshake_results::{Implementation, Run};

use super::warning::{Distortion, Warning};
use crate::stats::Distribution;

/// A delay of pqshake's own distorts a time once it is this fraction of it, and longer than [`DISTORTING_MS`].
const DISTORTING_FRACTION: f64 = 0.02;
/// The emulated link's stated accuracy.
const DISTORTING_MS: f64 = 0.5;

/// The warnings about a cell that hold whatever was measured of it.
pub(super) fn of_the_cell(run: &Run, index: usize) -> Vec<Warning> {
    let mut warnings = of_the_run(run);
    let cell = &run.header.plan.cells[index].cell;
    warnings.extend(of_status(cell.standardisation));
    if !cell.simulated.is_empty() && !warnings.contains(&Warning::Simulated) {
        warnings.push(Warning::Simulated);
    }
    warnings.extend(run.cells[index].trial.iter().flat_map(|trial| &trial.warnings).cloned().map(Warning::Trial));
    warnings.extend(run.cells[index].peer.iter().flat_map(|peer| &peer.warnings).cloned().map(Warning::Trial));
    if run.cells[index].peer.as_ref().is_some_and(|peer| peer.client_certificate_unused) {
        warnings.push(Warning::ClientCertificateUnused);
    }
    if cell.insecure {
        warnings.push(Warning::Insecure);
    }
    if cell.reuse_shares {
        warnings.push(Warning::ReusedShares);
    }
    warnings
}

/// The warnings about the build and the results file, which hold for every result.
pub(super) fn of_the_run(run: &Run) -> Vec<Warning> {
    let unoptimized = (!run.header.environment.optimized_build).then_some(Warning::Unoptimized);
    unoptimized.into_iter().chain(run.dropped.iter().cloned().map(Warning::Dropped)).collect()
}

/// The warnings that cast doubt on every time that the run took.
pub(super) fn of_the_machine(run: &Run) -> impl Iterator<Item = Warning> {
    let environment = &run.header.environment;
    let busy = environment.load_average.zip(environment.cores).filter(|&(load, cores)| load > cores as f64);
    let resumed = (!run.resumptions.is_empty()).then_some(Warning::Resumed);
    busy.map(|(load, cores)| Warning::BusyMachine(load, cores as u64)).into_iter().chain(resumed)
}

/// Whether a delay of the tool's own distorts a time.
pub(super) fn is_distorting(delay_ms: f64, time_ms: f64) -> bool {
    delay_ms > DISTORTING_MS.max(DISTORTING_FRACTION * time_ms)
}

/// The first of the median and p95 of `times` that the same quantile of a delay `distorts`. `names` name the two.
pub(super) fn distortion(
    times: &Option<Distribution>,
    names: [&'static str; 2],
    delay_quantile_ms: impl Fn(f64) -> Option<f64>,
    distorts: fn(f64, f64) -> bool,
) -> Option<Distortion> {
    let times = times.as_ref()?;
    [(names[0], 0.5, times.median), (names[1], 0.95, times.p95)].into_iter().find_map(|(statistic, p, time)| {
        let delay_ms = delay_quantile_ms(p)?;
        distorts(delay_ms, time?).then_some(Distortion { statistic, delay_ms })
    })
}

/// A warning if the algorithm is broken or simulated.
pub(super) fn of_status(status: StandardisationStatus) -> Option<Warning> {
    match status {
        StandardisationStatus::Broken => Some(Warning::Broken),
        StandardisationStatus::Simulated => Some(Warning::Simulated),
        _ => None,
    }
}

/// The warnings about an implementation that is slow, or is not the one that `--impl` asked for. A classical algorithm
/// is only ever the baseline, so nobody expects `--impl` to change it.
pub(super) fn of_implementation(code: &Implementation, asked: Option<&str>) -> impl Iterator<Item = Warning> + use<> {
    let unmet = asked.filter(|&asked| match asked {
        _ if code.kind == Kind::Classical => false,
        "portable" => code.optimized == Some(true),
        "optimized" => code.optimized == Some(false) && code.slow_code.is_none(),
        provider => !code.implementation.starts_with(provider),
    });
    let Implementation { algorithm, implementation: ran, .. } = code;
    let other = unmet.map(|asked| format!("`--impl {asked}` has no implementation of {algorithm}, which ran on {ran}"));
    code.slow_code.clone().map(Warning::SlowImplementation).into_iter().chain(other.map(Warning::OtherImplementation))
}
