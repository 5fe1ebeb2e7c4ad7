//! Reads what holds for the whole of a load test.

use pqshake_catalogue::choose;
use pqshake_results::{LoadModel, LoadSpec, Objective};

use super::positive_seconds;
use crate::load::Watch;
use crate::sampler::MAX_SERVERS;
use crate::settings::{InputError, Layer, units};

const TOTAL_S: f64 = 10.0;
const MIN_CELL_S: f64 = 3.0;
const DEFAULT_SIZE_FOR_PER_S: f64 = 10_000.0;

pub(super) fn load_spec(settings: &Layer, cells: usize) -> Result<LoadSpec, InputError> {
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
    let connections = settings.one("connections", |text| units::whole(text, 1..=50_000))?;
    let count = |key| settings.one(key, |text| units::whole(text, 1..=1024));
    Ok(LoadSpec {
        pace: settings.one("rate", units::per_second)?.map(LoadModel::Rate).or(connections.map(LoadModel::Connections)),
        objective: settings.one("objective", objective)?,
        duration_s: settings.one("duration", positive_seconds)?.unwrap_or(MIN_CELL_S.max(TOTAL_S / cells as f64)),
        threads: count("threads")?,
        server_cores: count("server-cores")?,
        server_pid: settings.one("server-pid", process)?,
        size_for_per_s: settings.one("size-for", units::per_second)?.unwrap_or(DEFAULT_SIZE_FOR_PER_S),
        sustainable,
    })
}

fn objective(text: &str) -> Result<Objective, String> {
    let (percentile, time) = text.split_once([':', '=', '<']).unwrap_or(("p99", text));
    let percentile = choose("percentile", percentile.trim(), [("p50", 50), ("p95", 95), ("p99", 99)]);
    let ms = (positive_seconds(time.trim())? * 1e9).round() / 1e6;
    Ok(Objective { percentile: percentile.map_err(|error| error.to_string())?, ms })
}

fn process(text: &str) -> Result<i32, String> {
    let pid = units::whole(text, 1..=i32::MAX)?;
    let absent = || format!("no process {pid} can be watched here; give the server's first process, on Linux");
    Watch(pid).cpu().map(|_| pid).ok_or_else(absent)
}
