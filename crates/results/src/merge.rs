//! Merges the runs of the shards or tasks of one plan into one run.

use std::collections::{BTreeMap, HashSet};

use crate::{CellData, Header, LoadModel, LoadPhase, RampState, Run, ShareKind, TimeSlice, Usage};

/// Merges shares of one plan, of which there is at least one and none twice. The result has every cell that any has.
pub fn merge(mut runs: Vec<Run>) -> Run {
    let header = runs[0].header.clone();
    let share = header.plan.shard.as_ref().expect("it is a shard").share;
    let is_whole = runs.len() == share.count as usize && runs.iter().all(|run| run.complete);
    let lacks_a_task = share.kind == ShareKind::Task && !is_whole;
    if lacks_a_task {
        set_apart_incomplete_spans(&mut runs);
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
            for batch in &mut data.batches {
                batch.round += offset;
            }
            for slice in &mut data.slices {
                slice.round += offset;
            }
            if let Some((_, sum)) = cells.get_mut(&place) {
                add(sum, data, share.kind);
            } else {
                cells.insert(place, (planned, data));
            }
        }
        for ((planned, mut data), &place) in plan.primitives.into_iter().zip(run.primitives).zip(&places) {
            for calls in &mut data.rounds {
                calls.round += offset;
            }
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
        whole.drop_server_usage();
    }
    whole
}

/// What the slices that several tasks took at the same time have in common.
fn span(slice: &TimeSlice) -> (LoadPhase, RampState, u32) {
    (slice.phase, slice.ramp_state, slice.round)
}

/// Sets apart the slices that not every task took, since less load was then offered than the others say.
fn set_apart_incomplete_spans(tasks: &mut [Run]) {
    let spans = |run: &Run| HashSet::from_iter(run.cells.iter().flat_map(|data| &data.slices).map(span));
    let begun = tasks.iter().map(spans).filter(|spans: &HashSet<_>| !spans.is_empty());
    let common = begun.reduce(|common, spans| &common & &spans).unwrap_or_default();
    let slices = tasks.iter_mut().flat_map(|run| &mut run.cells).flat_map(|data| &mut data.slices);
    for slice in slices.filter(|slice| !common.contains(&span(slice))) {
        slice.phase = LoadPhase::Apart;
    }
}

/// Adds what one share has of a cell to what the earlier shares had.
fn add(sum: &mut CellData, data: CellData, kind: ShareKind) {
    sum.trial = sum.trial.take().or(data.trial);
    sum.peer = sum.peer.take().or(data.peer);
    sum.end_status = sum.end_status.take().or(data.end_status);
    sum.batches.extend(data.batches);
    sum.instructions.extend(data.instructions);
    sum.footprints.extend(data.footprints);
    if sum.timeline.is_empty() {
        sum.timeline = data.timeline;
    }
    for slice in data.slices {
        match (kind, sum.slices.iter_mut().find(|other| span(other) == span(&slice))) {
            (ShareKind::Task, Some(other)) => add_simultaneous(other, &slice),
            // The rates of its other phases followed from the capacity in that shard.
            (ShareKind::Shard, _) if slice.phase != LoadPhase::Main => {
                sum.slices.push(TimeSlice { phase: LoadPhase::Apart, ..slice })
            }
            _ => sum.slices.push(slice),
        }
    }
}

/// Adds two slices that cover the same time. A task that watches the server sees all of the server's work.
fn add_simultaneous(sum: &mut TimeSlice, slice: &TimeSlice) {
    let [known, new] = [&*sum, slice].map(|slice| slice.counts.successes() as f64);
    let rate = known / sum.wall_ns as f64 + new / slice.wall_ns as f64;
    // The length at which the rate is the sum of the two.
    sum.wall_ns = if rate > 0.0 { ((known + new) / rate).round() as u64 } else { sum.wall_ns };
    sum.counts.merge(&slice.counts);
    sum.model = match (sum.model, slice.model) {
        (LoadModel::Rate(known), LoadModel::Rate(new)) => LoadModel::Rate(known + new),
        (LoadModel::Connections(known), LoadModel::Connections(new)) => LoadModel::Connections(known + new),
        (known, _) => known,
    };
    let (known, new) = (sum.client, slice.client);
    sum.client = Usage { cpu_ns: known.cpu_ns + new.cpu_ns, cores: known.cores + new.cores, ..known };
    sum.server = sum.server.or(slice.server);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Batch, Cell, Environment, FORMAT, Goal, Measurement, Plan, PlannedCell, Record, Shard, Share};

    /// A complete shard with one round, of the baseline at place 0 and of the cell at the place of its number.
    fn shard(number: u32) -> Run {
        let (places, goal) = (vec![0, number as usize], Goal::Samples(1));
        let planned = |&place: &usize| {
            let cell = Cell { requests: place as u32, ..Cell::default() };
            PlannedCell { cell, baseline: Some(0), goal, timeout_s: None, window_s: None }
        };
        let share = Share { kind: ShareKind::Shard, number, count: 2 };
        let plan = Plan {
            title: None,
            measurement: Measurement::Time,
            cells: places.iter().map(planned).collect(),
            primitives: Vec::new(),
            providers: Vec::new(),
            algorithms: Default::default(),
            budget_s: None,
            repeat: 1,
            seed: 0,
            overlap: true,
            jobs: 1,
            step: None,
            site: None,
            gate: None,
            counter: None,
            shard: Some(Shard { share, digest: String::new(), places }),
        };
        let mut run = Run::new(Header { format: FORMAT, environment: Environment::default(), plan });
        for cell in 0..2 {
            let batch = Batch {
                cell,
                round: 0,
                repeat: 0,
                elapsed_ms: 1,
                samples: Vec::new(),
                window: None,
                control_ns: None,
                cores: Vec::new(),
            };
            run.add(Record::Samples(batch)).unwrap();
        }
        Run { complete: true, ..run }
    }

    #[test]
    fn cells_return_to_their_places_and_share_a_round_only_within_one_shard() {
        let whole = merge(vec![shard(2), shard(1)]);
        assert_eq!(Vec::from_iter(whole.header.plan.cells.iter().map(|planned| planned.cell.requests)), [0, 1, 2]);
        let rounds = whole.cells.iter().map(|data| Vec::from_iter(data.batches.iter().map(|batch| batch.round)));
        assert_eq!(Vec::from_iter(rounds), [vec![0, 1], vec![1], vec![0]]);
        assert!(whole.complete && !whole.is_of_one_shard(0, 1));
    }

    #[test]
    fn a_run_that_lacks_a_shard_is_not_complete() {
        let whole = merge(vec![shard(2)]);
        assert_eq!((whole.cells.len(), whole.complete), (2, false));
    }
}
