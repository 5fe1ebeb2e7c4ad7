//! A plan that several machines share, and the one run that their runs make.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::{CellData, Header, LoadModel, LoadPhase, Plan, RampState, Run, TimeSlice, Usage};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    #[serde(flatten)]
    pub share: Share,
    /// The same in all shards of one plan, whatever their seeds.
    pub digest: String,
    /// Where each of its cells, or else of its primitives, stands in the whole plan.
    pub places: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    pub kind: ShareKind,
    /// From 1.
    pub number: u32,
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ShareKind {
    /// Some of the cells.
    Shard,
    /// Some of the load on one server, at the same time as the others.
    Task,
}

impl ShareKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Shard => "shard",
            Self::Task => "task",
        }
    }
}

impl Share {
    pub const MOST: u32 = 10_000;

    pub fn folder(self) -> String {
        self.to_string().replace(' ', "-")
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {} of {}", self.kind.name(), self.number, self.count)
    }
}

impl Shard {
    pub(crate) fn fits(&self, plan: &Plan) -> bool {
        let Share { number, count, .. } = self.share;
        self.places.len() == plan.cells.len() + plan.primitives.len()
            && (1..=count).contains(&number)
            && count <= Share::MOST
    }
}

/// `runs` are shards of one plan, at least one and none twice. The result has the cells that any of them has.
pub fn merge(mut runs: Vec<Run>) -> Run {
    let header = runs[0].header.clone();
    let share = header.plan.shard.as_ref().expect("it is a shard").share;
    let is_whole = runs.len() == share.count as usize && runs.iter().all(|run| run.complete);
    let lacks_a_task = share.kind == ShareKind::Task && !is_whole;
    if lacks_a_task {
        set_apart_what_some_missed(&mut runs);
    }
    let mut whole = Run { complete: is_whole, ..Run::new(header) };
    let (mut cells, mut primitives) = (BTreeMap::new(), BTreeMap::new());
    for run in runs {
        let Header { plan, environment, .. } = run.header;
        let places = plan.shard.expect("it is a shard").places;
        // Only what was taken on one machine at one time may share a round.
        let offset = if share.kind == ShareKind::Shard { whole.rounds } else { 0 };
        whole.first_rounds.push(offset);
        for ((mut planned, mut data), &place) in plan.cells.into_iter().zip(run.cells).zip(&places) {
            planned.baseline = planned.baseline.map(|baseline| places[baseline]);
            data.batches.iter_mut().for_each(|batch| batch.round += offset);
            data.slices.iter_mut().for_each(|slice| slice.round += offset);
            match cells.get_mut(&place) {
                Some((_, sum)) => add(sum, data, share.kind),
                None => drop(cells.insert(place, (planned, data))),
            }
        }
        for ((planned, mut data), &place) in plan.primitives.into_iter().zip(run.primitives).zip(&places) {
            data.rounds.iter_mut().for_each(|calls| calls.round += offset);
            primitives.insert(place, (planned, data));
        }
        whole.rounds = whole.rounds.max(offset + run.rounds);
        whole.elapsed_ms = whole.elapsed_ms.max(run.elapsed_ms);
        whole.resumptions.extend(run.resumptions);
        whole.dropped.extend(run.dropped);
        let load = &mut whole.header.environment.load_average;
        *load = load.iter().copied().chain(environment.load_average).reduce(f64::max);
    }

    let (places, plan) = (Vec::from_iter(cells.keys().copied()), &mut whole.header.plan);
    (plan.cells, whole.cells) = cells.into_values().unzip();
    (plan.primitives, whole.primitives) = primitives.into_values().unzip();
    for planned in &mut plan.cells {
        planned.baseline = planned.baseline.and_then(|place| places.binary_search(&place).ok());
    }
    plan.shard = None;
    if lacks_a_task {
        whole.forget_the_server();
    }
    whole
}

fn span(slice: &TimeSlice) -> (LoadPhase, RampState, u32) {
    (slice.stretch, slice.portion, slice.round)
}

/// Once a task is gone, less is offered than the others say.
fn set_apart_what_some_missed(tasks: &mut [Run]) {
    let spans = |run: &Run| HashSet::from_iter(run.cells.iter().flat_map(|data| &data.slices).map(span));
    let begun = tasks.iter().map(spans).filter(|own: &HashSet<_>| !own.is_empty());
    let common = begun.reduce(|common, own| &common & &own).unwrap_or_default();
    let slices = tasks.iter_mut().flat_map(|run| &mut run.cells).flat_map(|data| &mut data.slices);
    slices.filter(|slice| !common.contains(&span(slice))).for_each(|slice| slice.stretch = LoadPhase::Apart);
}

fn add(sum: &mut CellData, data: CellData, kind: ShareKind) {
    sum.trial = sum.trial.take().or(data.trial);
    sum.peer = sum.peer.take().or(data.peer);
    sum.ending = sum.ending.take().or(data.ending);
    sum.batches.extend(data.batches);
    sum.footprints.extend(data.footprints);
    if sum.timeline.is_empty() {
        sum.timeline = data.timeline;
    }
    for slice in data.slices {
        match (kind, sum.slices.iter_mut().find(|other| span(other) == span(&slice))) {
            (ShareKind::Task, Some(other)) => add_beside(other, &slice),
            // The rates of its other stretches followed from the capacity in that shard.
            (ShareKind::Shard, _) if slice.stretch != LoadPhase::Main => {
                sum.slices.push(TimeSlice { stretch: LoadPhase::Apart, ..slice })
            }
            _ => sum.slices.push(slice),
        }
    }
}

/// Of two slices that cover the same time. A task that watches the server sees all of its work.
fn add_beside(sum: &mut TimeSlice, slice: &TimeSlice) {
    let [known, new] = [&*sum, slice].map(|own| own.tally.successes() as f64);
    let rate = known / sum.wall_ns as f64 + new / slice.wall_ns as f64;
    // The length at which the rate is the sum of the two.
    sum.wall_ns = if rate > 0.0 { ((known + new) / rate).round() as u64 } else { sum.wall_ns };
    sum.tally.merge(&slice.tally);
    sum.pace = match (sum.pace, slice.pace) {
        (LoadModel::Rate(known), LoadModel::Rate(new)) => LoadModel::Rate(known + new),
        (LoadModel::Connections(known), LoadModel::Connections(new)) => LoadModel::Connections(known + new),
        (known, _) => known,
    };
    let (known, new) = (sum.client, slice.client);
    sum.client = Usage { cpu_ns: known.cpu_ns + new.cpu_ns, cores: known.cores + new.cores, ..known };
    sum.server = sum.server.or(slice.server);
}
