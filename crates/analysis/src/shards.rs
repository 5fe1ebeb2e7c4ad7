//! Finds the runs that are shards of one plan, makes them one, and says what does not add up.

use std::path::{Path, PathBuf};

use pqshake_results::{Run, Share, ShareKind};

use crate::group::grouped;

/// A run, with the folder that it was read from.
pub(crate) type Stored = (PathBuf, Run);

/// Past this many numbers, a list is no longer read.
const MAX_NAMED: usize = 40;

/// A way in which the shards or tasks of a plan do not add up to one run, as words that follow the name of their folder.
type Gap = String;

/// Names some of the shards or tasks of a plan, as in "shards 1, 3 of 4"; `None` without numbers.
fn listed(Share { kind, count, .. }: Share, numbers: impl Iterator<Item = u32>) -> Option<String> {
    let numbers: Vec<_> = numbers.map(|number| number.to_string()).collect();
    let (plural, more) = match numbers.len() {
        0 => return None,
        1 => ("", ""),
        2..=MAX_NAMED => ("s", ""),
        _ => ("s", " and more"),
    };
    Some(format!("{}{plural} {}{more} of {count}", kind.name(), numbers[..numbers.len().min(MAX_NAMED)].join(", ")))
}

/// The runs, with the shards of each plan as one. Each comes with its gaps, which are also among its notices.
pub(crate) fn merge(runs: Vec<Stored>) -> Vec<(Stored, Vec<Gap>)> {
    let mut sets = sets(&runs);
    // Shards hold the steps of a study in turn.
    sets.sort_by_cached_key(|(set, _)| share(&runs[set[0]]).map(|_| whole_folder(&runs[set[0]])));
    let (mut runs, mut merged) = (Vec::from_iter(runs.into_iter().map(Some)), Vec::new());
    for (set, gaps) in sets {
        let mut parts: Vec<_> = set.iter().filter_map(|&index| runs[index].take()).collect();
        let (folder, mut run) = if share(&parts[0]).is_some() {
            (whole_folder(&parts[0]), pqshake_results::merge(parts.into_iter().map(|(_, run)| run).collect()))
        } else {
            parts.remove(0)
        };
        run.header.environment.notices.extend(gaps.clone());
        merged.push(((folder, run), gaps));
    }
    merged
}

fn share((_, run): &Stored) -> Option<Share> {
    Some(run.header.plan.shard.as_ref()?.share)
}

/// The folder that the run would be in, had its plan not been sharded.
fn whole_folder(stored: &Stored) -> PathBuf {
    let shard_folder = share(stored).map(Share::folder).unwrap_or_default();
    let folder: PathBuf = stored.0.iter().filter(|&part| *part != *shard_folder).collect();
    if folder == Path::new("") { ".".into() } else { folder }
}

/// The indices of the runs that make each merged run, and what is wrong with them.
fn sets(runs: &[Stored]) -> Vec<(Vec<usize>, Vec<Gap>)> {
    let plan = |&index: &usize| {
        let shard = runs[index].1.header.plan.shard.as_ref();
        shard.map(|shard| (shard.digest.clone(), shard.share.count, shard.share.kind.name())).ok_or(index)
    };
    let mut sets = Vec::new();
    for all in grouped(&Vec::from_iter(0..runs.len()), plan) {
        let Some(Share { kind, count, .. }) = share(&runs[all[0]]) else {
            sets.push((all, Vec::new()));
            continue;
        };
        // Each folder with all shards is a run, and only tasks of one folder began together.
        let by_folder = grouped(&all, |&index| whole_folder(&runs[index])).into_iter();
        let (mut plans, loose): (Vec<_>, Vec<_>) =
            by_folder.partition(|set| kind == ShareKind::Task || set.len() == count as usize);
        match &mut plans[..] {
            [only] => only.extend(loose.concat()),
            _ => plans.extend((!loose.is_empty()).then(|| loose.concat())),
        }
        sets.extend(plans.into_iter().flat_map(|set| check(runs, set)));
    }
    sets
}

