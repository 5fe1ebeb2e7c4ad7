//! Cuts one machine's share out of a plan. Every machine works out the same division for itself.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hasher};
use std::time::Duration;

use pqshake_results::{LoadModel, Measurement, Plan, Shard, Share, ShareKind};

use crate::settings::InputError;
use crate::system::System;

/// Cuts each plan down to this share of it. A shard that got more of one plan gets less of the next.
pub fn take_share<'a>(
    plans: impl Iterator<Item = &'a mut Plan>,
    share: Share,
    system: &dyn System,
) -> Result<(), InputError> {
    let mut totals = vec![Duration::ZERO; share.count as usize];
    for plan in plans {
        cut(plan, share, &mut totals, system)?;
    }
    Ok(())
}

/// Cuts one plan down. `totals` are the expected times of all shards so far.
fn cut(plan: &mut Plan, share: Share, totals: &mut [Duration], system: &dyn System) -> Result<(), InputError> {
    let mut digest = DefaultHasher::new();
    digest.write(&serde_json::to_vec(&(Plan { seed: 0, ..plan.clone() }, &totals)).map_err(InputError::of)?);
    let places = match share.kind {
        ShareKind::Task => share_load(plan, share).map(|()| vec![0])?,
        ShareKind::Shard => {
            let mut shards = divide(plan, &system.expected(plan).each, totals);
            shards.swap_remove(share.number as usize - 1).into_iter().collect()
        }
    };
    if plan.primitives.is_empty() {
        plan.cells = places.iter().map(|&place| plan.cells[place].clone()).collect();
        for planned in &mut plan.cells {
            planned.baseline = planned.baseline.and_then(|place| places.binary_search(&place).ok());
        }
    } else {
        plan.primitives = places.iter().map(|&place| plan.primitives[place].clone()).collect();
    }
    plan.shard = Some(Shard { share, digest: format!("{:016x}", digest.finish()), places });
    Ok(())
}

/// Leaves a task with its part of the rate or of the connections.
fn share_load(plan: &mut Plan, Share { number, count, .. }: Share) -> Result<(), InputError> {
    let refusal = |why| InputError(format!("{count} tasks load this server together, so {why}"));
    let (Measurement::Load(spec), [_]) = (&mut plan.measurement, &plan.cells[..]) else {
        return Err(refusal("they must measure one configuration; give each list one value"));
    };
    spec.model = Some(match spec.model.filter(|_| spec.objective.is_none()) {
        Some(LoadModel::Rate(rate)) => LoadModel::Rate(rate / f64::from(count)),
        Some(LoadModel::Connections(all)) if all >= count => LoadModel::Connections((all + count - number) / count),
        _ => {
            return Err(refusal(
                "they need a load to share; give --rate, or a --connections for each, and no --objective",
            ));
        }
    });
    // With one seed, all would start their connections at the same instants.
    plan.seed ^= u64::from(number) << 16;
    Ok(())
}

/// The places of each shard's cells or primitives. The longest group goes first, to the shard where it ends soonest.
fn divide(plan: &Plan, times: &[Duration], totals: &mut [Duration]) -> Vec<BTreeSet<usize>> {
    let mut groups = groups(plan);
    let time = |place: &usize| times[*place];
    groups.sort_by_cached_key(|group| Reverse(group.iter().map(time).sum::<Duration>()));
    let mut shards = Vec::from_iter(totals.iter_mut().map(|total| (total, BTreeSet::new())));
    for group in groups {
        let with_it = |(so_far, places): &(&mut Duration, BTreeSet<usize>)| {
            **so_far + group.iter().filter(|place| !places.contains(place)).map(time).sum::<Duration>()
        };
        let soonest = shards.iter_mut().min_by_key(|shard| with_it(shard)).expect("there is a shard");
        *soonest.0 = with_it(soonest);
        soonest.1.extend(group);
    }
    shards.into_iter().map(|(_, places)| places).collect()
}

