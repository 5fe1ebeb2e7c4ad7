//! This process's place among several that share a plan: from `--shard`, or from Slurm.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use pqshake_measure::settings::{Layer, units};
use pqshake_results::{FILE_NAME, FileError, Share, ShareKind};

use crate::failure::Failure;

/// How long a task waits for the others, and how long after the last one all start.
const PATIENCE: Duration = Duration::from_secs(60);
const NOTICE: Duration = Duration::from_secs(2);
const READY_FILE: &str = "ready";

fn slurm(name: &str) -> Option<u32> {
    std::env::var(format!("SLURM_{name}")).ok()?.parse().ok()
}

/// `None` if it has the whole plan. The tasks of an `srun` share a load on a target, and otherwise the cells.
pub fn share(settings: &Layer, loads_a_target: bool) -> Result<Option<Share>, Failure> {
    let tasks = slurm("PROCID").zip(slurm("STEP_NUM_TASKS")).filter(|&(_, count)| count > 1);
    let share = |kind, (index, count)| Share { kind, number: index + 1, count };
    if slurm("STEP_NUM_NODES") > Some(1) {
        settings.refuse(["server-pid"], "names a process of one node, and the tasks are on several; leave it out")?;
    }
    let share = match (settings.one("shard", fraction)?, tasks) {
        (Some(given), _) => Some(share(ShareKind::Shard, given)),
        (None, None) => array()?.map(|own| share(ShareKind::Shard, own)),
        (None, Some(_)) if array()?.is_some() => {
            return Err(Failure::input("this is both a job array and one of several tasks; give the array --ntasks=1"));
        }
        (None, Some(own)) => Some(share(if loads_a_target { ShareKind::Task } else { ShareKind::Shard }, own)),
    };
    match share {
        Some(own) if own.count > Share::MAX_COUNT || own.number > own.count => Err(Failure::input(format!(
            "Slurm's variables make this {own}, and the most is {}; give --shard",
            Share::MAX_COUNT
        ))),
        share => Ok(share.filter(|own| own.count > 1)),
    }
}

/// The index from 0, and the count.
fn fraction(text: &str) -> Result<(u32, u32), String> {
    let (number, count) =
        text.split_once('/').ok_or_else(|| format!("{text:?} is no shard; write it as I/N, such as 2/8"))?;
    let count = units::whole(count.trim(), 1..=Share::MAX_COUNT)?;
    Ok((units::whole(number.trim(), 1..=count)? - 1, count))
}

fn array() -> Result<Option<(u32, u32)>, Failure> {
    let all = ["ID", "MIN", "MAX", "COUNT"].map(|name| slurm(&format!("ARRAY_TASK_{name}")));
    let [Some(id), Some(first), Some(last), Some(count @ 2..)] = all else { return Ok(None) };
    let step = slurm("ARRAY_TASK_STEP").unwrap_or(1).max(1);
    match last.saturating_sub(first) / step + 1 == count {
        true => Ok(Some((id.saturating_sub(first) / step, count))),
        false => {
            Err(Failure::input("the job array has gaps, so its size is not the number of shards; give --shard I/N"))
        }
    }
}

/// A name on which all that share a plan agree.
pub fn job_name(share: Share) -> Option<String> {
    let step = slurm("STEP_ID").filter(|&step| step > 0 && slurm("STEP_NUM_TASKS") == Some(share.count));
    let job = slurm("ARRAY_JOB_ID").or(slurm("JOB_ID"))?;
    Some(step.map_or(format!("slurm-{job}"), |step| format!("slurm-{job}.{step}")))
}

/// The folder of a share within that of the whole, unless that is named already.
pub fn folder(whole: PathBuf, share: Option<Share>) -> PathBuf {
    share.map(Share::folder).filter(|own| !whole.ends_with(own)).map_or(whole.clone(), |own| whole.join(own))
}

/// The folders of shards and tasks, in order, each with the number of all.
pub fn shares_in(whole: &Path) -> impl Iterator<Item = (PathBuf, u32)> + use<> {
    let share = |folder: PathBuf| match folder.file_name()?.to_str()?.split('-').collect::<Vec<_>>()[..] {
        ["shard" | "task", _, "of", count] => count.parse().ok().map(|count| (folder.clone(), count)),
        _ => None,
    };
    let inside = fs::read_dir(whole).into_iter().flatten().flatten();
    BTreeSet::from_iter(inside.map(|entry| entry.path()).filter_map(share)).into_iter()
}

/// Refuses a folder whose results `report` could not tell from those of this process.
pub fn check_room(own: &Path, share: Option<Share>) -> Result<(), Failure> {
    let whole = if share.is_some() { own.with_file_name(".") } else { own.into() };
    match shares_in(&whole).find(|&(_, count)| Some(count) != share.map(|own| own.count)) {
        Some((other, count)) => Err(Failure::input(format!(
            "{} is of a plan in {count} parts; to complete that, submit the whole array again with --resume, or else give another --out",
            other.components().collect::<PathBuf>().display()
        ))),
        None if share.is_some() && whole.join(FILE_NAME).exists() => {
            Err(Failure::input(FileError::Exists(own.with_file_name(FILE_NAME))))
        }
        None => Ok(()),
    }
}

/// Returns in all tasks at one instant by their clocks. They see each other through the output folder.
pub fn start_together(own: &Path, share: Share) -> Result<(), Failure> {
    let now = humantime::format_rfc3339_nanos(SystemTime::now()).to_string();
    super::stored::save(&own.join(READY_FILE), now.as_bytes())?;
    let (began, mut last) = (Instant::now(), SystemTime::UNIX_EPOCH);
    for other in (1..=share.count).map(|number| Share { number, ..share }) {
        let file = own.with_file_name(other.folder()).join(READY_FILE);
        let ready = || humantime::parse_rfc3339(&fs::read_to_string(&file).ok()?).ok();
        last = loop {
            match ready() {
                Some(time) => break last.max(time),
                None if began.elapsed() < PATIENCE => sleep(Duration::from_millis(20)),
                None => {
                    let why = "see its own output, and give an --out that all nodes share";
                    return Err(Failure::failed(format!("{other} was not ready within {PATIENCE:?}; {why}")));
                }
            }
        };
    }
    match (last + NOTICE).duration_since(SystemTime::now()) {
        Ok(left) if left <= 2 * NOTICE => {
            sleep(left);
            Ok(())
        }
        _ => Err(Failure::failed(
            "the tasks cannot start together; check that their clocks agree, and that --out is not slow",
        )),
    }
}
