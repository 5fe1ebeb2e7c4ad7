//! Reasons to doubt a result, each with what to change.

use std::fmt;

use pqshake_catalogue::{Kind, StandardisationStatus};
use serde::{Serialize, Serializer};

use super::figures::paths;
use super::{CellResult, LoadWarning, PairedRatio, Shortfall, shortfall};
use crate::stats::{Distribution, MIN_ROUNDS, TAIL_SAMPLES, mean, quantile, sorted};
use pqshake_results::units::{count, figure, plural};
use pqshake_results::{Cause, CellData, Implementation, PathSample, Run, Status};

/// The tool's own delay spoils a figure once it is this share of it...
const SPOILING_SHARE: f64 = 0.02;
/// ...and more than the link's stated accuracy.
const SPOILING_MS: f64 = 0.5;
/// So many slower or faster handshakes reach a stated percentile.
const SPLIT_PERCENT: f64 = 5.0;

const SHORT_REMEDY: &str = "--resume completes a run that was cut short; if the budget is spent, start a new run \
                            with a larger --budget";

#[derive(Clone, Debug, PartialEq)]
pub enum Warning {
    Unoptimized,
    /// Lines of the results file were left out.
    Dropped(String),
    /// From the trial: about the chain, a limit, or an unasked retry.
    Trial(String),
    Broken,
    Insecure,
    ClientCertificateUnused,
    Load(LoadWarning),
    SlowCode(String),
    /// `--impl` asked for other code than ran.
    OtherCode {
        algorithm: String,
        asked: String,
        ran: String,
    },
    Failures(String),
    ClientLimit,
    /// On a path that loses nothing, this share took another number of round trips than the typical sample.
    Split {
        percent: f64,
    },
    Short(Shortfall),
    PairedRatio(PairedRatio),
    BusyMachine {
        load: f64,
        cores: usize,
    },
    Resumed,
    LateLink {
        figure: &'static str,
        ms: f64,
    },
    LinkDrops {
        connections: u64,
    },
    Overlap {
        figure: &'static str,
        ms: f64,
    },
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unoptimized => {
                f.write_str("this build is not optimised, so its times are far too long; build with --release")
            }
            Self::Dropped(text) | Self::Trial(text) | Self::Failures(text) => f.write_str(text),
            Self::Broken => f.write_str(
                "broken: SIKE and SIDH keys can be recovered on one core of an ordinary computer; never deploy them",
            ),
            Self::Insecure => f.write_str("--insecure: the client checked no chain, name or signature"),
            Self::ClientCertificateUnused => f.write_str(
                "the server asked for no client certificate, so none was sent and this is not mutual TLS (mTLS); make \
                 the server ask for one, or leave out --cert and --key",
            ),
            Self::Load(warning) => warning.fmt(f),
            Self::PairedRatio(ratio) => ratio.fmt(f),
            Self::OtherCode { algorithm, asked, ran } => {
                write!(f, "`--impl {asked}` has no code for {algorithm}, which ran on {ran}")
            }
            Self::SlowCode(text) => write!(f, "slow code: {text}"),
            Self::ClientLimit => {
                f.write_str("pqshake itself ran out of ports or descriptors; raise `ulimit -n`, or add --sequential")
            }
            Self::Split { percent } => write!(
                f,
                "{percent:.0}% of the handshakes took another number of round trips, since QUIC's pacing and timers fell differently in them; the times are in two groups, so see --details"
            ),
            Self::Short(Shortfall::Samples { taken, wanted }) => {
                write!(f, "stopped at {} of {} samples; {SHORT_REMEDY}", count(*taken), count(*wanted))
            }
            Self::Short(Shortfall::Windows { taken, wanted }) => {
                write!(f, "stopped at {taken} of {wanted} windows; {SHORT_REMEDY}")
            }
            Self::Short(Shortfall::NoInterval) => {
                write!(f, "missed its precision: an interval needs {MIN_ROUNDS} good rounds; raise --budget")
            }
            Self::Short(Shortfall::Precision { reached_percent, wanted_percent }) => {
                write!(
                    f,
                    "missed its precision of ±{wanted_percent}% and reached ±{}%; raise --budget",
                    figure(*reached_percent)
                )
            }
            Self::Short(Shortfall::Tail { taken }) => {
                write!(
                    f,
                    "missed its precision: an interval for p95 needs {TAIL_SAMPLES} samples and there are {taken}; raise --budget"
                )
            }
            Self::BusyMachine { load, cores } => {
                write!(
                    f,
                    "the machine was busy (load {load:.1} on {}); trust ratios more than times, or run when it is idle",
                    plural(*cores as u64, "core")
                )
            }
            Self::Resumed => f.write_str("the run was resumed, so its rounds were not taken in one stretch"),
            Self::LateLink { figure: spoiled, ms } => write!(
                f,
                "the emulated link ran {} ms late, which spoils the {spoiled}; stop other work, or limit --bandwidth",
                figure(*ms)
            ),
            Self::LinkDrops { connections } => write!(
                f,
                "the emulated link could not keep up and dropped packets during {}, which spoils them; limit --bandwidth",
                plural(*connections, "connection")
            ),
            Self::Overlap { figure: spoiled, ms } => {
                write!(
                    f,
                    "overlapping handshakes delayed each other by about {} ms, which spoils the {spoiled}; add --sequential",
                    figure(*ms)
                )
            }
        }
    }
}

