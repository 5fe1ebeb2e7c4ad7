//! A few plain sentences on what a load test means.

use pqshake_analysis::summary::LoadResult;
use pqshake_results::Status;
use pqshake_results::units::figure;

use crate::conditions::Conditions;
use crate::notes::ratio_caveat;

/// Past this, sentences are no quicker to read than the tables.
const MAX_SENTENCES: usize = 8;

pub(super) fn of(results: &[LoadResult], conditions: &Conditions) -> Vec<String> {
    let mut findings = Vec::new();
    for (index, result) in results.iter().enumerate().filter(|(_, result)| result.status == Status::Ok) {
        let name = conditions.name(index, &result.cell);
        findings.extend(cores(result).map(|clause| format!("{name} {clause}.")));
        if let Some((objective, rate)) = result.objective.zip(result.objective_per_s) {
            let (percentile, ms, rate) = (objective.percentile, objective.ms, figure(rate));
            findings.push(format!("{name} keeps p{percentile} within {ms} ms up to {rate} handshakes a second."));
        }
    }
    if findings.len() > MAX_SENTENCES {
        findings.splice(MAX_SENTENCES.., ["The tables above have the other cells.".into()]);
    }
    findings
}

fn cores(result: &LoadResult) -> Option<String> {
    let (cores, rate) = (figure(result.cores_needed?), figure(result.size_for_per_s));
    let need = format!("would need {cores} cores for {rate} handshakes a second");
    let versus = result.vs_baseline.as_ref().filter(|_| !result.is_baseline);
    let Some((extra, ratio, ci)) =
        versus.and_then(|own| Some((own.extra_cores?, own.server_cpu_ratio?, own.server_cpu_ci?)))
    else {
        return Some(need);
    };
    let change = match ci {
        [low, high] if low <= 1.0 && 1.0 <= high => "within the noise of the baseline".into(),
        _ => format!("{} {} than the baseline", figure(extra.abs()), if extra > 0.0 { "more" } else { "fewer" }),
    };
    let (ends, caveat) = (ci.map(figure).join(" to "), ratio_caveat(&result.warnings));
    Some(format!("{need}, {change} ({}× its CPU, interval {ends}{caveat})", figure(ratio)))
}
