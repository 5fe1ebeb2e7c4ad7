//! Writes times, ratios and confidence intervals as the entries of tables.

use pqshake_analysis::reuse::Overhead;
use pqshake_analysis::stats::{Distribution, Interval};
use pqshake_analysis::summary::{CellResult, Milestone};
use pqshake_results::Status;
use pqshake_results::units::{figure, signed_percent};

/// The sentence that tells the reader of a table what ± and CI mean.
pub(crate) const CI_LEGEND: &str = "A ± is half the width of the 95% confidence interval (CI).";

/// The median of some times.
pub(crate) fn median(times: &Option<Distribution>) -> Option<String> {
    times.as_ref()?.median.map(figure)
}

/// The figure of a result that is `ok`, and otherwise its status.
pub(crate) fn unless_failed(status: Status, figure: Option<String>) -> Option<String> {
    if status == Status::Ok { figure } else { Some(status.name().into()) }
}

/// A result's median time up to a milestone, or else its status.
pub(crate) fn median_or_status(result: &CellResult, milestone: Milestone) -> Option<String> {
    unless_failed(result.status, milestone.times(result).and_then(|times| times.median).map(figure))
}

/// Half the width of a confidence interval, as a percentage of its value: "±2.5%".
pub(crate) fn half_width(value: f64, ci: Option<Interval>) -> Option<String> {
    let percent = ci.map(|[low, high]| 50.0 * (high - low) / value)?;
    Some(format!("±{percent:.*}%", usize::from(percent < 9.95)))
}

/// Half the width of the confidence interval of a median, as a percentage of it.
pub(crate) fn median_half_width(times: Option<&Distribution>) -> Option<String> {
    half_width(times?.median?, times?.ci)
}

/// A ratio with its confidence interval: "1.25× ±3.0%".
pub(crate) fn ratio_with_ci(ratio: f64, ci: Option<Interval>) -> String {
    let text = if (0.1..9.995).contains(&ratio) { format!("{ratio:.2}×") } else { format!("{}×", figure(ratio)) };
    // So wide an interval is lopsided, and half of its width would seem to reach below zero.
    if let Some([low, high]) = ci.filter(|[low, high]| high - low >= ratio) {
        return format!("{text} ({low:.1}-{high:.1})");
    }
    half_width(ratio, ci).map_or(text.clone(), |half_width| format!("{text} {half_width}"))
}

/// A result's ratio to its baseline up to a milestone, or the word "baseline".
pub(crate) fn vs_baseline(result: &CellResult, milestone: Milestone) -> Option<String> {
    let versus = result.vs_baseline.as_ref().filter(|_| result.status == Status::Ok)?;
    if result.is_baseline {
        return Some("baseline".into());
    }
    milestone.ratio(versus).map(|(ratio, ci)| ratio_with_ci(ratio, ci))
}

/// An overhead with half the width of its confidence interval, in percentage points: "+12% ±1.5".
pub(crate) fn overhead(overhead: &Overhead) -> String {
    let half = overhead.ci.map(|[low, high]| (high - low) / 2.0);
    let half = half.map(|half| format!(" ±{half:.*}", usize::from(half < 9.95)));
    signed_percent(overhead.percent) + &half.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lopsided_interval_is_given_by_its_ends() {
        assert_eq!(ratio_with_ci(1.25, Some([1.2, 1.3])), "1.25× ±4.0%");
        assert_eq!(ratio_with_ci(1.8, Some([1.1, 5.5])), "1.80× (1.1-5.5)");
        assert_eq!(ratio_with_ci(12.34, None), "12.3×");
    }
}