impl Serialize for Warning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

pub(super) fn of(run: &Run, index: usize, leads: bool, result: &CellResult) -> Vec<Warning> {
    let data = &run.cells[index];
    let mut warnings = of_the_cell(run, index);
    if result.failure_causes.iter().any(|failure| failure.cause == Cause::ClientLimit) {
        warnings.push(Warning::ClientLimit);
    }
    if result.status != Status::Ok {
        return warnings;
    }

    for warning in result.implementations.iter().flat_map(|code| of_code(code, result.cell.implementation.as_deref())) {
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
    warnings.extend(result.failure_causes.iter().map(|failure| Warning::Failures(failure.sentence(data.attempts()))));
    warnings.extend(shortfall(run, index, leads).map(Warning::Short));
    warnings.extend(of_the_machine(run));
    warnings.extend(link_warnings(data, result));
    warnings.extend(split(data, result));
    warnings
}

fn split(data: &CellData, result: &CellResult) -> Option<Warning> {
    result.cell.quic().filter(|_| paths(data).all(|path| path.lost_packets.total() == 0 && !path.retransmitted))?;
    let percent = mean(paths(data).map(|path| if Some(path.round_trips) == result.round_trips { 0.0 } else { 100.0 }))?;
    (percent >= SPLIT_PERCENT).then_some(Warning::Split { percent })
}

/// Those that hold whatever was measured of it.
pub(super) fn of_the_cell(run: &Run, index: usize) -> Vec<Warning> {
    let mut warnings = of_the_run(run);
    warnings.extend(broken(run.header.plan.cells[index].cell.standing));
    warnings.extend(run.cells[index].trial.iter().flat_map(|trial| &trial.warnings).cloned().map(Warning::Trial));
    warnings.extend(run.cells[index].peer.iter().flat_map(|peer| &peer.warnings).cloned().map(Warning::Trial));
    if run.cells[index].peer.as_ref().is_some_and(|peer| peer.client_certificate_unused) {
        warnings.push(Warning::ClientCertificateUnused);
    }
    warnings.extend(run.header.plan.cells[index].cell.insecure.then_some(Warning::Insecure));
    warnings
}

/// Those about the build and the results file, which hold for every result.
pub(super) fn of_the_run(run: &Run) -> Vec<Warning> {
    let unoptimized = (!run.header.environment.optimized_build).then_some(Warning::Unoptimized);
    unoptimized.into_iter().chain(run.dropped.iter().cloned().map(Warning::Dropped)).collect()
}

pub(super) fn of_the_machine(run: &Run) -> impl Iterator<Item = Warning> {
    let environment = &run.header.environment;
    let busy = environment.load_average.zip(environment.cores).filter(|&(load, cores)| load > cores as f64);
    let resumed = (!run.resumptions.is_empty()).then_some(Warning::Resumed);
    busy.map(|(load, cores)| Warning::BusyMachine { load, cores }).into_iter().chain(resumed)
}

/// Whether a delay of the tool's own spoils a time.
pub(super) fn is_spoiling(delay_ms: f64, time_ms: f64) -> bool {
    delay_ms > SPOILING_MS.max(SPOILING_SHARE * time_ms)
}

pub fn broken(standing: StandardisationStatus) -> Option<Warning> {
    (standing == StandardisationStatus::Broken).then_some(Warning::Broken)
}

/// A classical algorithm is only ever the yardstick, so nobody expects `--impl` to change it.
pub(super) fn of_code(code: &Implementation, asked: Option<&str>) -> impl Iterator<Item = Warning> + use<> {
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

fn link_warnings(data: &CellData, result: &CellResult) -> impl Iterator<Item = Warning> {
    let spoils = |delay: fn(&PathSample) -> u64, times: &Option<Distribution>, names: [&'static str; 2]| {
        let times = times.as_ref()?;
        let delays = sorted(paths(data).map(|path| delay(path) as f64 / 1e6));
        [(names[0], 0.5, times.median), (names[1], 0.95, times.p95)].into_iter().find_map(|(figure, p, time)| {
            let ms = quantile(&delays, p)?;
            is_spoiling(ms, time?).then_some((figure, ms))
        })
    };
    let late = spoils(|path| path.link_late_ns, &result.handshake_ms, ["median", "tail"]).or_else(|| {
        spoils(|path| path.connection_link_late_ns, &result.last_byte_ms, ["last byte", "last byte's tail"])
    });
    let queued = spoils(|path| path.queued_ns, &result.handshake_ms, ["median", "tail"]);
    let connections =
        data.samples().filter(|sample| sample.path.as_ref().is_some_and(|path| path.link_drops > 0)).count() as u64;
    [
        late.map(|(figure, ms)| Warning::LateLink { figure, ms }),
        (connections > 0).then_some(Warning::LinkDrops { connections }),
        queued.map(|(figure, ms)| Warning::Overlap { figure, ms }),
    ]
    .into_iter()
    .flatten()
}
