//! Reads what holds for the whole of a load test.

use pqshake_catalogue::choose;
use pqshake_results::quantities::{per_second, percent, positive_seconds, whole};
use pqshake_results::{LoadModel, LoadSpec, Objective};

use crate::settings::{InputError, Layer};
use crate::system::System;

/// The most servers that run at the same time, so that the load on their cells can be interleaved.
pub const MAX_SERVERS: usize = 12;

/// By default the main phases of all cells take this long together, and each at least `MIN_CELL_S`.
const TOTAL_S: f64 = 10.0;
const MIN_CELL_S: f64 = 3.0;
const DEFAULT_SIZE_FOR_PER_S: f64 = 10_000.0;

/// Reads the settings of a load test on this many cells.
pub(crate) fn load_spec(settings: &Layer, cells: usize, system: &dyn System) -> Result<LoadSpec, InputError> {
    if settings.has("rate") {
        settings.refuse(["connections", "objective"], "cannot be kept at a fixed --rate; leave out one of the two")?;
    }
    let sustainable = settings.switch("sustainable")?;
    if sustainable && (!settings.has("rate") || settings.has("target") || cells > MAX_SERVERS) {
        let why = format!("lowers a --rate on up to {MAX_SERVERS} servers that pqshake starts; leave it out");
        settings.refuse(["sustainable"], &why)?;
    }
    if !settings.has("target") {
        settings.refuse(["server-pid"], "is for a server that is already running; give its URL")?;
    }
    let connections = settings.one("connections", |text| whole(text, 1..=50_000))?;
    let count = |key| settings.one(key, |text| whole(text, 1..=1024));
    Ok(LoadSpec {
        model: settings.one("rate", per_second)?.map(LoadModel::Rate).or(connections.map(LoadModel::Connections)),
        objective: settings.one("objective", objective)?,
        duration_s: settings.one("duration", positive_seconds)?.unwrap_or(MIN_CELL_S.max(TOTAL_S / cells as f64)),
        threads: count("threads")?,
        server_cores: count("server-cores")?,
        server_pid: settings.one("server-pid", |text| process(text, system))?,
        size_for_per_s: settings.one("size-for", per_second)?.unwrap_or(DEFAULT_SIZE_FOR_PER_S),
        sustainable,
        headroom_percent: settings.one("headroom", headroom)?.unwrap_or(0.0),
    })
}

fn headroom(text: &str) -> Result<f64, String> {
    let share = Some(percent(text)?).filter(|&share| share < 100.0);
    share.ok_or_else(|| format!("{text:?} would keep the whole server idle; give less, such as 30%"))
}

/// Parses `50ms` or `p95:50ms`.
fn objective(text: &str) -> Result<Objective, String> {
    let (percentile, time) = text.split_once([':', '=', '<']).unwrap_or(("p99", text));
    let percentile = choose("percentile", percentile.trim(), [("p50", 50), ("p95", 95), ("p99", 99)]);
    let ms = (positive_seconds(time.trim())? * 1e9).round() / 1e6;
    Ok(Objective { percentile: percentile.map_err(|error| error.to_string())?, ms })
}

fn process(text: &str, system: &dyn System) -> Result<i32, String> {
    let pid = whole(text, 1..=i32::MAX)?;
    if !system.can_watch(pid) {
        return Err(format!("no process {pid} can be watched here; give the server's first process, on Linux"));
    }
    Ok(pid)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{FakeSystem, assert_refused, flags};

    fn spec(words: &str, cells: usize) -> Result<LoadSpec, InputError> {
        load_spec(&flags(words), cells, &FakeSystem)
    }

    #[test]
    fn cells_share_ten_seconds_and_get_at_least_three_each() {
        assert_eq!([1, 2, 8].map(|cells| spec("", cells).unwrap().duration_s), [10.0, 5.0, 3.0]);
    }

    #[test]
    fn an_objective_is_for_p99_unless_it_names_a_percentile() {
        assert_eq!(objective("50ms"), Ok(Objective { percentile: 99, ms: 50.0 }));
        assert_eq!(objective("p50 < 1.5ms"), Ok(Objective { percentile: 50, ms: 1.5 }));
        assert!(objective("p42:1ms").unwrap_err().contains("unknown percentile"));
    }

    #[test]
    fn headroom_is_a_share_of_the_cores_and_must_leave_some_to_use() {
        assert_eq!(spec("--headroom 50% --size-for 1000", 1).unwrap().cores_for(1000.0), 2.0);
        assert_eq!(spec("--size-for 1000", 1).unwrap().cores_for(1000.0), 1.0);
        assert_refused(spec("--headroom 100%", 1), "would keep the whole server idle");
    }

    #[test]
    fn settings_that_contradict_the_load_model_or_the_server_are_refused() {
        assert_refused(spec("--rate 5 --connections 5", 1), "cannot be kept at a fixed --rate");
        assert_refused(spec("--sustainable", 1), "lowers a --rate");
        assert_refused(spec("--sustainable --rate 5", MAX_SERVERS + 1), "on up to 12 servers");
        assert_refused(spec("--server-pid 1", 1), "give its URL");
        assert_refused(spec("--target localhost --server-pid 2", 1), "no process 2 can be watched");
    }
}