/// Drops the duplicates among the shards of one plan, finds its gaps, and splits it by machine.
fn check(runs: &[Stored], mut set: Vec<usize>) -> Vec<(Vec<usize>, Vec<Gap>)> {
    let share_at = |index: usize| share(&runs[index]).expect("it is a shard");
    let (first @ Share { kind, count, .. }, mut gaps) = (share_at(set[0]), Vec::new());
    set.sort_by_key(|&index| (share_at(index).number, !runs[index].1.complete));
    set.dedup_by(|&mut again, &mut kept| {
        let is_duplicate = share_at(again) == share_at(kept);
        if is_duplicate {
            let (number, folder) = (share_at(kept).number, runs[again].0.display());
            gaps.push(format!("has {} {number} twice, and leaves out {folder}", kind.name()));
        }
        is_duplicate
    });
    let present: Vec<_> = set.iter().map(|&index| share_at(index).number).collect();
    let missing = (1..=count).filter(|number| present.binary_search(number).is_err());
    gaps.extend(listed(first, missing).map(|shards| format!("lacks {shards}")));
    let incomplete = set.iter().filter(|&&index| !runs[index].1.complete).map(|&index| share_at(index).number);
    gaps.extend(listed(first, incomplete).map(|shards| format!("has not completed {shards}")));

    // Tasks share a server, which is what they measure. Shards each measure their own machine.
    let conflicts = |a: usize, b: usize| {
        let [this, other] = [a, b].map(|index| &runs[index].1.header.environment);
        let cores = this.cores.zip(other.cores).filter(|(this, other)| this != other);
        let cores = cores.map(|(this, other)| format!("cores: {this}, not {other}"));
        Vec::from_iter(this.conflicts_with(other).into_iter().chain(cores))
    };
    let mut machines: Vec<Vec<usize>> = Vec::new();
    for index in set {
        let is_alike = |machine: &&mut Vec<usize>| kind == ShareKind::Task || conflicts(machine[0], index).is_empty();
        match machines.iter_mut().find(is_alike) {
            Some(machine) => machine.push(index),
            None => machines.push(vec![index]),
        }
    }
    if let [first, second, ..] = &machines[..] {
        let conflicts = conflicts(second[0], first[0]).join("; ");
        gaps.push(format!("has shards from unlike machines ({conflicts}), whose samples are not pooled"));
    }
    machines.into_iter().map(|machine| (machine, gaps.clone())).collect()
}

#[cfg(test)]
mod tests {
    use pqshake_results::Shard;

    use super::*;
    use crate::fixtures::{cell, classical, steady};

    /// One of three shards, each with the baseline and a cell of its own.
    fn shard(folder: &str, number: u32) -> Stored {
        let other = cell(["P-256", "ML-KEM-512", "ML-KEM-768"][number as usize - 1], "ECDSA-P256");
        let mut run = steady(&[(classical(), 1.0), (other, 2.0)]);
        let share = Share { kind: ShareKind::Shard, number, count: 3 };
        run.header.plan.shard = Some(Shard { share, digest: "plan".into(), places: vec![0, number as usize] });
        (Path::new(folder).join(share.folder()), run)
    }

    /// The folder, the number of cells and the gaps of each merged run.
    fn merged(runs: Vec<Stored>) -> Vec<String> {
        let describe = |((folder, run), gaps): (Stored, Vec<Gap>)| {
            let gaps: String = gaps.iter().map(|gap| format!("; {gap}")).collect();
            format!("{}: {} cells{gaps}", folder.display(), run.cells.len())
        };
        merge(runs).into_iter().map(describe).collect()
    }

    #[test]
    fn each_folder_with_all_shards_is_one_run_and_plain_runs_come_first() {
        let mut runs: Vec<_> =
            [3, 1, 2].into_iter().flat_map(|number| [shard("b", number), shard("a", number)]).collect();
        runs.push(("plain".into(), steady(&[(classical(), 1.0)])));
        assert_eq!(merged(runs), ["plain: 1 cells", "a: 4 cells", "b: 4 cells"]);
    }

    #[test]
    fn missing_and_incomplete_shards_are_named() {
        let mut only = shard("o", 2);
        only.1.complete = false;
        assert_eq!(merged(vec![only]), ["o: 2 cells; lacks shards 1, 3 of 3; has not completed shard 2 of 3"]);
    }

    #[test]
    fn of_a_shard_that_is_given_twice_the_complete_copy_counts() {
        let mut runs = vec![shard("o", 1), shard("o", 2), shard("o", 3), shard("again", 2)];
        runs[1].1.complete = false;
        assert_eq!(merged(runs), ["o: 4 cells; has shard 2 twice, and leaves out o/shard-2-of-3"]);
    }

    #[test]
    fn shards_from_unlike_machines_are_not_pooled() {
        let mut runs = vec![shard("o", 1), shard("o", 2), shard("o", 3)];
        runs[1].1.header.environment.cpu = Some("another".into());
        let merged = merged(runs);
        assert!(merged[0].starts_with("o: 3 cells; has shards from unlike machines (CPU: another"), "{merged:?}");
        assert!(merged[1].starts_with("o: 2 cells"), "{merged:?}");
    }
}