/// The groups that must be measured side by side: a cell with its baseline, or all implementations of an algorithm.
fn groups(plan: &Plan) -> Vec<Vec<usize>> {
    // Shards run at the same time, so their loads on one target would add up.
    let has_a_target = plan.cells.iter().any(|planned| planned.cell.target().is_some());
    if matches!(&plan.measurement, Measurement::Load(spec) if spec.sustainable || has_a_target) {
        return vec![(0..plan.cells.len()).collect()];
    }
    let mut algorithms = BTreeMap::<_, Vec<_>>::new();
    for (place, primitive) in plan.primitives.iter().enumerate() {
        algorithms.entry(&primitive.algorithm).or_default().push(place);
    }
    let baseline_of = |place: usize| plan.cells[place].baseline.filter(|&baseline| baseline != place);
    let baselines: BTreeSet<_> = (0..plan.cells.len()).filter_map(baseline_of).collect();
    let cells = (0..plan.cells.len()).filter(|place| !baselines.contains(place));
    cells.map(|place| baseline_of(place).into_iter().chain([place]).collect()).chain(algorithms.into_values()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{FakeSystem, assert_refused, load, run, seeded};

    fn shares(whole: &Plan, kind: ShareKind, count: u32) -> Result<Vec<Plan>, InputError> {
        let share = |number| {
            let mut plan = whole.clone();
            take_share([&mut plan].into_iter(), Share { kind, number, count }, &FakeSystem).map(|()| plan)
        };
        (1..=count).map(share).collect()
    }

    fn sizes(whole: Result<Plan, InputError>, count: u32) -> Vec<usize> {
        shares(&whole.unwrap(), ShareKind::Shard, count).unwrap().iter().map(|plan| plan.cells.len()).collect()
    }

    #[test]
    fn shards_are_even_but_one_shard_has_all_load_on_a_target() {
        assert_eq!(sizes(run("--kex X25519,X448,P-256,P-384,P-521"), 2), [3, 3]);
        assert_eq!(sizes(load("--target localhost --kex X25519,X448,P-256"), 2), [3, 0]);
    }

    #[test]
    fn the_digest_covers_every_axis_but_not_the_seed() {
        let digest =
            |words| shares(&run(words).unwrap(), ShareKind::Shard, 2).unwrap()[0].shard.clone().unwrap().digest;
        assert_eq!(digest("--kex X25519 --seed 1"), digest("--kex X25519 --seed 2"));
        assert_ne!(digest("--kex X25519"), digest("--kex X25519 --scts 1"));
    }

    #[test]
    fn tasks_share_the_connections_or_the_rate_of_one_cell() {
        let models = |words| {
            let tasks = shares(&load(&format!("--target localhost {words}"))?, ShareKind::Task, 2)?;
            let model = |task: Plan| if let Measurement::Load(spec) = task.measurement { spec.model } else { None };
            Ok(Vec::from_iter(tasks.into_iter().flat_map(model)))
        };
        assert_eq!(models("--connections 5"), Ok([3, 2].map(LoadModel::Connections).into()));
        assert_eq!(models("--rate 100"), Ok(vec![LoadModel::Rate(50.0); 2]));
        assert_refused(models("--connections 1"), "they need a load to share");
        assert_refused(models("--rate 100 --kex X25519,X448"), "they must measure one configuration");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 16, ..seeded() })]

        #[test]
        fn every_cell_is_in_a_shard_together_with_its_baseline(count in 1..20u32) {
            let (whole, mut seen) = (run("").unwrap(), BTreeSet::new());
            for plan in shares(&whole, ShareKind::Shard, count).unwrap() {
                let places = plan.shard.unwrap().places;
                for (planned, &place) in plan.cells.iter().zip(&places) {
                    prop_assert_eq!(planned.baseline.map(|index| places[index]), whole.cells[place].baseline);
                    seen.insert(place);
                }
            }
            prop_assert_eq!(seen.len(), whole.cells.len());
        }
    }
}
