//! Finds the runs that are shards of one plan, makes them one, and says what does not add up.

use std::path::{Path, PathBuf};

use pqshake_results::{Run, Share, ShareKind, merge};

use crate::Source;
use crate::figures::grouped;

type Stored = (PathBuf, Run);

/// Past this many numbers, a list is no longer read.
const MAX_NAMED: usize = 40;

impl Source {
    /// As [`Source::all`], with the shards of each plan as one run, unless they had nothing to measure.
    pub fn merged(runs: Vec<Stored>) -> Vec<Self> {
        let mut sets = sets(&runs);
        // Shards hold the steps of a study in turn.
        sets.sort_by_cached_key(|(set, _)| match runs[set[0]].1.header.plan.shard {
            Some(_) => (true, whole_folder(&runs[set[0]])),
            None => (false, PathBuf::new()),
        });
        let (mut runs, mut merged) = (Vec::from_iter(runs.into_iter().map(Some)), Vec::new());
        for (set, gaps) in &sets {
            let mut own: Vec<_> = set.iter().filter_map(|&index| runs[index].take()).collect();
            if share(&own[0]).is_some() {
                let folder = whole_folder(&own[0]);
                own = vec![(folder, merge(own.into_iter().map(|(_, run)| run).collect()))];
            }
            own[0].1.header.environment.notices.extend(gaps.iter().cloned());
            merged.extend(own);
        }
        let mut sources = Self::all(merged);
        for (source, (_, gaps)) in sources.iter_mut().zip(sets) {
            source.gaps = gaps.iter().map(|gap| format!("{} {gap}.", source.folder.display())).collect();
        }
        sources.retain(|own| own.run.first_rounds.is_empty() || !own.run.header.plan.is_empty());
        sources
    }
}

fn share((_, run): &Stored) -> Option<Share> {
    Some(run.header.plan.shard.as_ref()?.share)
}

/// Where it would be, had the plan not been shared.
fn whole_folder(stored: &Stored) -> PathBuf {
    let own = share(stored).map(Share::folder).unwrap_or_default();
    let folder: PathBuf = stored.0.iter().filter(|&part| *part != *own).collect();
    if folder == Path::new("") { ".".into() } else { folder }
}

/// The runs that make each source, and what is wrong with them.
fn sets(runs: &[Stored]) -> Vec<(Vec<usize>, Vec<String>)> {
    let plan = |&index: &usize| {
        let shard = runs[index].1.header.plan.shard.as_ref();
        shard.map(|own| (own.digest.clone(), own.share.count, own.share.kind.name())).ok_or(index)
    };
    let mut sets = Vec::new();
    for all in grouped(&Vec::from_iter(0..runs.len()), plan) {
        let Some(Share { kind, count, .. }) = share(&runs[all[0]]) else {
            sets.push((all, Vec::new()));
            continue;
        };
        // Each folder with all shards is a run, and only tasks of one folder began together.
        let by_folder = grouped(&all, |&index| whole_folder(&runs[index])).into_iter();
        let (mut own, loose): (Vec<_>, Vec<_>) =
            by_folder.partition(|set| kind == ShareKind::Task || set.len() == count as usize);
        match &mut own[..] {
            [only] => only.extend(loose.concat()),
            _ => own.extend((!loose.is_empty()).then(|| loose.concat())),
        }
        sets.extend(own.into_iter().flat_map(|set| check(runs, set)));
    }
    sets
}

fn check(runs: &[Stored], mut set: Vec<usize>) -> Vec<(Vec<usize>, Vec<String>)> {
    let number = |index: usize| share(&runs[index]).map_or(0, |own| own.number);
    let Share { kind, count, .. } = share(&runs[set[0]]).expect("it is a shard");
    let (kind, mut gaps) = (kind.name(), Vec::new());
    set.sort_by_key(|&index| (number(index), !runs[index].1.complete));
    set.dedup_by(|&mut again, &mut kept| {
        let (is_doubled, folder) = (number(again) == number(kept), runs[again].0.display());
        gaps.extend(is_doubled.then(|| format!("has {kind} {} twice, and leaves out {folder}", number(kept))));
        is_doubled
    });
    let mut name = |numbers: Vec<u32>, sentence: &dyn Fn(String) -> String| {
        let listed: Vec<_> = numbers.iter().take(MAX_NAMED).map(u32::to_string).collect();
        let (plural, more) =
            (if numbers.len() > 1 { "s" } else { "" }, if numbers.len() > MAX_NAMED { " and more" } else { "" });
        gaps.extend(
            (!numbers.is_empty()).then(|| sentence(format!("{kind}{plural} {}{more} of {count}", listed.join(", ")))),
        );
    };
    let (present, open) =
        (set.iter().map(|&index| number(index)), set.iter().filter(|&&index| !runs[index].1.complete));
    let present: Vec<_> = present.collect();
    name((1..=count).filter(|own| present.binary_search(own).is_err()).collect(), &|which| format!("lacks {which}"));
    name(open.map(|&index| number(index)).collect(), &|which| format!("has not completed {which}"));

    // Tasks share a server, which is what they measure. Shards each measure their own machine.
    let conflicts = |a: usize, b: usize| {
        let [own, other] = [a, b].map(|index| &runs[index].1.header.environment);
        let cores = own.cores.zip(other.cores).filter(|(own, other)| own != other);
        let cores = cores.map(|(own, other)| format!("cores: {own}, not {other}"));
        Vec::from_iter(own.conflicts_with(other).into_iter().chain(cores))
    };
    let mut machines: Vec<Vec<usize>> = Vec::new();
    for index in set {
        let is_alike = |own: &&mut Vec<usize>| kind == "task" || conflicts(own[0], index).is_empty();
        match machines.iter_mut().find(is_alike) {
            Some(own) => own.push(index),
            None => machines.push(vec![index]),
        }
    }
    if let [first, second, ..] = &machines[..] {
        let conflicts = conflicts(second[0], first[0]).join("; ");
        gaps.push(format!("has shards from unlike machines ({conflicts}), whose samples are not pooled"));
    }
    machines.into_iter().map(|own| (own, gaps.clone())).collect()
}
