//! Finds the ratios that a reader would not get by dividing the two figures beside them, so that the result says why.

use std::fmt;

use super::{CellResult, LoadResult, Warning};
use crate::stats::Distribution;
use pqshake_results::Status;
use pqshake_results::units::figure;

/// Rounding two figures to three digits and their ratio to two decimals can part them by about this much.
const TOLERANCE: f64 = 0.015;

/// Why such a ratio differs from the quotient.
const REASON: &str = "the ratio is the median of each round's own ratio, which cancels changes in speed \
                      during the run, while each figure is of the whole run";

/// A ratio that was taken round by round, and the quotient of the two figures that it compares.
#[derive(Clone, Debug, PartialEq)]
pub struct PairedRatio {
    figures: &'static str,
    ratio: f64,
    quotient: f64,
}

impl PairedRatio {
    /// Its sentence without the numbers, which the rows of a table can share.
    pub fn note(&self) -> String {
        format!("dividing the {} does not give this row's ratio: {REASON}", self.figures)
    }
}

impl fmt::Display for PairedRatio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (figures, quotient, ratio) = (self.figures, figure(self.quotient), figure(self.ratio));
        write!(f, "dividing the {figures} gives {quotient}, not {ratio}: {REASON}")
    }
}

pub(super) fn check(figures: &'static str, ratio: Option<f64>, [own, base]: [Option<f64>; 2]) -> Option<Warning> {
    let (ratio, quotient) = (ratio?, own? / base?);
    ((ratio / quotient - 1.0).abs() > TOLERANCE).then_some(Warning::PairedRatio(PairedRatio {
        figures,
        ratio,
        quotient,
    }))
}

/// For the first time that tables show of this result and that disagrees.
pub(super) fn of_times(result: &CellResult, all: &[CellResult]) -> Option<Warning> {
    let versus = result.vs_baseline.as_ref().filter(|_| result.status == Status::Ok)?;
    let medians = |time: fn(&CellResult) -> &Option<Distribution>| {
        [result, &all[versus.cell]].map(|result| time(result).as_ref()?.median)
    };
    let cell = &result.cell;
    let first_byte = versus.first_byte_ratio.filter(|_| cell.is_judged_by_first_byte());
    let last_byte = versus.last_byte_ratio.filter(|_| cell.has_transfer());
    check("median times to the first byte", first_byte, medians(|own| &own.first_byte_ms))
        .or_else(|| check("median handshake times", Some(versus.ratio), medians(|own| &own.handshake_ms)))
        .or_else(|| check("median times to the last byte", last_byte, medians(|own| &own.last_byte_ms)))
}

pub(super) fn of_load(result: &LoadResult, all: &[LoadResult]) -> Option<Warning> {
    let versus = result.vs_baseline.as_ref().filter(|_| result.status == Status::Ok)?;
    let pair = [result, &all[versus.cell]];
    // At a fixed rate, no table compares the rates.
    let rate = Some(versus.ratio).filter(|_| result.offered_per_s.is_none());
    check("rates", rate, pair.map(|own| own.handshakes_per_s))
        .or_else(|| check("server's CPU times", versus.server_cpu_ratio, pair.map(|own| own.cpu_us.server)))
}
