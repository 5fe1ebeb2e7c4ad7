//! What stands out among the handshakes of one section: what post-quantum algorithms add, and extra round trips.

use pqshake_catalogue::Catalogue;
use pqshake_results::{Prediction, Status, Transport};

use super::range::{Measured, Range};
use crate::protection::Protection;
use crate::section::Section;
use crate::stats::{Interval, includes_one};
use crate::summary::{CellResult, Milestone, PairedRatio};

/// The findings of one section. At least one of them is present.
#[derive(Clone, Debug)]
pub struct SectionFindings {
    /// The network's name where that tells the section from the others, and otherwise its heading.
    pub place: String,
    /// The number of its cells.
    pub cells: usize,
    /// The point up to which its times are given.
    pub milestone: Milestone,
    /// The cells worth naming, each with why, if they are compared with a baseline.
    pub highlights: Vec<(Highlight, Cost)>,
    /// The median times in ms, if the cells are compared with nothing.
    pub times: Option<Range>,
    /// The cells whose server's flight costs an extra round trip.
    pub extra_round_trips: Option<ExtraRoundTrips>,
    /// In how many cells the client's certificates take an extra round trip to reach the server.
    pub slow_client_flights: usize,
}

/// Why a cell is named. Where several cells are of one of the first three kinds, the fastest is named.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Highlight {
    /// Unlike the baseline, it has a post-quantum key exchange, and its signature is classical.
    KeyExchangeAlone,
    /// Unlike the baseline, it has a post-quantum signature.
    Certificates,
    /// No cell has more protection than the baseline.
    Alternative,
    /// It is the slowest cell, and is not named for another reason.
    Slowest,
}

/// What a cell costs beyond its baseline.
#[derive(Clone, Debug)]
pub struct Cost {
    /// The name of the configuration.
    pub name: String,
    /// Whether other cells are of the kind that this one is named for.
    pub is_one_of_several: bool,
    /// The ratio of its time to the baseline's.
    pub ratio: f64,
    /// The 95% confidence interval of the ratio.
    pub ci: Option<Interval>,
    /// The time that it adds, which is negative if it is faster.
    pub added_ms: f64,
    /// Whether the confidence interval leaves no room for equal times.
    pub is_significant: bool,
    /// Whether a ratio, taken round by round, differs from the quotient of the medians.
    pub is_paired: bool,
    /// The ratio of the server's CPU times, and the bytes added by both sides. `None` on an emulated path.
    pub server_cpu_and_bytes: Option<(f64, i64)>,
}

/// The cells whose server's first flight passes a limit of the transport.
#[derive(Clone, Debug)]
pub struct ExtraRoundTrips {
    /// How many there are.
    pub cells: usize,
    /// The limit that they pass.
    pub limit: FlightLimit,
    /// Whether the round trips of all those cells were counted, and not only predicted.
    pub is_measured: bool,
    /// Whether they ran on emulated paths.
    pub is_emulated: bool,
    /// The name of the one with the smallest flight.
    pub name: String,
    /// That cell's transport.
    pub transport: Transport,
    /// That cell's flight and round trips, by a model of the transport.
    pub prediction: Prediction,
}

/// What limits the first flights of those cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FlightLimit {
    /// The cells are on different transports.
    Various,
    /// TCP's initial congestion window.
    TcpInitcwnd,
    /// That window, or for some of the cells the client's receive window.
    TcpInitcwndOrReceiveWindow,
    /// QUIC's limit of three times what an unvalidated client has sent.
    QuicAmplification,
    /// QUIC's congestion window or pacing, for some of the cells.
    Quic,
}

impl SectionFindings {
    /// The findings of `section`, which is one of `all`; `None` if it has none.
    pub(super) fn of(section: &Section, all: &[Section], algorithms: &Catalogue) -> Option<Self> {
        let is_slow = |row: &&&CellResult| row.path.client_flight_extra_round_trips > Some(0);
        let findings = Self {
            place: place(section, all),
            cells: section.rows.len(),
            milestone: section.milestone(),
            highlights: highlights(section, algorithms),
            times: if section.compares() { None } else { times(section) },
            extra_round_trips: extra_round_trips(section),
            slow_client_flights: section.rows.iter().filter(is_slow).count(),
        };
        let has_times = !findings.highlights.is_empty() || findings.times.is_some();
        (has_times || findings.extra_round_trips.is_some() || findings.slow_client_flights > 0).then_some(findings)
    }
}

fn place(section: &Section, all: &[Section]) -> String {
    let name = section.rows[0].cell.network.name();
    let is_enough = !["custom", "real"].contains(&name)
        && section.rows.iter().all(|row| row.cell.network.name() == name)
        && all.iter().filter(|other| other.rows[0].cell.network.name() == name).count() == 1;
    if is_enough { name.into() } else { section.heading() }
}

