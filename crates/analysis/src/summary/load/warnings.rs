//! Reasons to doubt the result of a load test, each with what to change.

use std::fmt;

use super::{LoadResult, TimeSlices, errors};
use crate::stats::{Distribution, Proportion};
use crate::summary::warnings::{Warning, is_spoiling, of_code, of_the_cell, of_the_machine};
use pqshake_results::units::{count, figure};
use pqshake_results::{Histogram, LoadPhase, Run, Status, TimeSlice};

/// A side that is this busy is the limit.
const FULL_PERCENT: f64 = 90.0;
/// The share of resumed connections may miss the one asked for by this much.
const RESUMED_TOLERANCE_PERCENT: f64 = 2.0;
/// Late starts are worth a warning once they are this share of a time, and this long.
const LATE_SHARE: f64 = 0.2;
const LATE_MS: f64 = 1.0;
/// Errors do not grow with load if light load has at least this many, and their share at most doubles from there.
const MIN_LIGHT_ERRORS: u64 = 3;
const MAX_ERROR_GROWTH: f64 = 2.0;

#[derive(Clone, Debug, PartialEq)]
pub enum LoadWarning {
    IdleServer { client_is_full: bool },
    UnwatchedServer,
    FullClient,
    LateStarts,
    FallingBehind,
    BehindAtSeventyPercent,
    ErrorsAtAnyLoad { light: Proportion, main: Proportion },
    Resumed { asked: f64, reached: f64 },
    NoRateMeetsObjective,
}

impl fmt::Display for LoadWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::IdleServer { client_is_full } => write!(
                f,
                "the server was under {FULL_PERCENT}% busy, so its capacity is higher than this rate; its CPU time \
                 per handshake still holds. {}",
                if *client_is_full {
                    "The client's CPU was the limit: give it more cores"
                } else {
                    "Raise --connections or the server's own limit on them, or correct --server-cores"
                }
            ),
            Self::UnwatchedServer => f.write_str(
                "the server's CPU was not watched, so this rate may be below its capacity; try more --connections, \
                 or add --server-pid",
            ),
            Self::FullClient => f.write_str("the client's CPU was the limit; add --threads, or cores for them"),
            Self::LateStarts => f.write_str(
                "the client started connections late, and that wait is part of the times at a fixed rate; stop \
                 other work, or add --threads",
            ),
            Self::FallingBehind => f.write_str(
                "fewer handshakes were completed than offered, so the times grow with the length of the load; lower \
                 --rate",
            ),
            Self::BehindAtSeventyPercent => f.write_str(
                "the server fell behind at 70% of its own rate, so the times at 70% are those of an overload; the \
                 machine's speed may have changed, so run it again",
            ),
            Self::ErrorsAtAnyLoad { light, main } => write!(
                f,
                "{:.1}% of the connections failed at light load and {:.1}% under the main load, so a lower rate will \
                 not remove these errors; look for their cause in the server's log",
                100.0 * light.share(),
                100.0 * main.share()
            ),
            Self::Resumed { asked, reached } => write!(
                f,
                "{}% of the handshakes resumed, not {asked}%, for lack of tickets that the server took; raise --duration",
                figure(*reached)
            ),
            Self::NoRateMeetsObjective => f.write_str("no rate that was tried meets the objective; see the curve"),
        }
    }
}

pub(super) fn of(run: &Run, index: usize, result: &LoadResult) -> Vec<Warning> {
    let mut warnings = of_the_cell(run, index);
    let attempts = result.handshakes + result.failures;
    let told = |detail: &str| result.reason.as_ref().is_some_and(|reason| reason.ends_with(detail));
    let failures = result.failure_causes.iter().filter(|failure| !told(&failure.detail));
    warnings.extend(failures.map(|failure| Warning::Failures(failure.sentence(attempts))));
    if result.status != Status::Ok {
        return warnings;
    }
    warnings
        .extend(result.implementations.iter().flat_map(|code| of_code(code, result.cell.implementation.as_deref())));
    warnings.extend(of_the_machine(run));
    warnings.extend([limit(result), resumption(result)].into_iter().flatten().map(Warning::Load));
    warnings.extend(overload(&run.cells[index].slices).into_iter().map(Warning::Load));
    if !result.curve.is_empty() && result.objective_per_s.is_none() {
        warnings.push(Warning::Load(LoadWarning::NoRateMeetsObjective));
    }

    let tally = |stretch| TimeSlices::of(&run.cells[index].slices, stretch).tally();
    let (main, seventy) = (tally(LoadPhase::Main), tally(LoadPhase::SeventyPercent));
    let is_late = |ms, time| ms > LATE_MS.max(LATE_SHARE * time);
    let late = spoiled(&main.late_start_ns, &result.handshake_ms, is_late).or(spoiled(
        &seventy.late_start_ns,
        &result.at_70_percent_ms,
        is_late,
    ));
    warnings.extend(late.map(|_| Warning::Load(LoadWarning::LateStarts)));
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
    let (light, main) = (errors::at_light_load(all), errors::of(&TimeSlices::of(all, LoadPhase::Main)));
    if light.count >= MIN_LIGHT_ERRORS && main.count > 0 && main.share() <= MAX_ERROR_GROWTH * light.share() {
        warnings.push(LoadWarning::ErrorsAtAnyLoad { light, main });
    }
    for (stretch, warning) in [
        (LoadPhase::Main, LoadWarning::FallingBehind),
        (LoadPhase::SeventyPercent, LoadWarning::BehindAtSeventyPercent),
    ] {
        // A connection that fails at once waits in no queue, so it makes no time grow.
        let slices = TimeSlices::of(all, stretch);
        if slices.keeps_up(light.share().max(errors::prompt(&slices).share())) == Some(false) {
            warnings.push(warning);
        }
    }
    warnings
}

fn limit(result: &LoadResult) -> Option<LoadWarning> {
    let client_is_full = result.busy_percent.client >= Some(FULL_PERCENT);
    match (result.connections, result.busy_percent.server) {
        (Some(_), Some(busy)) => (busy < FULL_PERCENT).then_some(LoadWarning::IdleServer { client_is_full }),
        _ if client_is_full => Some(LoadWarning::FullClient),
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
