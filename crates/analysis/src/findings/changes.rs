//! A section's baseline, and what each other configuration adds to its latency, with the caveats on each figure.

use pqshake_catalogue::Catalogue;
use pqshake_results::axes::{Labels, kex_label, sig_label};
use pqshake_results::{Cell, ChainOrigin, Network, PathSpec, Status};

use crate::group::{distinct, grouped};
use crate::latency::{Change, Latency};
use crate::protection::Protection;
use crate::section::{Part, Section};
use crate::summary::{CellResult, PairedRatio, Warning};

/// A sentence names at most this many configurations. Of more, it names the fastest few and the slowest.
const MAX_NAMED: usize = 5;
const FASTEST_NAMED: usize = 3;
/// A slow implementation changes what a latency means once CPU time is this fraction of it.
const CPU_FRACTION: f64 = 0.1;

/// Where and how a section was measured.
#[derive(Clone, Debug)]
pub struct Place {
    /// The name of the network, unless the rows differ in it.
    pub network: Option<String>,
    /// The other conditions that the rows share.
    pub conditions: String,
    /// The step and the level, where they tell the section from others.
    pub part: (Option<String>, Option<u8>),
}

/// The configuration that a section's others are compared with.
#[derive(Clone, Debug)]
pub struct Baseline {
    /// Where it was measured.
    pub place: Place,
    /// Its name.
    pub name: String,
    /// The figure of latency that leads.
    pub latency: Latency,
    /// Its value.
    pub ms: f64,
    /// The median, where that value is p95.
    pub median_ms: Option<f64>,
    /// What changes the meaning of that value, and of every comparison with it.
    pub caveats: Caveats,
}

/// What changes the meaning of a figure.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Caveats {
    /// The algorithms that ran on an implementation that is known to be slow.
    pub slow_algorithms: Vec<String>,
    /// The percentage of attempts that failed, if any did.
    pub failed_percent: Option<f64>,
    /// Whether pqshake was built without optimisation.
    pub is_unoptimized: bool,
    /// Whether other work loaded the machine.
    pub is_machine_busy: bool,
    /// Whether `--jobs` gave the client and the server one core between them.
    pub shares_a_core: bool,
}

/// What configurations of one kind add to the baseline's latency.
#[derive(Clone, Debug)]
pub struct Changes {
    /// What they have that the baseline lacks.
    pub kind: ChangeKind,
    /// The figure that they change.
    pub latency: Latency,
    /// The key exchange that most of those with post-quantum certificates share, and that their names then leave out.
    pub shared: Option<String>,
    /// Whether one of them has another key exchange than that.
    pub has_exception: bool,
    /// Whether they all have a generated chain without SCTs, which is smaller than a public site's.
    pub has_minimal_chain: bool,
    /// The configurations, from the fastest.
    pub costs: Vec<Cost>,
    /// How many are left out before the last.
    pub omitted: usize,
}

/// What a configuration has that its baseline lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ChangeKind {
    /// A post-quantum key exchange, with the baseline's own signature.
    KeyExchange,
    /// A post-quantum signature.
    Certificates,
    /// Anything else.
    Other,
}

/// What one configuration costs beyond its baseline.
#[derive(Clone, Debug)]
pub struct Cost {
    /// Its name.
    pub name: String,
    /// How its latency differs.
    pub change: Change,
    /// How its median differs, where that latency is p95.
    pub at_the_median: Option<Change>,
    /// The round trips that it takes beyond the baseline's, as counted on an emulated path.
    pub extra_round_trips: u32,
    /// Whether it ran on no emulated path, and the model says that on one it would take more round trips.
    pub is_predicted_to_wait: bool,
    /// Whether a ratio, taken round by round, differs from the quotient of the medians.
    pub is_paired: bool,
    /// What changes the meaning of its latency.
    pub caveats: Caveats,
}

/// A result's cell without the name of its network. That name stands for the jitter and the bandwidth, so those go too,
/// unless they were swept.
fn without_network_name(row: &CellResult, part: &Part) -> Cell {
    let (mut cell, details) =
        (row.cell.clone(), |path: &PathSpec| (path.jitter_ms, path.down_bit_per_s, path.up_bit_per_s));
    let Network::Emulated { name, path } = &mut cell.network else { return Cell { network: Network::Real, ..cell } };
    let mut paths =
        part.rows().filter(|other| other.cell.network.name() == name).filter_map(|other| other.cell.network.path());
    if name != Network::CUSTOM && paths.all(|other| details(other) == details(path)) {
        (path.jitter_ms, path.down_bit_per_s, path.up_bit_per_s) = Default::default();
    }
    name.clear();
    cell
}