fn highlights(section: &Section, algorithms: &Catalogue) -> Vec<(Highlight, Cost)> {
    let milestone = section.milestone();
    let protection = |row: &CellResult| Protection::of(&row.cell, algorithms);
    let of_row = |(index, row): (usize, &&CellResult)| Some((protection(row), cost(section, index, milestone)?));
    let mut costs: Vec<_> = section.rows.iter().enumerate().filter_map(of_row).collect();
    costs.sort_by(|a, b| a.1.ratio.total_cmp(&b.1.ratio));

    let baseline = section.rows.iter().find(|row| row.is_baseline);
    let baseline = baseline.map_or(Protection { kex: true, sig: true }, |row| protection(row));
    let fastest = |highlight, is_of_kind: &dyn Fn(Protection) -> bool| {
        let mut indices = (0..costs.len()).filter(|&index| is_of_kind(costs[index].0));
        Some((highlight, indices.next()?, indices.next().is_some()))
    };
    let mut picks =
        Vec::from_iter(fastest(Highlight::KeyExchangeAlone, &|cell| !baseline.kex && cell.kex && !cell.sig));
    picks.extend(fastest(Highlight::Certificates, &|cell| !baseline.sig && cell.sig));
    if picks.is_empty() {
        picks.extend(fastest(Highlight::Alternative, &|_| true));
    }
    if let Some(last) = costs.len().checked_sub(1)
        && picks.iter().all(|&(_, index, _)| index != last)
    {
        picks.push((Highlight::Slowest, last, true));
    }
    let cost = |index: usize, is_one_of_several| Cost { is_one_of_several, ..costs[index].1.clone() };
    picks.into_iter().map(|(highlight, index, several)| (highlight, cost(index, several))).collect()
}

fn cost(section: &Section, index: usize, milestone: Milestone) -> Option<Cost> {
    let row = section.rows[index];
    let versus = row.compared()?;
    let (ratio, ci) = milestone.ratio(versus)?;
    let added_bytes = versus.bytes_difference.map_or(0, |bytes| bytes.total());
    Some(Cost {
        name: section.name(index),
        is_one_of_several: false,
        ratio,
        ci,
        added_ms: match milestone {
            Milestone::Handshake => versus.difference_ms,
            Milestone::FirstByte => versus.first_byte_difference_ms?,
        },
        is_significant: ci.is_some_and(|ci| !includes_one(ci)),
        is_paired: PairedRatio::is_among(&row.warnings),
        server_cpu_and_bytes: versus.cpu_ratio.filter(|_| !row.is_emulated()).map(|cpu| (cpu.server, added_bytes)),
    })
}

fn times(section: &Section) -> Option<Range> {
    let milestone = section.milestone();
    Range::of(section.rows.iter().enumerate().filter_map(|(index, row)| {
        let ms = milestone.times(row).filter(|_| row.status == Status::Ok)?;
        Some(Measured { name: section.name(index), value: ms.median?, ci: ms.ci })
    }))
}

fn extra_round_trips(section: &Section) -> Option<ExtraRoundTrips> {
    let is_measured = |row: &CellResult| row.is_emulated() && row.status == Status::Ok;
    let overflowing = section.rows.iter().enumerate().filter_map(|(index, &row)| {
        let predicted = row.predicted.as_ref().filter(|predicted| predicted.excess_bytes.is_some())?;
        // Pacing or loss can make a measurement differ from the model, whose reason then does not hold.
        let agrees = !is_measured(row) || row.round_trips == Some(predicted.round_trips);
        agrees.then_some((index, row, predicted))
    });
    let rows: Vec<_> = overflowing.collect();
    let &(index, smallest, prediction) = rows.iter().min_by_key(|(.., predicted)| predicted.flight_bytes)?;
    let (transport, mut predictions) = (smallest.cell.transport, rows.iter().map(|(.., predicted)| predicted));
    let limit = match transport {
        _ if rows.iter().any(|(_, row, _)| row.cell.transport != transport) => FlightLimit::Various,
        Transport::Tcp if predictions.any(|model| model.receive_window_bytes.is_some()) => {
            FlightLimit::TcpInitcwndOrReceiveWindow
        }
        Transport::Tcp => FlightLimit::TcpInitcwnd,
        Transport::Quic if predictions.all(|model| model.amplification_limit_bytes.is_some()) => {
            FlightLimit::QuicAmplification
        }
        Transport::Quic => FlightLimit::Quic,
    };
    Some(ExtraRoundTrips {
        cells: rows.len(),
        limit,
        is_measured: rows.iter().all(|(_, row, _)| is_measured(row)),
        is_emulated: section.is_emulated(),
        name: section.name(index),
        transport,
        prediction: prediction.clone(),
    })
}
