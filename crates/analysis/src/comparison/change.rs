//! Matches the results of two runs, and tests each of their figures for a change.

use std::collections::{HashMap, VecDeque};
use std::mem::{Discriminant, discriminant};

use pqshake_results::axes::Axes;
use pqshake_results::{
    Cell, Footprint, LoadModel, LoadPhase, Measurement, Primitive, Run, Sample, Side, Status, TimeSlice,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::stats::{DriftingValue, Interval, Proportion, Round, Statistic, ratios};
use crate::summary::TimeSlices;
use crate::summary::samples::{failure_causes, microseconds, timing};

/// The drift of a wall time that the CPU decides.
const CPU_BOUND_TIME: Statistic = Statistic::Median { weight: 1.0, floor: 0.06 };
/// The drift of a wall time that an emulated path decides.
const NETWORK_BOUND_TIME: Statistic = Statistic::Median { weight: 1.0, floor: 0.01 };
/// The drift of a size in memory.
const MEMORY_SIZE: Statistic = Statistic::Median { weight: 1.0, floor: 0.005 };
/// The drift of a CPU time, as fitted to identical runs on a shared machine.
const CPU_TIME: Statistic = Statistic::Median { weight: 0.7, floor: 0.02 };
/// The drift of a CPU time's ratio to the baseline's, fitted in the same way.
const CPU_RATIO: Statistic = Statistic::Median { weight: 0.5, floor: 0.015 };

/// A slower machine slows the baseline too, so this figure shows smaller changes than a time does.
const RELATIVE: &str = "cpu_vs_baseline";
const CPU: &str = "cpu_ms";
/// This figure is among a cell's only if one of the runs had a failure.
pub(super) const FAILURES: &str = "failure_percent";

/// How one cell or primitive differs between two runs.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Changed {
    /// The cell as the later run has it; `None` for a primitive.
    #[serde(skip)]
    pub cell: Option<Cell>,
    /// The axes of that cell.
    #[serde(flatten)]
    pub axes: Option<Axes>,
    /// The operation that was timed; `None` for a cell.
    #[serde(flatten)]
    pub primitive: Option<Primitive>,
    /// The status in the earlier run.
    pub status_before: Status,
    /// The status in the later run.
    pub status_after: Status,
    /// The figures that both runs have. Less is better in each.
    pub changes: Vec<Change>,
    /// Whether the result broke, or a figure is over the limit; `None` without a limit.
    pub regression: Option<bool>,
}

/// One figure, before and after.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Change {
    /// The figure's name with its unit, like that of a JSON field.
    pub figure: &'static str,
    /// The value in the earlier run.
    pub before: f64,
    /// The value in the later run.
    pub after: f64,
    /// After over before. It is infinite, and so `null` in JSON, for failures where there were none.
    pub ratio: f64,
    /// The 95% confidence interval of the ratio, which allows for drift between runs.
    pub ci: Option<Interval>,
    /// Whether the evidence puts the ratio above the limit.
    pub is_over_limit: bool,
    #[serde(skip)]
    measured: Measured,
}

/// What was measured before and after.
#[derive(Clone, Copy, Debug)]
enum Measured {
    Values([DriftingValue; 2]),
    Failures([Proportion; 2]),
}

/// What the evidence says of one figure.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// The figure grew by more than the limit, or the cell no longer works.
    Regression,
    /// The whole confidence interval is an increase.
    Worse,
    /// The whole confidence interval is a decrease.
    Better,
    /// The confidence interval includes no change.
    Noise,
    /// There is no confidence interval.
    Unknown,
}

impl Changed {
    /// The verdict on a result that has no figures to compare.
    pub fn verdict_on_status(&self) -> Verdict {
        let broke = self.status_before == Status::Ok && self.status_after != Status::Ok;
        if broke { Verdict::Regression } else { Verdict::Unknown }
    }

