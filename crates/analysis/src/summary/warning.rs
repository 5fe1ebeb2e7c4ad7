//! Reasons to doubt a result, each with what to change.

use pqshake_results::units::{figure, plural};
use serde::{Serialize, Serializer};
use thiserror::Error;

use super::precision::Shortfall;
use crate::stats::Proportion;

/// A side of a load test that is this busy is the bottleneck.
pub(super) const SATURATED_PERCENT: f64 = 90.0;

/// Rounding two figures to three digits and their ratio to two decimals can part them by about this much.
const RATIO_TOLERANCE: f64 = 0.015;

/// Why a ratio that was taken round by round differs from the quotient of two figures.
const PAIRED_REASON: &str = "the ratio is the median of each round's own ratio, which cancels changes in speed \
                             during the run, while each figure is of the whole run";

/// A reason to doubt a result. Its text, which is what the JSON holds, says what to change.
#[derive(Clone, Debug, PartialEq, Error)]
pub enum Warning {
    /// pqshake was built without optimisation.
    #[error("this build is not optimised, so its times are far too long; build with --release")]
    Unoptimized,
    /// Lines of the results file were left out.
    #[error("{0}")]
    Dropped(String),
    /// The untimed trial handshake found something about the chain, a limit, or an unasked HelloRetryRequest.
    #[error("{0}")]
    Trial(String),
    /// An algorithm is known to be broken.
    #[error("broken: SIKE and SIDH keys can be recovered on one core of an ordinary computer; never deploy them")]
    Broken,
    /// An algorithm does not exist.
    #[error("simulated: the algorithm does not exist, and its bytes and CPU times are those that the study declares")]
    Simulated,
    /// The client verified nothing.
    #[error("--insecure: the client checked no chain, name or signature")]
    Insecure,
    /// The client generated no key for each connection.
    #[error(
        "--reuse-shares: every connection sent the same key share, so the client's CPU time and the handshake times \
         leave out key generation; the server's work is unchanged"
    )]
    ReusedShares,
    /// mTLS was asked for, but the server sent no CertificateRequest.
    #[error(
        "the server asked for no client certificate, so none was sent and this is not mutual TLS (mTLS); make the \
         server ask for one, or leave out --cert and --key"
    )]
    ClientCertificateUnused,
    /// A warning that only a load test can have.
    #[error("{0}")]
    Load(LoadWarning),
    /// An implementation is known to be slow, for the reason given.
    #[error("slow code: {0}")]
    SlowImplementation(String),
    /// `--impl` asked for another implementation than the one that ran, as the sentence says.
    #[error("{0}")]
    OtherImplementation(String),
    /// Some attempts failed, as the sentence says.
    #[error("{0}")]
    Failures(String),
    /// pqshake ran out of ports or file descriptors.
    #[error("pqshake itself ran out of ports or file descriptors; raise `ulimit -n`, or add --sequential")]
    ClientLimit,
    /// On a path that loses nothing, this percentage took another number of round trips than the typical sample.
    #[error(
        "{0:.0}% of the handshakes took another number of round trips, since QUIC's pacing and timers fell \
         differently in them; the times are in two groups, so see --details"
    )]
    Bimodal(f64),
    /// Sampling ended before it reached its goal.
    #[error("{0}")]
    Short(Shortfall),
    /// The run counts instructions, but cannot count these, for the reason given.
    #[error("its instructions are not counted, since {0}")]
    NotCounted(&'static str),
    /// The confidence interval of a count of instructions is this many percent wide, either way.
    #[error(
        "its count of instructions varies with the keys and the random numbers, and is known only to ±{}%",
        figure(*.0)
    )]
    ImpreciseCount(f64),
    /// A ratio is not the quotient of the two figures beside it.
    #[error("{0}")]
    PairedRatio(PairedRatio),
    /// The load average before the run, which comes first, was above the number of cores.
    #[error(
        "the machine was busy (load {:.1} on {}); trust ratios more than times, or run when it is idle",
        .0, plural(*.1, "core")
    )]
    BusyMachine(f64, u64),
    /// The run was interrupted, and completed with `--resume`.
    #[error("the run was interrupted and resumed, so its rounds were not all taken at the same time")]
    Resumed,
    /// Each of several jobs had only one core, for both sides of its connections on loopback.
    #[error(
        "with --jobs, the client and the server shared one core, so the client could not check the chain while the \
         server signed. That lengthens handshakes with large chains, such as ML-DSA's; leave out --jobs, or use at most \
         half as many jobs as there are physical cores"
    )]
    SharedCore,
    /// The emulated link delivered packets late.
    #[error(
        "the emulated link ran {} ms late, which distorts the {}; stop other work, or limit --bandwidth",
        figure(.0.delay_ms), .0.statistic
    )]
    LateLink(Distortion),
    /// The emulated link dropped packets by accident during so many connections.
    #[error(
        "the emulated link could not keep up and dropped packets during {}, which distorts their times; limit \
         --bandwidth",
        plural(*.0, "connection")
    )]
    LinkDrops(u64),
    /// Concurrent handshakes waited for each other.
    #[error(
        "overlapping handshakes delayed each other by about {} ms, which distorts the {}; add --sequential",
        figure(.0.delay_ms), .0.statistic
    )]
    Overlap(Distortion),
}

