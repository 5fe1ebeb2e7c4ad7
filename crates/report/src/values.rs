//! Writes times, ratios and confidence intervals as the entries of tables and the words of sentences.

use pqshake_analysis::latency::{Change, Latency};
use pqshake_analysis::reuse::Overhead;
use pqshake_analysis::stats::{Distribution, Estimate, Interval, added_percent, includes_one};
use pqshake_analysis::summary::{CellResult, Milestone};
use pqshake_results::Status;
use pqshake_results::units::{figure, signed_percent};

use crate::table::Column;

/// The sentence that tells the reader of a table what CI means.
pub(crate) const CI_LEGEND: &str = "A 95% confidence interval (CI) is that of the figure to its left.";

/// The median of some times.
pub(crate) fn median(times: &Option<Distribution>) -> Option<String> {
    times.as_ref()?.median.map(figure)
}

/// The figure of a result that is `ok`, and otherwise its status.
pub(crate) fn unless_failed(status: Status, figure: Option<String>) -> Option<String> {
    if status == Status::Ok { figure } else { Some(status.name().into()) }
}

/// A result's latency, or else its status.
pub(crate) fn latency_or_status(result: &CellResult, latency: Latency) -> Option<String> {
    unless_failed(result.status, latency.of(result).map(|(ms, _)| figure(ms)))
}

/// The name of a figure of latency in a title: "median time to the last byte".
pub(crate) fn latency_name(latency: Latency) -> String {
    let time = match latency.milestone {
        Milestone::Handshake => "handshake time",
        Milestone::FirstByte => "time to the first byte",
        Milestone::LastByte => "time to the last byte",
    };
    format!("{} {time}", if latency.is_p95 { "p95" } else { "median" })
}

/// Both ends of an interval: "1.20–1.31".
pub(crate) fn ends(interval: Interval) -> String {
    interval.map(figure).join("–")
}

/// The column of the confidence intervals of another column.
pub(crate) fn ci_column<R>(of: &Column, rows: &[R], cell: impl Fn(&R) -> Option<String>) -> Column {
    Column::figures("95% CI", rows, cell).keyed(format!("{}-ci", of.key))
}

/// A value with its unit, and its confidence interval if it has one: "1.96 cores (95% CI 1.90 to 2.02)".
pub(crate) fn with_ci((value, ci): Estimate, unit: &str) -> String {
    let ci = ci.map(|ci| format!(" (95% CI {})", ci.map(figure).join(" to "))).unwrap_or_default();
    format!("{} {unit}", figure(value)).trim_end().to_owned() + &ci
}

/// A ratio of times in words, such as "1.30× slower", with the ends of its confidence interval. For "faster" both are
/// turned over, so that the interval holds the figure beside it.
pub(crate) fn slowdown((ratio, ci): Estimate) -> (String, Option<String>) {
    let is_noise = ci.is_some_and(includes_one);
    let (factor, ci, word) = if ratio < 1.0 && !is_noise {
        (1.0 / ratio, ci.map(|[low, high]| [1.0 / high, 1.0 / low]), "faster")
    } else {
        (ratio, ci, "slower")
    };
    // A difference must not be rounded away.
    let decimals = if !is_noise && factor < 1.1 && ci.is_some_and(|[low, _]| low < 1.005) { 3 } else { 2 };
    let number = |value: f64| match value {
        // Nor may the side of 1 on which an end lies.
        0.995..1.005 => format!("{value:.3}"),
        ..9.995 => format!("{value:.decimals$}"),
        _ => figure(value),
    };
    let words = match ci {
        Some(_) if is_noise => "within noise".into(),
        // Only an interval can show the direction of so small a difference.
        None if factor < 1.01 => "about equal".into(),
        _ => format!("{}× {word}", number(factor)),
    };
    (words, ci.map(|ci| ci.map(number).join("–")))
}

/// The column that compares each row with its baseline, and that of its confidence intervals.
pub(crate) fn vs_baseline_columns<R>(
    title: &str,
    rows: &[R],
    is_baseline: impl Fn(&R) -> bool,
    ratio: impl Fn(&R) -> Option<Estimate>,
) -> [Column; 2] {
    let words = |row: &R| if is_baseline(row) { Some("baseline".into()) } else { Some(slowdown(ratio(row)?).0) };
    let column = Column::figures(title, rows, words);
    let ci = ci_column(&column, rows, |row| slowdown(ratio(row)?).1);
    [column, ci]
}

/// What a ratio adds, as a percentage with its sign.
pub(crate) fn percent(ratio: f64) -> String {
    let added = added_percent(ratio);
    if added < 1000.0 { signed_percent(added) } else { format!("+{}%", figure(added)) }
}

/// A change as a percentage and in ms: "+2.3% (+2.37 ms)".
pub(crate) fn added(change: &Change) -> String {
    format!(
        "{} ({}{} ms)",
        percent(change.ratio),
        if change.added_ms < 0.0 { "" } else { "+" },
        figure(change.added_ms)
    )
}

/// An overhead with both ends of its confidence interval: "+12% (10 to 15)".
pub(crate) fn overhead(overhead: &Overhead) -> String {
    let end = |percent| signed_percent(percent).replace(['+', '%'], "");
    signed_percent(overhead.percent)
        + &overhead.ci.map(|ci| format!(" ({})", ci.map(end).join(" to "))).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(ratio: f64, ci: Interval) -> String {
        let (words, ci) = slowdown((ratio, Some(ci)));
        format!("{words} {}", ci.unwrap())
    }

    #[test]
    fn a_lopsided_interval_is_given_by_its_ends() {
        assert_eq!(words(54.6, [16.7, 64.5]), "54.6× slower 16.7–64.5");
        assert_eq!(overhead(&Overhead { at: 1.0, percent: 12.0, ci: Some([-1.0, 50.0]) }), "+12% (-1.0 to 50)");
    }

    #[test]
    fn a_ratio_says_its_direction_and_its_interval_holds_the_figure_beside_it() {
        assert_eq!(words(1.25, [1.2, 1.3]), "1.25× slower 1.20–1.30");
        assert_eq!(words(0.5, [0.4, 0.8]), "2.00× faster 1.25–2.50");
        assert_eq!(words(0.99, [0.97, 1.01]), "within noise 0.97–1.01");
        assert_eq!(words(1.003, [1.002, 1.004]), "1.003× slower 1.002–1.004");
        assert_eq!(words(3.51, [1.002, 4.28]), "3.51× slower 1.002–4.28");
        assert_eq!(words(1.02, [0.998, 1.04]), "within noise 0.998–1.04");
    }

    #[test]
    fn without_an_interval_a_difference_under_one_percent_has_no_direction() {
        let words = [0.98, 0.998, 1.009, 1.02, 12.34].map(|ratio| slowdown((ratio, None)).0);
        assert_eq!(words, ["1.02× faster", "about equal", "about equal", "1.02× slower", "12.3× slower"]);
    }
}