    /// Marks the changes whose ratio is above `limit`, when so many `figures` are tested in all.
    fn apply_limit(&mut self, limit: f64, figures: usize) {
        // The two most sensitive figures need another to agree: a baseline that got faster is no regression here.
        let agrees = |change: &Change| ![CPU, RELATIVE, FAILURES].contains(&change.figure) && change.ratio > limit;
        let seems_worse = self.changes.iter().any(agrees);
        for change in &mut self.changes {
            change.is_over_limit = (seems_worse || change.figure == FAILURES) && change.is_above(limit, figures);
        }
        let broke = self.verdict_on_status() == Verdict::Regression;
        self.regression = Some(broke || self.changes.iter().any(|change| change.is_over_limit));
    }
}

impl Change {
    /// What the evidence says of this figure.
    pub fn verdict(&self) -> Verdict {
        match self.ci {
            _ if self.is_over_limit => Verdict::Regression,
            Some([low, _]) if low > 1.0 => Verdict::Worse,
            Some([_, high]) if high < 1.0 => Verdict::Better,
            Some(_) => Verdict::Noise,
            None => Verdict::Unknown,
        }
    }

    fn new(figure: &'static str, measured: Measured) -> Self {
        let ([before, after], ci) = match measured {
            Measured::Values(values) => (values.map(|drifting| drifting.value), values[1].ratio_interval(values[0], 1)),
            Measured::Failures(counts) => (counts.map(Proportion::percent), counts[1].ratio_interval(counts[0], 1)),
        };
        Self { figure, before, after, ratio: after / before, ci, is_over_limit: false, measured }
    }

    /// Whether the evidence puts its ratio above the limit, as one of so many figures.
    fn is_above(&self, limit: f64, figures: usize) -> bool {
        let interval = match self.measured {
            Measured::Values([before, after]) => after.ratio_interval(before, figures),
            // Any rise from no failures passes every limit, once chance does not explain it.
            Measured::Failures([before, after]) if before.count == 0 => return after.exceeds(before, figures),
            Measured::Failures([before, after]) => after.ratio_interval(before, figures),
        };
        interval.is_some_and(|[low, _]| low > limit)
    }
}

