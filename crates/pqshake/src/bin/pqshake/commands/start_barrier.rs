//! Makes the tasks that load one server start at the same instant. They see each other through the output folder.

use std::fs;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use pqshake_results::Share;

use super::stored;
use crate::failure::Failure;

/// How long a task waits for the others to be ready.
const TIMEOUT: Duration = Duration::from_secs(60);
/// All tasks start this long after the last one was ready.
const START_DELAY: Duration = Duration::from_secs(2);
/// The file in a task's folder that holds the time at which it was ready.
const READY_FILE: &str = "ready";

/// Returns in all tasks at one instant by their clocks. `folder` is this task's.
pub fn wait(folder: &Path, share: Share) -> Result<(), Failure> {
    let now = humantime::format_rfc3339_nanos(SystemTime::now()).to_string();
    stored::save(&folder.join(READY_FILE), now.as_bytes())?;
    let (began, mut last) = (Instant::now(), SystemTime::UNIX_EPOCH);
    for other in (1..=share.count).map(|number| Share { number, ..share }) {
        let file = folder.with_file_name(other.folder()).join(READY_FILE);
        let ready = || humantime::parse_rfc3339(&fs::read_to_string(&file).ok()?).ok();
        last = loop {
            match ready() {
                Some(time) => break last.max(time),
                None if began.elapsed() < TIMEOUT => sleep(Duration::from_millis(20)),
                None => {
                    let why = "see its own output, and give an --out that all nodes share";
                    return Err(Failure::failed(format!("{other} was not ready within {TIMEOUT:?}; {why}")));
                }
            }
        };
    }
    let left = (last + START_DELAY).duration_since(SystemTime::now()).ok().filter(|&left| left <= 2 * START_DELAY);
    let why = "the tasks cannot start together; check that their clocks agree, and that --out is not slow";
    sleep(left.ok_or_else(|| Failure::failed(why))?);
    Ok(())
}
