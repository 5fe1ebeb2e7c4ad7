//! The speed of single operations.

use std::collections::HashMap;

use pqshake_catalogue::StandardisationStatus;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Warning, agreement, warnings};
use crate::stats::{Distribution, Interval, Round, Trimmed, compare, describe, median, trimmed};
use pqshake_results::{EndStatus, Operation, PrimitiveData, Run, Sizes, Status};

/// What was timed, and whether that worked.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Subject {
    pub algorithm: String,
    #[schemars(with = "String")]
    pub standing: Option<StandardisationStatus>,
    pub revision: Option<String>,
    pub stack: String,
    #[serde(rename = "impl")]
    pub asked: Option<String>,
    pub implementation: Option<String>,
    pub optimized: Option<bool>,
    pub borrowed: Option<bool>,
    pub operation: Operation,
    pub status: Status,
    pub reason: Option<String>,
    pub samples: u64,
    #[schemars(with = "Vec<String>")]
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PrimitiveResult {
    #[serde(flatten)]
    pub subject: Subject,
    pub time_us: Option<Distribution>,
    pub without_outliers_us: Option<Trimmed>,
    /// By the mean.
    pub operations_per_s: Option<f64>,
    /// Keygen, encapsulation and decapsulation together, or signing and verifying.
    pub exchanges_per_s: Option<f64>,
    /// The median.
    pub cycles: Option<f64>,
    pub cycle_counter: Option<String>,
    /// How many times faster it is than the first implementation of the same operation.
    pub speedup: Option<Speedup>,
    pub sizes: Option<Sizes>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Speedup {
    pub ratio: f64,
    pub ci: Option<Interval>,
}

impl Subject {
    pub(super) fn of(run: &Run, index: usize) -> Self {
        let (primitive, data) = (&run.header.plan.primitives[index], &run.primitives[index]);
        let about = run.header.plan.algorithms.algorithm_named(&primitive.algorithm).map(|algorithm| algorithm.about());
        let code = data.trial.as_ref().map(|trial| &trial.implementation);
        let unsampled = || (data.calls() == 0).then(|| EndStatus::failed(super::NOT_SAMPLED));
        let ending = data.ending.clone().or_else(unsampled);
        let mut warnings = warnings::of_the_run(run);
        warnings.extend(about.and_then(|about| warnings::broken(about.standing)));
        warnings.extend(code.into_iter().flat_map(|code| warnings::of_code(code, primitive.implementation.as_deref())));
        warnings.extend(warnings::of_the_machine(run));
        Self {
            algorithm: primitive.algorithm.clone(),
            standing: about.map(|about| about.standing),
            revision: about.map(|about| about.revision.clone()),
            stack: primitive.stack.clone(),
            asked: primitive.implementation.clone(),
            implementation: code.map(|code| code.implementation.clone()),
            optimized: code.and_then(|code| code.optimized),
            borrowed: code.map(|code| code.borrowed),
            operation: primitive.operation,
            status: ending.as_ref().map_or(Status::Ok, |ending| ending.status),
            reason: ending.map(|ending| ending.reason),
            samples: data.calls(),
            warnings,
        }
    }
}

pub(super) fn microseconds(data: &PrimitiveData) -> Vec<Round> {
    let values = |ns: &[u64]| ns.iter().map(|&ns| ns as f64 / 1e3).collect();
    data.rounds
        .iter()
        .map(|calls| Round { number: calls.round, repeat: 0, values: values(&calls.timings.ns) })
        .collect()
}

/// One result for each primitive that is no test for leaks, in the order of the plan.
pub fn primitives(run: &Run) -> Vec<PrimitiveResult> {
    let (mut results, mut firsts) = (Vec::new(), HashMap::new());
    for (index, primitive) in run.header.plan.primitives.iter().enumerate().filter(|(_, own)| own.contrast.is_none()) {
        let data = &run.primitives[index];
        let times = microseconds(data);
        let time_us = describe(&times);
        let own_median = time_us.as_ref().and_then(|all| all.median);
        let (first, first_median) =
            *firsts.entry((&primitive.algorithm, primitive.operation)).or_insert((index, own_median));
        let (mut subject, mut speedup) = (Subject::of(run, index), None);
        if first != index {
            speedup = compare(&microseconds(&run.primitives[first]), &times);
            let ratio = speedup.as_ref().map(|own| own.ratio);
            subject.warnings.extend(agreement::check("median times", ratio, [first_median, own_median]));
        }
        results.push(PrimitiveResult {
            subject,
            without_outliers_us: time_us.as_ref().and_then(|all| trimmed(&times, all)),
            operations_per_s: time_us.as_ref().and_then(|all| rate(all.mean?)),
            exchanges_per_s: None,
            cycles: median(data.rounds.iter().flat_map(|calls| &calls.timings.cycles).map(|&cycles| cycles as f64)),
            cycle_counter: data.trial.as_ref().and_then(|trial| trial.cycle_counter.clone()),
            speedup: speedup.map(|compared| Speedup { ratio: compared.ratio, ci: compared.ratio_ci }),
            sizes: data.trial.as_ref().map(|trial| trial.sizes.clone()),
            time_us,
        });
    }
    for operations in results.chunk_by_mut(|_, next| next.subject.operation != Operation::Keygen) {
        // A signing key outlives many handshakes.
        let signs = operations.iter().any(|result| result.subject.operation == Operation::Sign);
        let means = operations[usize::from(signs)..].iter().map(|result| result.time_us.as_ref()?.mean);
        let exchanges_per_s = means.sum::<Option<f64>>().and_then(rate);
        operations.iter_mut().for_each(|result| result.exchanges_per_s = exchanges_per_s);
    }
    results
}

fn rate(mean_us: f64) -> Option<f64> {
    (mean_us > 0.0).then(|| 1e6 / mean_us)
}