/// One for each cell or primitive that both have, in the order of the later plan. `statuses` are those of each run's
/// results, with `None` for one that was never sampled, and `limit` is the greatest ratio that is no regression.
pub(super) fn changes(runs: [&Run; 2], statuses: [&[Option<Status>]; 2], limit: Option<f64>) -> Vec<Changed> {
    let keys = runs.map(identities);
    let baseline = |run: usize, index: usize| Some(&keys[run][runs[run].header.plan.cells.get(index)?.baseline?]);
    let mut earlier: HashMap<&Identity, VecDeque<usize>> = HashMap::new();
    for (index, key) in keys[0].iter().enumerate() {
        earlier.entry(key).or_default().push_back(index);
    }
    let mut all = Vec::new();
    for (index, key) in keys[1].iter().enumerate() {
        let Some(before) = earlier.get_mut(key).and_then(VecDeque::pop_front) else { continue };
        let Some((status_before, status_after)) = statuses[0][before].zip(statuses[1][index]) else { continue };
        let change = |((figure, a), (other, b)): ((_, Option<DriftingValue>), (_, Option<DriftingValue>))| {
            let is_alike = figure == other && (figure != RELATIVE || baseline(0, before) == baseline(1, index));
            Some(Change::new(figure, Measured::Values([a?, b.filter(|_| is_alike)?])))
        };
        let mut changes = Vec::new();
        if [status_before, status_after] == [Status::Ok; 2] {
            changes.extend(values(runs[0], before).into_iter().zip(values(runs[1], index)).filter_map(change));
            let failures = [failures(runs[0], before), failures(runs[1], index)];
            if failures.iter().any(|failed| failed.count > 0) {
                changes.push(Change::new(FAILURES, Measured::Failures(failures)));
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
    if let Some(limit) = limit {
        let figures = all.iter().map(|changed| changed.changes.len()).sum();
        for changed in &mut all {
            changed.apply_limit(limit, figures);
        }
    }
    all
}

/// What was measured. Results of two runs are compared if their identities are equal.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Cell(Discriminant<Measurement>, Option<LoadModel>, Box<Cell>),
    Primitive(Primitive),
}

fn identities(run: &Run) -> Vec<Identity> {
    let plan = &run.header.plan;
    let load = if let Measurement::Load(spec) = &plan.measurement { spec.model } else { None };
    let cells = plan
        .cells
        .iter()
        .map(|planned| Identity::Cell(discriminant(&plan.measurement), load, planned.cell.identity().into()));
    let primitives = plan.primitives.iter().map(|primitive| Primitive { samples: 0, ..primitive.clone() });
    cells.chain(primitives.map(Identity::Primitive)).collect()
}

/// A cell's failed attempts. In a load test only the main phase counts, since the search for an objective overloads the
/// server on purpose.
fn failures(run: &Run, index: usize) -> Proportion {
    let Some(data) = run.cells.get(index) else { return Proportion::default() };
    let main = TimeSlices::of(&data.slices, LoadPhase::Main).counts();
    let count = main.failed() + failure_causes(data).iter().map(|failure| failure.count).sum::<u64>();
    Proportion { count, total: main.failed() + main.successes() + data.attempts() }
}

/// The figures of a cell or primitive by which runs are compared, each with its name.
fn values(run: &Run, index: usize) -> Vec<(&'static str, Option<DriftingValue>)> {
    let value = |figure, rounds: &[Round], statistic| (figure, DriftingValue::of(rounds, statistic));
    let (Some(data), Some(planned)) = (run.cells.get(index), run.header.plan.cells.get(index)) else {
        let times = microseconds(&run.primitives[index]);
        return vec![value("time_us", &times, CPU_BOUND_TIME), value("best_time_us", &times, Statistic::Best)];
    };
    let (cell, is_emulated) = (&planned.cell, planned.cell.network.path().is_some());
    match run.header.plan.measurement {
        Measurement::Time => {
            let median = if is_emulated { NETWORK_BOUND_TIME } else { CPU_BOUND_TIME };
            let mut all = vec![value("handshake_ms", &timing(data, |sample| sample.handshake_ns), median)];
            if cell.has_transfer() || cell.is_judged_by_first_byte() {
                all.push(value("last_byte_ms", &timing(data, |sample| sample.last_byte_ns), median));
            }
            if !is_emulated && cell.server.is_none() {
                let cpu = |sample: &Sample| sample.failure.is_none().then(|| sample.cpu_ns.total());
                let cpu_ms = timing(data, cpu);
                all.extend([value("best_cpu_ms", &cpu_ms, Statistic::Best), value(CPU, &cpu_ms, CPU_TIME)]);
                if let Some(baseline) = planned.baseline.filter(|&baseline| baseline != index) {
                    all.push(value(RELATIVE, &ratios(&cpu_ms, &timing(&run.cells[baseline], cpu)), CPU_RATIO));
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
                value(figure, &Vec::from_iter(data.footprints.iter().zip(0..).map(round)), MEMORY_SIZE)
            };
            vec![
                size("client_heap_peak_bytes", Side::Client, |footprint| footprint.heap_peak_bytes),
                size("client_stack_bytes", Side::Client, |footprint| footprint.stack_bytes),
                size("server_heap_peak_bytes", Side::Server, |footprint| footprint.heap_peak_bytes),
                size("server_stack_bytes", Side::Server, |footprint| footprint.stack_bytes),
            ]
        }
        Measurement::Load(_) => {
            let main = TimeSlices::of(&data.slices, LoadPhase::Main);
            let each = |slice: &TimeSlice, ns: u64| ns as f64 / 1e3 / slice.counts.successes() as f64;
            let model = match main.offered() {
                Some(_) => value(
                    "handshake_ms",
                    &main.by_round(|slice| slice.counts.handshake_ns.percentile(0.5)),
                    CPU_BOUND_TIME,
                ),
                None => {
                    value("us_per_handshake", &main.by_round(|slice| Some(each(slice, slice.wall_ns))), CPU_BOUND_TIME)
                }
            };
            vec![
                model,
                value("server_cpu_us", &main.by_round(|slice| Some(each(slice, slice.server?.cpu_ns))), CPU_BOUND_TIME),
            ]
        }
    }
}
