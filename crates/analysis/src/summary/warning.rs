//! Reasons to doubt a result, each with what to change.

use std::fmt;

use pqshake_results::units::{count, figure, plural};
use serde::{Serialize, Serializer};

use super::precision::Shortfall;
use crate::stats::{MIN_ROUNDS, Proportion, TAIL_SAMPLES};

/// A side of a load test that is this busy is the bottleneck.
pub(super) const SATURATED_PERCENT: f64 = 90.0;

/// Rounding two figures to three digits and their ratio to two decimals can part them by about this much.
const RATIO_TOLERANCE: f64 = 0.015;

/// Why a ratio that was taken round by round differs from the quotient of two figures.
const PAIRED_REASON: &str = "the ratio is the median of each round's own ratio, which cancels changes in speed \
                             during the run, while each figure is of the whole run";

const SHORT_REMEDY: &str = "--resume completes a run that was cut short; if the budget is spent, start a new run \
                            with a larger --budget";

/// A reason to doubt a result. Its text, which is what the JSON holds, says what to change.
#[derive(Clone, Debug, PartialEq)]
pub enum Warning {
    /// pqshake was built without optimisation.
    Unoptimized,
    /// Lines of the results file were left out.
    Dropped(String),
    /// The untimed trial handshake found something about the chain, a limit, or an unasked HelloRetryRequest.
    Trial(String),
    /// An algorithm is known to be broken.
    Broken,
    /// The client verified nothing.
    Insecure,
    /// mTLS was asked for, but the server sent no CertificateRequest.
    ClientCertificateUnused,
    Load(LoadWarning),
    /// An implementation is known to be slow, for the reason given.
    SlowCode(String),
    /// `--impl` asked for another implementation than the one that ran.
    OtherCode {
        algorithm: String,
        asked: String,
        ran: String,
    },
    /// Some attempts failed, as the sentence says.
    Failures(String),
    /// pqshake ran out of ports or file descriptors.
    ClientLimit,
    /// On a path that loses nothing, this percentage took another number of round trips than the typical sample.
    Split {
        percent: f64,
    },
    /// Sampling ended before it reached its goal.
    Short(Shortfall),
    PairedRatio(PairedRatio),
    /// The load average before the run was above the number of cores.
    BusyMachine {
        load: f64,
        cores: usize,
    },
    /// The run was interrupted, and completed with `--resume`.
    Resumed,
    /// The emulated link delivered packets `ms` late, enough to distort the named figure.
    LateLink {
        figure: &'static str,
        ms: f64,
    },
    /// The emulated link dropped packets by accident during so many connections.
    LinkDrops {
        connections: u64,
    },
    /// Concurrent handshakes waited `ms` for each other, enough to distort the named figure.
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
                write!(f, "`--impl {asked}` has no implementation of {algorithm}, which ran on {ran}")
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
                write!(f, "missed its precision: a confidence interval needs {MIN_ROUNDS} good rounds; raise --budget")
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
                    "missed its precision: a confidence interval for p95 needs {TAIL_SAMPLES} samples and there are {taken}; raise --budget"
                )
            }
            Self::BusyMachine { load, cores } => {
                write!(
                    f,
                    "the machine was busy (load {load:.1} on {}); trust ratios more than times, or run when it is idle",
                    plural(*cores as u64, "core")
                )
            }
            Self::Resumed => f.write_str("the run was resumed, so its rounds were not taken in one sitting"),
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

impl Warning {
    /// The text without this result's own figures, which tables show elsewhere and scripts find in the JSON.
    pub(super) fn without_figures(&self) -> String {
        match self {
            Self::Short(Shortfall::Precision { wanted_percent, .. }) => {
                format!("missed its precision of ±{wanted_percent}%; raise --budget")
            }
            Self::PairedRatio(PairedRatio { figures, .. }) => {
                format!("dividing the {figures} does not give this row's ratio: {PAIRED_REASON}")
            }
            Self::LateLink { figure, .. } => {
                format!("the emulated link ran late, which spoils the {figure}; stop other work, or limit --bandwidth")
            }
            Self::Overlap { figure, .. } => {
                format!("overlapping handshakes delayed each other, which spoils the {figure}; add --sequential")
            }
            other => other.to_string(),
        }
    }
}

/// A ratio that was taken round by round, and that differs from the quotient of the two figures that it compares.
#[derive(Clone, Debug, PartialEq)]
pub struct PairedRatio {
    figures: &'static str,
    ratio: f64,
    quotient: f64,
}

impl PairedRatio {
    /// Warns if a reader who divides the two values would not get `ratio`. `figures` names those values.
    pub(super) fn check(figures: &'static str, ratio: Option<f64>, [value, base]: [Option<f64>; 2]) -> Option<Warning> {
        let (ratio, quotient) = (ratio?, value? / base?);
        let disagrees = (ratio / quotient - 1.0).abs() > RATIO_TOLERANCE;
        disagrees.then_some(Warning::PairedRatio(Self { figures, ratio, quotient }))
    }

    /// Whether any of a result's warnings is about such a ratio.
    pub(crate) fn is_among(warnings: &[Warning]) -> bool {
        warnings.iter().any(|warning| matches!(warning, Warning::PairedRatio(_)))
    }
}

impl fmt::Display for PairedRatio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (figures, quotient, ratio) = (self.figures, figure(self.quotient), figure(self.ratio));
        write!(f, "dividing the {figures} gives {quotient}, not {ratio}: {PAIRED_REASON}")
    }
}

/// A reason to doubt the result of a load test.
#[derive(Clone, Debug, PartialEq)]
pub enum LoadWarning {
    /// A closed-loop load did not saturate the server.
    IdleServer { client_is_saturated: bool },
    /// The server's CPU time is not known.
    UnwatchedServer,
    /// The load generator was the bottleneck.
    SaturatedClient,
    /// Connections started later than scheduled.
    LateStarts,
    /// The server completed fewer handshakes than the main phase offered.
    FallingBehind,
    /// The server fell behind at 70% of its measured capacity.
    BehindAtSeventyPercent,
    /// Connections fail about as often at light load as under the main load.
    ErrorsAtAnyLoad { light: Proportion, main: Proportion },
    /// The percentage of resumed handshakes is not the one asked for.
    Resumed { asked: f64, reached: f64 },
    /// No step of the search met the latency objective.
    NoRateMeetsObjective,
}

impl fmt::Display for LoadWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::IdleServer { client_is_saturated } => write!(
                f,
                "the server was under {SATURATED_PERCENT}% busy, so its capacity is higher than this rate; its CPU time \
                 per handshake still holds. {}",
                if *client_is_saturated {
                    "The client's CPU was the limit: give it more cores"
                } else {
                    "Raise --connections or the server's own limit on them, or correct --server-cores"
                }
            ),
            Self::UnwatchedServer => f.write_str(
                "the server's CPU was not watched, so this rate may be below its capacity; try more --connections, \
                 or add --server-pid",
            ),
            Self::SaturatedClient => f.write_str("the client's CPU was the limit; add --threads, or cores for them"),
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
                100.0 * light.fraction(),
                100.0 * main.fraction()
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
