//! Finds which share of a plan this process measures: from `--shard`, or from Slurm's environment variables.

use pqshake_plan::settings::Layer;
use pqshake_results::quantities::whole;
use pqshake_results::{Share, ShareKind};

use crate::failure::Failure;

fn variable(name: &str) -> Option<u32> {
    std::env::var(format!("SLURM_{name}")).ok()?.parse().ok()
}

/// This process's share, or `None` if it has the whole plan. The tasks of an `srun` share the load on a target, and
/// otherwise the cells.
pub fn share(settings: &Layer, loads_a_target: bool) -> Result<Option<Share>, Failure> {
    let task = variable("PROCID").zip(variable("STEP_NUM_TASKS")).filter(|&(_, count)| count > 1);
    if variable("STEP_NUM_NODES") > Some(1) {
        settings.refuse(["server-pid"], "names a process of one node, and the tasks are on several; leave it out")?;
    }
    let (kind, place) = match (settings.one("shard", parse_shard)?, task) {
        (Some(given), _) => (ShareKind::Shard, Some(given)),
        (None, None) => (ShareKind::Shard, array_place()?),
        (None, Some(_)) if array_place()?.is_some() => {
            return Err(Failure::input("this is both a job array and one of several tasks; give the array --ntasks=1"));
        }
        (None, Some(_)) => (if loads_a_target { ShareKind::Task } else { ShareKind::Shard }, task),
    };
    let Some((index, count)) = place else { return Ok(None) };
    let (share, max) = (Share { kind, number: index + 1, count }, Share::MAX_COUNT);
    if count > max || share.number > count {
        return Err(Failure::input(format!(
            "Slurm's variables make this {share}, and the most is {max}; give --shard"
        )));
    }
    Ok((count > 1).then_some(share))
}

/// Parses `I/N` into the index from 0, and the count.
fn parse_shard(text: &str) -> Result<(u32, u32), String> {
    let (number, count) =
        text.split_once('/').ok_or_else(|| format!("{text:?} is no shard; write it as I/N, such as 2/8"))?;
    let count = whole(count.trim(), 1..=Share::MAX_COUNT)?;
    Ok((whole(number.trim(), 1..=count)? - 1, count))
}

/// This job's index from 0 in a job array of several, and the size of the array.
fn array_place() -> Result<Option<(u32, u32)>, Failure> {
    let all = ["ID", "MIN", "MAX", "COUNT"].map(|name| variable(&format!("ARRAY_TASK_{name}")));
    let [Some(id), Some(first), Some(last), Some(count @ 2..)] = all else { return Ok(None) };
    let step = variable("ARRAY_TASK_STEP").unwrap_or(1).max(1);
    if last.saturating_sub(first) / step + 1 != count {
        return Err(Failure::input(
            "the job array has gaps, so its size is not the number of shards; give --shard I/N",
        ));
    }
    Ok(Some((id.saturating_sub(first) / step, count)))
}

/// A name for the output folder on which all processes that share a plan agree.
pub fn job_name(share: Share) -> Option<String> {
    let step = variable("STEP_ID").filter(|&step| step > 0 && variable("STEP_NUM_TASKS") == Some(share.count));
    let job = variable("ARRAY_JOB_ID").or(variable("JOB_ID"))?;
    Some(step.map_or(format!("slurm-{job}"), |step| format!("slurm-{job}.{step}")))
}