/// A delay of pqshake's own that is long enough to distort a measured time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Distortion {
    /// The name of what is distorted, such as "median".
    pub(super) statistic: &'static str,
    pub(super) delay_ms: f64,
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
            Self::Short(Shortfall::Precision(_, wanted_percent)) => {
                format!("the CI is wider than ±{wanted_percent}%; allow more time with --budget")
            }
            Self::PairedRatio(PairedRatio { figures, .. }) => {
                format!("dividing the {figures} does not give this row's ratio: {PAIRED_REASON}")
            }
            Self::LateLink(Distortion { statistic, .. }) => {
                format!(
                    "the emulated link ran late, which distorts the {statistic}; stop other work, or limit --bandwidth"
                )
            }
            Self::Overlap(Distortion { statistic, .. }) => {
                format!("overlapping handshakes delayed each other, which distorts the {statistic}; add --sequential")
            }
            other => other.to_string(),
        }
    }
}

/// A ratio that was taken round by round, and that differs from the quotient of the two figures that it compares.
#[derive(Clone, Debug, PartialEq, Error)]
#[error("dividing the {figures} gives {}, not {}: {}", figure(*.quotient), figure(*.ratio), PAIRED_REASON)]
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

/// A reason to doubt the result of a load test.
#[derive(Clone, Debug, PartialEq, Error)]
pub enum LoadWarning {
    /// A closed-loop load saturated neither side.
    #[error("{}. Raise --connections or the server's own limit on them, or correct --server-cores", idle_server())]
    IdleServer,
    /// A closed-loop load saturated the load generator, and not the server.
    #[error("{}. The client's CPU was the limit: give it more cores", idle_server())]
    IdleServerAndSaturatedClient,
    /// The server's CPU time is not known.
    #[error(
        "the server's CPU time was not measured, so this rate may be below its capacity; try more --connections, or \
         add --server-pid"
    )]
    UnknownServerCpu,
    /// The load generator was the bottleneck.
    #[error("the client's CPU was the limit; add --threads, or cores for them")]
    SaturatedClient,
    /// Connections started later than scheduled.
    #[error(
        "the client started connections late, and that wait is part of the times at a fixed rate; stop other work, or \
         add --threads"
    )]
    LateStarts,
    /// The server completed fewer handshakes than the main phase offered.
    #[error(
        "fewer handshakes were completed than offered, so the times grow with the length of the load; lower --rate"
    )]
    FallingBehind,
    /// The server fell behind at 70% of its measured capacity.
    #[error(
        "the server fell behind at 70% of its own rate, so the times at 70% are those of an overload; the machine's \
         speed may have changed, so run it again"
    )]
    BehindAtSeventyPercent,
    /// The errors at light load, which come first, are about as frequent as those under the main load.
    #[error(
        "{:.1}% of the connections failed at light load and {:.1}% under the main load, so a lower rate will not \
         remove these errors; look for their cause in the server's log",
        .0.percent(), .1.percent()
    )]
    ErrorsAtAnyLoad(Proportion, Proportion),
    /// The percentage of handshakes that resumed, which comes first, is not the one asked for.
    #[error(
        "{}% of the handshakes resumed, not {}%, for lack of tickets that the server accepted; raise --duration",
        figure(*.0), .1
    )]
    Resumed(f64, f64),
    /// No step of the search met the latency objective.
    #[error("no rate that was tried meets the objective; see the curve")]
    NoRateMeetsObjective,
}

fn idle_server() -> String {
    format!(
        "the server was under {SATURATED_PERCENT}% busy, so its capacity is higher than this rate; its CPU time per \
         handshake still holds"
    )
}
