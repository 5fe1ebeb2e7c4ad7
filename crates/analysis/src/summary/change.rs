//! What changed from one run to another.

use std::collections::{HashMap, VecDeque};

use schemars::JsonSchema;
use serde::Serialize;

use super::figures::{failure_causes, timing};
use super::primitive::microseconds;
use super::{Axes, TimeSlices};
use crate::stats::{Interval, Level, Proportion, Round, Statistic, ratios};
use pqshake_results::{
    Cell, ChainOrigin, Footprint, LoadPhase, Measurement, Primitive, Run, Sample, Side, Status, TimeSlice,
};

/// The drift of a wall time that the CPU decides, of one that an emulated path does, and of a size.
const OF_WORK: Statistic = Statistic::Median { share: 1.0, least: 0.06 };
const OF_A_PATH: Statistic = Statistic::Median { share: 1.0, least: 0.01 };
const OF_A_SIZE: Statistic = Statistic::Median { share: 1.0, least: 0.005 };
/// That of a CPU time, and of its ratio to the baseline's, as fitted to identical runs on a shared machine.
const OF_CPU: Statistic = Statistic::Median { share: 0.7, least: 0.02 };
const OF_A_RATIO: Statistic = Statistic::Median { share: 0.5, least: 0.015 };

/// A slower machine slows the baseline too, so this shows smaller changes than a time does.
const RELATIVE: &str = "cpu_vs_baseline";
const CPU: &str = "cpu_ms";
/// It is among a cell's figures only if one of the runs had a failure.
pub const FAILURES: &str = "failure_percent";

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Changed {
    /// One of the two.
    #[serde(skip)]
    pub cell: Option<Cell>,
    #[serde(flatten)]
    pub axes: Option<Axes>,
    #[serde(flatten)]
    pub primitive: Option<Primitive>,
    pub status_before: Status,
    pub status_after: Status,
    /// Less is better in each.
    pub changes: Vec<Change>,
    /// `None` without a limit.
    pub regression: Option<bool>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Change {
    /// With its unit, as a field's name has.
    pub figure: &'static str,
    pub before: f64,
    pub after: f64,
    /// Infinite, and so `null` in JSON, for failures where there were none.
    pub ratio: f64,
    pub ci: Option<Interval>,
    pub is_over_limit: bool,
    #[serde(skip)]
    evidence: Evidence,
}

/// What was measured before and after.
#[derive(Clone, Copy, Debug)]
enum Evidence {
    Levels([Level; 2]),
    Failures([Proportion; 2]),
}

impl Change {
    fn new(figure: &'static str, evidence: Evidence) -> Self {
        let ([before, after], ci) = match evidence {
            Evidence::Levels(levels) => (levels.map(|level| level.value), levels[1].ratio_interval(levels[0], 1)),
            Evidence::Failures(own) => (own.map(|own| 100.0 * own.share()), own[1].ratio_interval(own[0], 1)),
        };
        Self { figure, before, after, ratio: after / before, ci, is_over_limit: false, evidence }
    }

    /// Whether the evidence puts its ratio above the limit, as one of so many figures.
    fn is_above(&self, limit: f64, figures: usize) -> bool {
        let interval = match self.evidence {
            Evidence::Levels([before, after]) => after.ratio_interval(before, figures),
            // Any rise from no failures passes every limit, once chance does not explain it.
            Evidence::Failures([before, after]) if before.count == 0 => return after.exceeds(before, figures),
            Evidence::Failures([before, after]) => after.ratio_interval(before, figures),
        };
        interval.is_some_and(|[low, _]| low > limit)
    }
}

/// One for each cell or primitive that both have, in the order of the later plan. `statuses` are those of each run's
/// results, with `None` for one that was never sampled, and `limit` is the greatest ratio that is no regression.
pub fn changes(runs: [&Run; 2], statuses: [&[Option<Status>]; 2], limit: Option<f64>) -> Vec<Changed> {
    let keys = runs.map(identities);
    let baseline = |run: usize, index: usize| Some(&keys[run][runs[run].header.plan.cells.get(index)?.baseline?]);
    let mut earlier: HashMap<&String, VecDeque<usize>> = HashMap::new();
    keys[0].iter().enumerate().for_each(|(index, key)| earlier.entry(key).or_default().push_back(index));
    let mut all = Vec::new();
    for (index, key) in keys[1].iter().enumerate() {
        let Some(before) = earlier.get_mut(key).and_then(VecDeque::pop_front) else { continue };
        let Some((status_before, status_after)) = statuses[0][before].zip(statuses[1][index]) else { continue };
        let change = |((figure, a), (other, b)): ((_, Option<Level>), (_, Option<Level>))| {
            let is_alike = figure == other && (figure != RELATIVE || baseline(0, before) == baseline(1, index));
            Some(Change::new(figure, Evidence::Levels([a?, b.filter(|_| is_alike)?])))
        };
        let mut changes = Vec::new();
        if [status_before, status_after] == [Status::Ok; 2] {
            changes.extend(levels(runs[0], before).into_iter().zip(levels(runs[1], index)).filter_map(change));
            let failures = [failures(runs[0], before), failures(runs[1], index)];
            if failures.iter().any(|own| own.count > 0) {
                changes.push(Change::new(FAILURES, Evidence::Failures(failures)));
            }
        }
        let cell = (index < runs[1].cells.len()).then(|| runs[1].cell(index));
        all.push(Changed {
            axes: cell.as_ref().map(Axes::of),
            cell,
            primitive: runs[1].header.plan.primitives.get(index).cloned(),
            status_before,
            status_after,
            changes,
            regression: None,
        });
    }
    let figures = all.iter().map(|changed| changed.changes.len()).sum();
    for (changed, limit) in all.iter_mut().zip(limit.into_iter().cycle()) {
        // The two keenest figures need a witness: a baseline that got faster is no regression of the others.
        let is_a_witness =
            |change: &Change| ![CPU, RELATIVE, FAILURES].contains(&change.figure) && change.ratio > limit;
        let seems_worse = changed.changes.iter().any(is_a_witness);
        for change in &mut changed.changes {
            change.is_over_limit = (seems_worse || change.figure == FAILURES) && change.is_above(limit, figures);
        }
        let broke = changed.status_before == Status::Ok && changed.status_after != Status::Ok;
        changed.regression = Some(broke || changed.changes.iter().any(|change| change.is_over_limit));
    }
    all
}

/// Where a file lies on a machine is no part of what was measured.
fn identities(run: &Run) -> Vec<String> {
    let plan = &run.header.plan;
    let pace = if let Measurement::Load(spec) = &plan.aim { spec.pace } else { None };
    let of_cell = |mut cell: Cell| {
        for chain in std::iter::once(&mut cell.chain).chain(&mut cell.client_chain) {
            match &mut chain.origin {
                ChainOrigin::Like { files, .. } => files.clear(),
                ChainOrigin::Own { cert, key, ca, .. } => [cert, key, ca].into_iter().for_each(Vec::clear),
                ChainOrigin::Generated | ChainOrigin::Presented => {}
            }
        }
        let server = cell.server.take().map(|server| server.to_string());
        format!("{:?}", (std::mem::discriminant(&plan.aim), pace, server, Cell { step: None, ..cell }))
    };
    let primitives = plan.primitives.iter().map(|own| format!("{:?}", Primitive { samples: 0, ..own.clone() }));
    plan.cells.iter().map(|planned| of_cell(planned.cell.clone())).chain(primitives).collect()
}

/// Of a load test, those of its main load: the search for an objective overloads the server on purpose.
fn failures(run: &Run, index: usize) -> Proportion {
    let Some(data) = run.cells.get(index) else { return Proportion::default() };
    let main = TimeSlices::of(&data.slices, LoadPhase::Main).tally();
    let count = main.failed() + failure_causes(data).iter().map(|failure| failure.count).sum::<u64>();
    Proportion { count, total: main.failed() + main.successes() + data.attempts() }
}

fn levels(run: &Run, index: usize) -> Vec<(&'static str, Option<Level>)> {
    let level = |figure, rounds: &[Round], statistic| (figure, Level::of(rounds, statistic));
    let (Some(data), Some(planned)) = (run.cells.get(index), run.header.plan.cells.get(index)) else {
        let times = microseconds(&run.primitives[index]);
        return vec![level("time_us", &times, OF_WORK), level("best_time_us", &times, Statistic::Best)];
    };
    let (cell, is_emulated) = (&planned.cell, planned.cell.network.path().is_some());
    match run.header.plan.aim {
        Measurement::Time => {
            let median = if is_emulated { OF_A_PATH } else { OF_WORK };
            let mut all = vec![level("handshake_ms", &timing(data, |sample| sample.handshake_ns), median)];
            if cell.has_transfer() || cell.is_judged_by_first_byte() {
                all.push(level("last_byte_ms", &timing(data, |sample| sample.last_byte_ns), median));
            }
            if !is_emulated && cell.server.is_none() {
                let cpu = |sample: &Sample| sample.failure.is_none().then(|| sample.cpu_ns.total());
                let own = timing(data, cpu);
                all.extend([level("best_cpu_ms", &own, Statistic::Best), level(CPU, &own, OF_CPU)]);
                if let Some(baseline) = planned.baseline.filter(|&baseline| baseline != index) {
                    all.push(level(RELATIVE, &ratios(&own, &timing(&run.cells[baseline], cpu)), OF_A_RATIO));
                }
            }
            all
        }
        Measurement::Memory => {
            let size = |figure, side: Side, of: fn(&Footprint) -> u64| {
                let round = |(sides, number): (&pqshake_results::Sides<Footprint>, u32)| Round {
                    number,
                    repeat: 0,
                    values: vec![of(&sides[side]) as f64],
                };
                level(figure, &Vec::from_iter(data.footprints.iter().zip(0..).map(round)), OF_A_SIZE)
            };
            vec![
                size("client_heap_peak_bytes", Side::Client, |own| own.heap_peak_bytes),
                size("client_stack_bytes", Side::Client, |own| own.stack_bytes),
                size("server_heap_peak_bytes", Side::Server, |own| own.heap_peak_bytes),
                size("server_stack_bytes", Side::Server, |own| own.stack_bytes),
            ]
        }
        Measurement::Load(_) => {
            let main = TimeSlices::of(&data.slices, LoadPhase::Main);
            let each = |slice: &TimeSlice, ns: u64| ns as f64 / 1e3 / slice.tally.successes() as f64;
            let pace = match main.offered() {
                Some(_) => {
                    level("handshake_ms", &main.by_round(|slice| slice.tally.handshake_ns.percentile(0.5)), OF_WORK)
                }
                None => level("us_per_handshake", &main.by_round(|slice| Some(each(slice, slice.wall_ns))), OF_WORK),
            };
            vec![pace, level("server_cpu_us", &main.by_round(|slice| Some(each(slice, slice.server?.cpu_ns))), OF_WORK)]
        }
    }
}
