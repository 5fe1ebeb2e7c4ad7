//! A few plain sentences on what the figures of a run mean.

use pqshake_analysis::summary::CellResult;
use pqshake_catalogue::Catalogue;
use pqshake_results::units::{count, figure, plural, signed_percent};
use pqshake_results::{Prediction, Status, Transport};

use super::section::Section;
use crate::notes::ratio_caveat;

/// Past this, sentences are no quicker to read than the tables.
const MAX_SECTIONS: usize = 4;

pub(super) fn of(sections: &[Section], algorithms: &Catalogue) -> Vec<String> {
    let mut findings = Vec::new();
    for section in sections.iter().take(MAX_SECTIONS) {
        let mut sentences = if section.compares() { comparisons(section, algorithms) } else { range(section) };
        sentences.extend(extra_round_trips(section));
        sentences.extend(client_flights(section));
        if !sentences.is_empty() {
            findings.push(format!("{}: {}", place(section, sections), sentences.join(" ")));
        }
    }
    if sections.len() > MAX_SECTIONS {
        findings.push(format!("These cover the first {MAX_SECTIONS} of the {} tables above.", sections.len()));
    }
    findings
}

/// The network's name, where that tells the section from the others.
fn place(section: &Section, sections: &[Section]) -> String {
    let name = |section: &Section| section.rows[0].axes.network.name.clone();
    let is_enough = sections.iter().filter(|other| name(other) == name(section)).count() == 1
        && section.rows.iter().all(|row| {
            row.axes.network.name == name(section) && !["custom", "real"].contains(&&*row.axes.network.name)
        });
    if is_enough { name(section) } else { section.heading() }
}

/// A row against its baseline, in the time that the section's table leads with.
struct Change<'a> {
    index: usize,
    row: &'a CellResult,
    ratio: f64,
    ci: Option<[f64; 2]>,
    ms: f64,
}

fn comparisons(section: &Section, algorithms: &Catalogue) -> Vec<String> {
    let change = |(index, &row): (usize, _)| {
        let row: &CellResult = row;
        let versus = row.vs_baseline.as_ref().filter(|_| row.status == Status::Ok && !row.is_baseline)?;
        let (ratio, ci, ms) = match section.leads_with_first_byte() {
            true => (versus.first_byte_ratio?, versus.first_byte_ci, versus.first_byte_difference_ms?),
            false => (versus.ratio, versus.ci, versus.difference_ms),
        };
        Some(Change { index, row, ratio, ci, ms })
    };
    let mut changes: Vec<_> = section.rows.iter().enumerate().filter_map(change).collect();
    changes.sort_by(|a, b| a.ratio.total_cmp(&b.ratio));

    let is_safe = |row: &CellResult| {
        let kex = algorithms.kex(&row.cell.kex).is_ok_and(|kex| kex.about.is_quantum_safe());
        (kex, algorithms.sig(&row.cell.sig).is_ok_and(|sig| sig.about.is_quantum_safe()))
    };
    let base = section.rows.iter().find(|row| row.is_baseline).map_or((true, true), |row| is_safe(row));
    let kex_alone: Vec<_> = changes.iter().filter(|change| !base.0 && is_safe(change.row) == (true, false)).collect();
    let certificates: Vec<_> = changes.iter().filter(|change| !base.1 && is_safe(change.row).1).collect();

    let mut picks: Vec<(&str, &Change)> = Vec::new();
    match kex_alone[..] {
        [] => {}
        [only] => picks.push(("A post-quantum key exchange alone", only)),
        [first, ..] => picks.push(("The fastest post-quantum key exchange alone", first)),
    }
    match certificates[..] {
        [] => {}
        [only] => picks.push(("The pair with post-quantum certificates", only)),
        [first, ..] => picks.push(("The fastest pair with post-quantum certificates", first)),
    }
    if picks.is_empty() {
        picks.extend(changes.first().map(|first| (if changes.len() > 1 { "The fastest" } else { "The other" }, first)));
    }
    let slowest = changes.last().filter(|last| picks.iter().all(|(_, pick)| pick.index != last.index));
    picks.extend(slowest.map(|last| ("The slowest", last)));
    picks.iter().map(|(role, change)| format!("{role}, {}, {}.", section.name(change.index), cost(change))).collect()
}

