//! Cuts one machine's share out of a plan. Every machine works out the same division for itself.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hasher};
use std::time::Duration;

use pqshake_results::{LoadModel, Measurement, Plan, Shard, Share, ShareKind};

use super::expected;
use crate::settings::InputError;

/// Leaves each plan with this share of it. A shard that got more of one gets less of the next.
pub fn take_share<'a>(mut plans: impl Iterator<Item = &'a mut Plan>, share: Share) -> Result<(), InputError> {
    let mut totals = vec![Duration::ZERO; share.count as usize];
    plans.try_for_each(|plan| cut(plan, share, &mut totals))
}

/// `totals` are the expected times of all shards so far.
fn cut(plan: &mut Plan, share: Share, totals: &mut [Duration]) -> Result<(), InputError> {
    let mut digest = DefaultHasher::new();
    digest.write(&serde_json::to_vec(&(Plan { seed: 0, ..plan.clone() }, &totals)).map_err(InputError::of)?);
    let places = match share.kind {
        ShareKind::Task => share_load(plan, share).map(|()| vec![0])?,
        ShareKind::Shard => divide(plan, totals).swap_remove(share.number as usize - 1).into_iter().collect(),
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

fn share_load(plan: &mut Plan, Share { number, count, .. }: Share) -> Result<(), InputError> {
    let refusal = |why| InputError(format!("{count} tasks load this server together, so {why}"));
    let (Measurement::Load(spec), [_]) = (&mut plan.aim, &plan.cells[..]) else {
        return Err(refusal("they must measure one cell; give each list one value"));
    };
    spec.pace = Some(match spec.pace.filter(|_| spec.objective.is_none()) {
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

/// The longest first, each to the shard where it would end soonest.
fn divide(plan: &Plan, totals: &mut [Duration]) -> Vec<BTreeSet<usize>> {
    let (expected, mut bundles) = (expected(plan), bundles(plan));
    let time = |place: &usize| expected.each[*place];
    bundles.sort_by_cached_key(|bundle| Reverse(bundle.iter().map(time).sum::<Duration>()));
    let mut shards = Vec::from_iter(totals.iter_mut().map(|total| (total, BTreeSet::new())));
    for bundle in bundles {
        let with_it = |(so_far, places): &(&mut Duration, BTreeSet<usize>)| {
            **so_far + bundle.iter().filter(|place| !places.contains(place)).map(time).sum::<Duration>()
        };
        let soonest = shards.iter_mut().min_by_key(|shard| with_it(shard)).expect("there is a shard");
        *soonest.0 = with_it(soonest);
        soonest.1.extend(bundle);
    }
    shards.into_iter().map(|(_, places)| places).collect()
}

/// What is compared must be measured side by side: a cell and its baseline, or all code of one algorithm.
fn bundles(plan: &Plan) -> Vec<Vec<usize>> {
    // Shards run at the same time, so their loads on one target would add up.
    let has_a_target = plan.cells.iter().any(|planned| planned.cell.target().is_some());
    if matches!(&plan.aim, Measurement::Load(spec) if spec.sustainable || has_a_target) {
        return vec![(0..plan.cells.len()).collect()];
    }
    let mut algorithms = BTreeMap::<_, Vec<_>>::new();
    for (place, primitive) in plan.primitives.iter().enumerate() {
        algorithms.entry(&primitive.algorithm).or_default().push(place);
    }
    let other = |place: usize| plan.cells[place].baseline.filter(|&baseline| baseline != place);
    let leading: BTreeSet<_> = (0..plan.cells.len()).filter_map(other).collect();
    let cells = (0..plan.cells.len()).filter(|place| !leading.contains(place));
    cells.map(|place| other(place).into_iter().chain([place]).collect()).chain(algorithms.into_values()).collect()
}