impl Place {
    /// Describes a section of this part. `names_the_part` if there are other parts to tell it from.
    pub(super) fn of(section: &Section, part: &Part, names_the_part: bool) -> Self {
        let network = <[_; 1]>::try_from(distinct(section.rows.iter().map(|row| row.cell.network.name()))).ok();
        let rows = Vec::from_iter(section.rows.iter().map(|row| without_network_name(row, part)));
        let own = Labels::of(&Vec::from_iter(&rows)).common;
        // A default is named too, where it tells the section from the others: TCP beside QUIC.
        let firsts =
            [section].into_iter().chain(&part.sections).map(|section| section.rows[section.baseline().unwrap_or(0)]);
        let firsts = Vec::from_iter(firsts.map(|row| without_network_name(row, part)));
        let (apart, of_rows) =
            (Labels::of(&Vec::from_iter(&firsts)).distinct.remove(0), section.labels.distinct.join(", "));
        let is_shared = |words: &&str| !words.is_empty() && !of_rows.split(", ").any(|other| other == *words);
        Self {
            network: network.map(|[name]| name.into()),
            conditions: distinct(own.split(", ").chain(apart.split(", ")).filter(is_shared)).join(", "),
            part: if names_the_part { (part.step.map(String::from), part.level) } else { (None, None) },
        }
    }
}

impl Baseline {
    /// The baseline of a section; `None` if it has none, or if that has no latency.
    pub(super) fn of(section: &Section, place: &Place) -> Option<Self> {
        let (index, latency) = (section.baseline()?, section.latency());
        let (row, (ms, _)) = (section.rows[index], latency.of(section.rows[index])?);
        let Caveats { slow_algorithms, failed_percent, .. } = Caveats::of(row, latency);
        let caveats = Caveats { slow_algorithms, failed_percent, ..Caveats::of_the_run(&row.warnings) };
        let median_ms = latency.median_beside_p95().and_then(|median| median.of(row)).map(|(ms, _)| ms);
        Some(Self { place: place.clone(), name: section.name(index), latency, ms, median_ms, caveats })
    }
}

impl Caveats {
    /// The caveats on this one result's latency.
    fn of(row: &CellResult, latency: Latency) -> Self {
        let cpu_ms = row.cpu_us.map_or(0.0, |us| (us.client.unwrap_or(0.0) + us.server.unwrap_or(0.0)) / 1e3);
        let cpu_matters = latency.of(row).is_some_and(|(ms, _)| cpu_ms >= CPU_FRACTION * ms);
        let slow = row.implementations.iter().filter(|code| code.slow_code.is_some() && cpu_matters);
        Self {
            slow_algorithms: distinct(slow.map(|code| code.algorithm.clone())),
            failed_percent: (row.failures > 0)
                .then(|| 100.0 * row.failures as f64 / (row.failures + row.samples) as f64),
            ..Self::default()
        }
    }

    /// The caveats on any latency of a section.
    pub(super) fn of_any(section: &Section) -> Self {
        let rows = Vec::from_iter(section.rows.iter().filter(|row| row.status == Status::Ok));
        let all = Vec::from_iter(rows.iter().map(|row| Self::of(row, section.latency())));
        Self {
            slow_algorithms: distinct(all.iter().flat_map(|one| one.slow_algorithms.clone())),
            failed_percent: all.iter().filter_map(|one| one.failed_percent).reduce(f64::max),
            ..Self::of_the_run(rows.first().map_or(&[], |row| &row.warnings))
        }
    }

    /// The caveats on every figure of a run, by the warnings of one of its results.
    pub(super) fn of_the_run(warnings: &[Warning]) -> Self {
        Self {
            is_unoptimized: warnings.contains(&Warning::Unoptimized),
            is_machine_busy: warnings.iter().any(|warning| matches!(warning, Warning::BusyMachine(..))),
            shares_a_core: warnings.contains(&Warning::SharedCore),
            ..Self::default()
        }
    }
}

