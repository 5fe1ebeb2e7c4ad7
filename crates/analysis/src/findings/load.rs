//! What a load test means for sizing a server.

use pqshake_results::axes::Labels;
use pqshake_results::{Objective, Status};

use crate::stats::{Interval, includes_one};
use crate::summary::{LoadResult, PairedRatio};

/// What the load test of one cell shows.
#[derive(Clone, Debug)]
pub enum LoadFinding {
    /// The server would need so many cores for so many handshakes a second.
    Cores(f64, f64, Option<CoresVsBaseline>),
    /// The server meets the latency objective up to so many handshakes a second.
    MeetsObjective(Objective, f64),
}

/// A server's need of cores against its baseline's.
#[derive(Clone, Debug)]
pub struct CoresVsBaseline {
    /// How many more cores it needs; `None` if noise may explain the difference.
    pub extra_cores: Option<f64>,
    /// The ratio of the server's CPU times.
    pub ratio: f64,
    /// The 95% confidence interval of the ratio.
    pub ci: Interval,
    /// Whether a ratio, taken round by round, differs from the quotient of the figures in the table.
    pub is_paired: bool,
}

/// The findings of every cell that was measured, each with the cell's name.
pub(super) fn of(results: &[LoadResult]) -> Vec<(String, LoadFinding)> {
    let labels = Labels::of(&Vec::from_iter(results.iter().map(|result| &result.cell)));
    let mut findings = Vec::new();
    for (index, result) in results.iter().enumerate().filter(|(_, result)| result.status == Status::Ok) {
        let name = labels.name(index, &result.cell);
        if let Some(cores) = result.cores_needed {
            findings.push((name.clone(), LoadFinding::Cores(cores, result.size_for_per_s, vs_baseline(result))));
        }
        if let Some((objective, per_s)) = result.objective.zip(result.objective_per_s) {
            findings.push((name, LoadFinding::MeetsObjective(objective, per_s)));
        }
    }
    findings
}

fn vs_baseline(result: &LoadResult) -> Option<CoresVsBaseline> {
    let versus = result.vs_baseline.as_ref().filter(|_| !result.is_baseline)?;
    let (extra_cores, ratio, ci) = (versus.extra_cores?, versus.server_cpu_ratio?, versus.server_cpu_ci?);
    let is_paired = PairedRatio::is_among(&result.warnings);
    Some(CoresVsBaseline { extra_cores: (!includes_one(ci)).then_some(extra_cores), ratio, ci, is_paired })
}
