//! The findings of timed handshakes. They describe one section: the one that is nearest to what users meet.

use pqshake_results::axes::Labels;
use pqshake_results::{Handshake, Network, Status};

use super::changes::{self, Baseline, Caveats, ChangeKind, Cost, Place};
use super::range::{Measured, Range};
use super::{Finding, round_trips};
use crate::group::grouped;
use crate::latency::Latency;
use crate::reuse::{Curve, ReuseAxis};
use crate::section::{Part, Section};
use crate::source::Source;
use crate::stats::Estimate;
use crate::summary::{CellResult, Milestone};

/// A sentence names at most this many other steps or levels.
const MAX_OTHER_PARTS: usize = 2;
/// A ratio in another section is worth a finding if it is this many times the largest in the section that leads.
const LARGER: f64 = 1.1;

/// The findings of these parts, from the most important.
pub(super) fn of(parts: &[(&Source, Part)]) -> Vec<Finding> {
    // A study's first step is its main one.
    let Some((source, part)) = first_max(parts, |(_, part)| has_figures(leading(part))) else { return Vec::new() };
    let section = leading(part);
    let (place, latency) = (Place::of(section, part, parts.len() > 1), section.latency());

    let (mut findings, mut minor) = (Vec::new(), Vec::new());
    if let Some(baseline) = Baseline::of(section, &place) {
        findings.push(Finding::Baseline(baseline));
        for changes in changes::of(section, &source.plan().algorithms) {
            let is_minor = changes.kind == ChangeKind::Other && findings.len() > 1;
            if is_minor { &mut minor } else { &mut findings }.push(Finding::Changes(changes));
        }
    } else {
        let caveats = Caveats::of_any(section);
        findings
            .extend(range(section, |row| latency.of(row)).map(|all| Finding::Latencies(place, latency, all, caveats)));
    }
    findings.extend(larger_change(section, part));
    findings.extend(other_parts(parts, part));
    let results = source.summary.cells();
    findings.extend(ReuseAxis::all().filter_map(|axis| largest_overhead(results, axis, part)));
    let slow_clients = section.rows.iter().filter(|row| row.path.client_flight_extra_round_trips > Some(0)).count();
    findings.extend((slow_clients > 0).then_some(Finding::SlowClientFlights(slow_clients)));
    findings.extend(handshake_alone(section));
    // Each transport has a limit of its own.
    let transport = |section: &&Section| section.rows[0].cell.transport;
    let of_transports = grouped(&Vec::from_iter([section].into_iter().chain(&part.sections)), transport);
    let extra = of_transports.iter().filter_map(|same| round_trips::of(same[0]));
    findings.extend(extra.map(Box::new).map(Finding::ExtraRoundTrips));
    findings.extend(minor);
    findings.extend(part.sections.iter().find_map(|section| server_cpu(section, part)));
    findings
}

/// The first of the items with the greatest key.
fn first_max<T, K: Ord>(items: &[T], key: impl Fn(&T) -> K) -> Option<&T> {
    items.iter().rev().max_by_key(|item| key(item))
}

/// Whether any of a section's rows worked, and whether any is compared with a baseline.
fn has_figures(section: &Section) -> [bool; 2] {
    let rows = || section.rows.iter();
    [rows().any(|row| row.status == Status::Ok), rows().any(|row| row.compared().is_some())]
}

/// The section on the worst path, by loss and then by delay, since that is where users would feel a change. Of
/// several there, it is one of full handshakes, since a resumed one sends no certificate.
fn leading<'a>(part: &'a Part<'a>) -> &'a Section<'a> {
    let key = |section: &Section| {
        let (network, is_full) = (&section.rows[0].cell.network, section.rows[0].cell.handshake == Handshake::Full);
        let path = network.path().map(|path| [path.loss_down_percent.max(path.loss_up_percent), path.rtt_ms]);
        (has_figures(section), path.map(|figures| figures.map(f64::to_bits)), *network != Network::Memory, is_full)
    };
    first_max(&part.sections, key).expect("a part has a section")
}

