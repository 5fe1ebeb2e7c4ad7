//! The output folders of the shards or tasks that share a plan.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use pqshake_results::{FILE_NAME, FileError, Share};

use crate::failure::Failure;

/// The folder of a share within that of the whole run, unless `whole` already names the share's.
pub fn folder(whole: PathBuf, share: Option<Share>) -> PathBuf {
    match share.map(Share::folder) {
        Some(name) if !whole.ends_with(&name) => whole.join(name),
        _ => whole,
    }
}

/// The folders of the shards and tasks in a folder, in order, each with the number of shares in its plan.
pub fn shares_in(whole: &Path) -> impl Iterator<Item = (PathBuf, u32)> + use<> {
    let share = |folder: PathBuf| match folder.file_name()?.to_str()?.split('-').collect::<Vec<_>>()[..] {
        ["shard" | "task", _, "of", count] => count.parse().ok().map(|count| (folder.clone(), count)),
        _ => None,
    };
    let inside = fs::read_dir(whole).into_iter().flatten().flatten();
    BTreeSet::from_iter(inside.map(|entry| entry.path()).filter_map(share)).into_iter()
}

/// Refuses a folder whose results `report` could not tell from those of this process.
pub fn check_unused(folder: &Path, share: Option<Share>) -> Result<(), Failure> {
    let whole = if share.is_some() { folder.with_file_name(".") } else { folder.into() };
    match shares_in(&whole).find(|&(_, count)| Some(count) != share.map(|share| share.count)) {
        Some((other, count)) => Err(Failure::input(format!(
            "{} is of a plan in {count} parts; to complete that, submit the whole array again with --resume, or else give another --out",
            other.components().collect::<PathBuf>().display()
        ))),
        None if share.is_some() && whole.join(FILE_NAME).exists() => {
            Err(Failure::input(FileError::Exists(folder.with_file_name(FILE_NAME))))
        }
        None => Ok(()),
    }
}
