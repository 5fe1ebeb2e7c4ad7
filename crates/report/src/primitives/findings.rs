//! A few plain sentences on the speed of single operations.

use pqshake_analysis::summary::PrimitiveResult;
use pqshake_results::Operation;
use pqshake_results::units::figure;

use crate::conditions::marked;
use crate::notes::ratio_caveat;

pub(crate) fn of(results: &[PrimitiveResult]) -> Vec<String> {
    let mut findings = Vec::new();
    for operation in [Operation::Decapsulate, Operation::Sign, Operation::Verify] {
        let timed = |result| Some((median(result)?, result));
        let mut all: Vec<_> =
            results.iter().filter(|result| result.subject.operation == operation).filter_map(timed).collect();
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        let range = match all[..] {
            [] => continue,
            [only] => time(only),
            [first, .., last] => format!("from {} to {}", time(first), time(last)),
        };
        findings.push(format!("To {} takes {range}.", operation.name()));
    }
    let gains = results.iter().filter_map(|result| Some((result.speedup.as_ref()?, result)));
    if let Some((gain, result)) = gains.max_by(|a, b| a.0.ratio.total_cmp(&b.0.ratio)) {
        let (ratio, what) = (figure(gain.ratio), format!("{} of {}", result.subject.operation.name(), name(result)));
        findings.push(match gain.ci {
            Some([low, high]) if low > 1.0 => {
                let caveat = ratio_caveat(&result.subject.warnings);
                format!("Other code speeds up {what} most: {ratio}× ({} to {}{caveat}).", figure(low), figure(high))
            }
            _ => format!("The greatest speed-up by other code, {ratio}× for {what}, is no gain beyond the noise."),
        });
    }
    findings
}

fn median(result: &PrimitiveResult) -> Option<f64> {
    result.time_us.as_ref()?.median
}

fn name(PrimitiveResult { subject, .. }: &PrimitiveResult) -> String {
    format!(
        "{} on {}",
        marked(&subject.algorithm, subject.standing),
        subject.implementation.as_deref().unwrap_or_default()
    )
}

fn time((us, result): (f64, &PrimitiveResult)) -> String {
    let ci = result.time_us.as_ref().and_then(|us| us.ci).map(|ci| format!(" ({})", ci.map(figure).join(" to ")));
    format!("{} µs{} with {}", figure(us), ci.unwrap_or_default(), name(result))
}
