//! Finds the warnings that several kinds of result have in common.

use pqshake_catalogue::{Kind, StandardisationStatus};
use pqshake_results::{Implementation, Run};

use super::warning::Warning;

/// A delay of pqshake's own spoils a figure once it is this fraction of it, and longer than [`SPOILING_MS`].
const SPOILING_FRACTION: f64 = 0.02;
/// The emulated link's stated accuracy.
const SPOILING_MS: f64 = 0.5;

/// The warnings about a cell that hold whatever was measured of it.
pub(super) fn of_the_cell(run: &Run, index: usize) -> Vec<Warning> {
    let mut warnings = of_the_run(run);
    warnings.extend(broken(run.header.plan.cells[index].cell.standing));
    warnings.extend(run.cells[index].trial.iter().flat_map(|trial| &trial.warnings).cloned().map(Warning::Trial));
    warnings.extend(run.cells[index].peer.iter().flat_map(|peer| &peer.warnings).cloned().map(Warning::Trial));
    if run.cells[index].peer.as_ref().is_some_and(|peer| peer.client_certificate_unused) {
        warnings.push(Warning::ClientCertificateUnused);
    }
    if run.header.plan.cells[index].cell.insecure {
        warnings.push(Warning::Insecure);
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
    busy.map(|(load, cores)| Warning::BusyMachine { load, cores }).into_iter().chain(resumed)
}

/// Whether a delay of the tool's own spoils a time.
pub(super) fn is_spoiling(delay_ms: f64, time_ms: f64) -> bool {
    delay_ms > SPOILING_MS.max(SPOILING_FRACTION * time_ms)
}

/// A warning if the algorithm is broken.
pub(super) fn broken(status: StandardisationStatus) -> Option<Warning> {
    (status == StandardisationStatus::Broken).then_some(Warning::Broken)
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
    let (algorithm, ran) = (code.algorithm.clone(), code.implementation.clone());
    let other = unmet.map(|asked| Warning::OtherCode { algorithm, asked: asked.into(), ran });
    code.slow_code.clone().map(Warning::SlowCode).into_iter().chain(other)
}