impl Cost {
    /// What the row with this index adds to a figure of latency; `None` for the baseline, and if it has no such figure.
    pub(super) fn of(section: &Section, index: usize, latency: Latency) -> Option<Self> {
        let (row, baseline) = (section.rows[index], section.rows[section.baseline()?]);
        let trips = row.round_trips.zip(baseline.round_trips).filter(|_| row.is_emulated());
        let predicted = |row: &CellResult| Some(row.predicted.as_ref()?.round_trips);
        let mut caveats = Caveats::of(row, latency);
        // The baseline's own sentence has those that it shares.
        let of_the_baseline = Caveats::of(baseline, latency).slow_algorithms;
        caveats.slow_algorithms.retain(|name| !of_the_baseline.contains(name));
        Some(Self {
            name: section.name(index),
            change: latency.change(row)?,
            at_the_median: latency.median_beside_p95().and_then(|median| median.change(row)),
            extra_round_trips: trips.map_or(0, |(ours, base)| ours.saturating_sub(base)),
            is_predicted_to_wait: !row.is_emulated() && predicted(row) > predicted(baseline),
            is_paired: PairedRatio::is_among(&row.warnings),
            caveats,
        })
    }
}

/// The costs of each kind in a section, from the fastest, each with the index of its row.
fn by_kind(section: &Section, algorithms: &Catalogue) -> Vec<(ChangeKind, Vec<(usize, Cost)>)> {
    let Some(baseline) = section.baseline().map(|index| &section.rows[index].cell) else { return Vec::new() };
    let (base, latency) = (Protection::of(baseline, algorithms), section.latency());
    let kind = |index: usize| match Protection::of(&section.rows[index].cell, algorithms) {
        Protection { sig: true, .. } if !base.sig => ChangeKind::Certificates,
        Protection { kex: true, .. } if !base.kex && section.rows[index].cell.sig == baseline.sig => {
            ChangeKind::KeyExchange
        }
        _ => ChangeKind::Other,
    };
    let costs = (0..section.rows.len()).filter_map(|index| Some((index, Cost::of(section, index, latency)?)));
    let mut costs: Vec<_> = costs.collect();
    costs.sort_by(|a, b| kind(a.0).cmp(&kind(b.0)).then(a.1.change.ratio.total_cmp(&b.1.change.ratio)));
    grouped(&costs, |(index, _)| kind(*index)).into_iter().map(|costs| (kind(costs[0].0), costs)).collect()
}

/// The fastest configuration of each kind in a section.
pub(super) fn fastest(section: &Section, algorithms: &Catalogue) -> Vec<(ChangeKind, Cost)> {
    by_kind(section, algorithms).into_iter().map(|(kind, mut costs)| (kind, costs.remove(0).1)).collect()
}

/// The changes of each kind in a section.
pub(super) fn of(section: &Section, algorithms: &Catalogue) -> Vec<Changes> {
    let changes = |(kind, mut costs): (_, Vec<(usize, Cost)>)| {
        let omitted = if costs.len() > MAX_NAMED { costs.drain(FASTEST_NAMED..costs.len() - 1).len() } else { 0 };
        let shared = shorten_names(kind, &mut costs, section);
        let mut cells = costs.iter().map(|&(index, _)| &section.rows[index].cell);
        Changes {
            kind,
            latency: section.latency(),
            has_exception: shared.as_ref().is_some_and(|kex| cells.clone().any(|cell| kex_label(cell) != *kex)),
            has_minimal_chain: cells.all(|cell| {
                cell.chain.origin == ChainOrigin::Generated && cell.chain.scts == 0 && cell.chain.mtc.is_none()
            }),
            shared,
            costs: costs.into_iter().map(|(_, cost)| cost).collect(),
            omitted,
        }
    };
    by_kind(section, algorithms).into_iter().map(changes).collect()
}

/// Takes the algorithm that is not the subject of the sentence out of the names, if most have the same. It gives that
/// algorithm, unless it is the baseline's own signature.
fn shorten_names(kind: ChangeKind, costs: &mut [(usize, Cost)], section: &Section) -> Option<String> {
    let partner = |&(index, _): &(usize, Cost)| match (kind, &section.rows[index].cell) {
        (ChangeKind::KeyExchange, cell) => Some(format!(" + {}", sig_label(cell))),
        (ChangeKind::Certificates, cell) => Some(format!("{} + ", kex_label(cell))),
        (ChangeKind::Other, _) => None,
    };
    let most = grouped(costs, partner).into_iter().find(|same| 2 * same.len() > costs.len())?;
    let shared = partner(&most[0])?;
    for entry in costs.iter_mut().filter(|entry| partner(entry).as_ref() == Some(&shared)) {
        entry.1.name = entry.1.name.replacen(&shared, "", 1);
    }
    shared.strip_suffix(" + ").map(String::from)
}