/// The fastest configuration of the first few parts but `main`, among those with the most protection.
fn other_parts(parts: &[(&Source, Part)], main: &Part) -> Option<Finding> {
    let others = parts.iter().filter(|(_, part)| !std::ptr::eq(part, main));
    let changes = others.flat_map(|(source, part)| {
        let section = leading(part);
        let baseline = Baseline::of(section, &Place::of(section, part, true));
        let kinds = changes::fastest(section, &source.plan().algorithms).into_iter();
        kinds.filter_map(move |(kind, cost)| Some((kind, baseline.clone()?, cost)))
    });
    let changes: Vec<_> = changes.collect();
    let kind = [ChangeKind::Certificates, ChangeKind::KeyExchange, ChangeKind::Other];
    let kind = kind.into_iter().find(|kind| changes.iter().any(|change| change.0 == *kind))?;
    let of_the_kind = changes.into_iter().filter(|change| change.0 == kind).map(|(_, baseline, cost)| (baseline, cost));
    Some(Finding::OtherParts(kind, of_the_kind.take(MAX_OTHER_PARTS).collect()))
}

fn range(section: &Section, figure: impl Fn(&CellResult) -> Option<Estimate>) -> Option<Range> {
    Range::of(
        section.rows.iter().enumerate().filter_map(|(index, row)| {
            figure(row).map(|(value, ci)| Measured { name: section.name(index), value, ci })
        }),
    )
}

/// Where the last byte leads, the configuration that adds most to the median handshake.
fn handshake_alone(section: &Section) -> Option<Finding> {
    let handshake = Latency::median(Milestone::Handshake);
    let cost = dearest(section, handshake).filter(|_| section.latency().milestone == Milestone::LastByte)?;
    Some(Finding::HandshakeAlone(cost, costs(section, handshake).count() > 1))
}

fn costs(section: &Section, latency: Latency) -> impl Iterator<Item = Cost> {
    (0..section.rows.len()).filter_map(move |index| Cost::of(section, index, latency))
}

fn dearest(section: &Section, latency: Latency) -> Option<Cost> {
    costs(section, latency).max_by(|a, b| a.change.ratio.total_cmp(&b.change.ratio))
}

/// The worst path need not show the largest change: with much loss, the baseline's p95 waits for a time-out too. Costs
/// are ranked by the low end of their confidence interval, so that noise does not pick one.
fn larger_change(main: &Section, part: &Part) -> Option<Finding> {
    let latency = main.latency();
    let is_alike =
        |other: &&Section| other.is_emulated() == main.is_emulated() && other.latency().milestone == latency.milestone;
    let all = part
        .sections
        .iter()
        .filter(is_alike)
        .flat_map(|section| costs(section, latency).map(move |cost| (section, cost)));
    let at_least = |cost: &Cost| cost.change.ci.map_or(0.0, |[low, _]| low);
    let (section, cost) = all.max_by(|a, b| at_least(&a.1).total_cmp(&at_least(&b.1)))?;
    let is_larger = at_least(&cost) > LARGER * dearest(main, latency)?.change.ratio.max(1.0);
    is_larger.then(|| Finding::LargerChange(Place::of(section, part, false), cost))
}

/// On an emulated path CPU times include cold caches, so they are taken from another.
fn server_cpu(section: &Section, part: &Part) -> Option<Finding> {
    let cpu_us = |row: &CellResult| row.cpu_us?.server;
    let baseline = cpu_us(section.rows[section.baseline().filter(|_| !section.is_emulated())?])?;
    let others = range(section, |row| Some((row.compared().and(cpu_us(row))?, None)))?;
    Some(Finding::ServerCpu(Place::of(section, part, false), baseline, others))
}

fn largest_overhead(results: &[CellResult], axis: ReuseAxis, part: &Part) -> Option<Finding> {
    let curves = part.curves(results, axis);
    let (index, curve) =
        curves.iter().enumerate().max_by(|a, b| a.1.points[0].percent.total_cmp(&b.1.points[0].percent))?;
    let cells: Vec<_> = curves.iter().map(Curve::cell).collect();
    let name = Labels::of(&Vec::from_iter(&cells)).name(index, &cells[index]);
    Some(Finding::Reuse(axis, name, [curve.points[0], *curve.points.last()?]))
}