fn cost(change: &Change) -> String {
    let share = |ratio: f64| match change.ratio < 2.0 {
        true => signed_percent(100.0 * (ratio - 1.0)),
        false => format!("{}×", figure(ratio)),
    };
    let (ms, own, caveat) = (figure(change.ms.abs()), share(change.ratio), ratio_caveat(&change.row.warnings));
    let mut parts = vec![match change.ci.map(|ci| (ci, ci.map(share).join(" to "))) {
        Some(([low, high], ends)) if low <= 1.0 && 1.0 <= high => {
            format!("differs in time only inside the noise ({own}, interval {ends}{caveat})")
        }
        Some((_, ends)) => {
            format!("{} {ms} ms ({own}, interval {ends}{caveat})", if change.ratio > 1.0 { "adds" } else { "saves" })
        }
        None => format!("differs by {} ms in too few rounds to tell that from noise", figure(change.ms)),
    }];
    let versus = change.row.vs_baseline.as_ref();
    if let Some(cpu) = versus.and_then(|versus| versus.cpu_ratio).filter(|_| !change.row.axes.network.emulated) {
        parts.push(format!("takes {}× the server's CPU", figure(cpu.server)));
        let bytes = versus.and_then(|versus| versus.bytes_difference).map_or(0, |bytes| bytes.total());
        if bytes != 0 {
            parts.push(format!("sends {} B {}", count(bytes.unsigned_abs()), if bytes > 0 { "more" } else { "less" }));
        }
    }
    listed(&parts)
}

/// For rows that are compared with nothing.
fn range(section: &Section) -> Vec<String> {
    let first_byte = section.leads_with_first_byte();
    let time = |(index, row): (usize, &&CellResult)| {
        let times = if first_byte { &row.first_byte_ms } else { &row.handshake_ms };
        let times = times.as_ref().filter(|_| row.status == Status::Ok)?;
        Some((times.median?, times.ci, index))
    };
    let mut times: Vec<_> = section.rows.iter().enumerate().filter_map(time).collect();
    times.sort_by(|a, b| a.0.total_cmp(&b.0));
    let what = if first_byte { "The first byte" } else { "A handshake" };
    let with = |(ms, ci, index): (f64, Option<[f64; 2]>, usize)| {
        let ends = ci.map(|ci| format!(" (interval {})", ci.map(figure).join(" to "))).unwrap_or_default();
        format!("{} ms{ends} with {}", figure(ms), section.name(index))
    };
    match times[..] {
        [] => Vec::new(),
        [only] => vec![format!("{what} takes {}.", with(only))],
        [first, .., last] => vec![format!("{what} takes from {} to {}.", with(first), with(last))],
    }
}

/// Names the rows whose first flight passes its limit, and what would help.
fn extra_round_trips(section: &Section) -> Option<String> {
    let overflowing = |(index, row): (usize, &&CellResult)| {
        let predicted = row.predicted.clone().filter(|predicted| predicted.excess_bytes.is_some())?;
        let measured = row.axes.network.emulated && row.status == Status::Ok;
        // Pacing or loss can make a measurement differ from the model, whose reason then does not hold.
        let agrees = !measured || row.round_trips == Some(predicted.round_trips);
        agrees.then_some((index, predicted, measured))
    };
    let rows: Vec<_> = section.rows.iter().enumerate().filter_map(overflowing).collect();
    let (index, least, _) = rows.iter().min_by_key(|(_, predicted, _)| predicted.flight_bytes)?;
    let cells = format!("{} of the {}", rows.len(), plural(section.rows.len() as u64, "cell"));
    let transport = section.rows[*index].axes.transport;
    let is_amplified = |predicted: &Prediction| predicted.amplification_limit_bytes.is_some();
    let limit = match (transport, rows.iter().all(|(_, predicted, _)| is_amplified(predicted))) {
        _ if rows.iter().any(|(other, ..)| section.rows[*other].axes.transport != transport) => {
            "The limit on a first flight"
        }
        (Transport::Tcp, _) if rows.iter().any(|(_, own, _)| own.receive_window_bytes.is_some()) => {
            "TCP's initial congestion window or receive window"
        }
        (Transport::Tcp, _) => "TCP's initial window",
        (Transport::Quic, true) => "QUIC's amplification limit",
        (Transport::Quic, false) => "QUIC's limit on a first flight",
    };
    let costs = format!("costs {cells} an extra round trip or more");
    let claim = match (rows.iter().all(|(.., measured)| *measured), section.is_emulated()) {
        (true, _) => format!("{limit} {costs}"),
        (false, true) => format!("Predicted, not measured: {limit} {costs}"),
        (false, false) => format!("Predicted for a real network: {limit} {costs}"),
    };
    Some(format!("{claim}; with {}, {}.", section.name(*index), least.overflow(transport)?))
}

fn client_flights(section: &Section) -> Option<String> {
    let waiting = section.rows.iter().filter(|row| row.path.client_flight_extra_round_trips > Some(0)).count();
    let cells = format!("{waiting} of {}", plural(section.rows.len() as u64, "cell"));
    (waiting > 0)
        .then(|| format!("In {cells}, the client's certificates take an extra round trip or more to reach the server."))
}

fn listed(parts: &[String]) -> String {
    match parts {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => parts.concat(),
    }
}
