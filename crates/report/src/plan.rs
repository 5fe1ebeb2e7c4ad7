//! What a dry run shows: the cells of a plan, and how long they should take.

use std::time::Duration;

use pqshake_results::summary::Axes;
use pqshake_results::units::{count, figure, plural};
use pqshake_results::{Aim, Goal, Plan};
use serde::Serialize;

use crate::conditions::Conditions;
use crate::{Column, Page};

#[derive(Serialize)]
pub struct PlannedResult {
    #[serde(flatten)]
    axes: Axes,
    /// The index of the cell that it is compared with.
    baseline: Option<usize>,
    wanted_samples: Option<u64>,
    wanted_precision_percent: Option<f64>,
    wanted_windows: Option<u64>,
    expected_s: f64,
}

/// `times` holds each cell's expected time.
pub fn results(plan: &Plan, times: &[Duration]) -> Vec<PlannedResult> {
    let result = |(planned, time): (&pqshake_results::PlannedCell, &Duration)| {
        let (wanted_samples, wanted_precision_percent, wanted_windows) = match planned.goal {
            _ if matches!(plan.aim, Aim::Load(_)) => (None, None, None),
            Goal::Samples(count) => (Some(count), None, None),
            Goal::PrecisionPercent(percent) => (None, Some(percent), None),
            Goal::Windows(count) => (None, None, Some(count)),
        };
        let (axes, baseline) = (Axes::of(&planned.cell), planned.baseline);
        PlannedResult {
            axes,
            baseline,
            wanted_samples,
            wanted_precision_percent,
            wanted_windows,
            expected_s: time.as_secs_f64(),
        }
    };
    plan.cells.iter().zip(times).map(result).collect()
}

/// Each plan comes with its cells and its whole time.
pub fn page(plans: &[(&Plan, Vec<PlannedResult>, Duration)]) -> Page {
    let mut page = Page::default();
    plans.iter().for_each(|(plan, results, _)| draw(&mut page, plan, results));
    let total_s: f64 = plans.iter().map(|(.., time)| time.as_secs_f64()).sum();
    let time = match total_s {
        ..120.0 => format!("{} s", total_s.ceil()),
        ..7200.0 => format!("{:.0} min", total_s / 60.0),
        _ => format!("{} h", figure(total_s / 3600.0)),
    };
    let results = || plans.iter().flat_map(|(_, results, _)| results);
    let may_end_early = results().any(|result| result.wanted_precision_percent.is_some());
    let sooner = if may_end_early { ", or less if they reach their precision early" } else { "" };
    let cells = plural(results().count() as u64, "cell");
    page.text(format!("{cells}, expected to take about {time}{sooner}. Nothing was measured."));
    page
}

fn draw(page: &mut Page, plan: &Plan, results: &[PlannedResult]) {
    if results.is_empty() {
        page.heading(plan.step.clone().or(plan.title.clone()).unwrap_or("No cells".into()));
        let algorithms = plural(plan.algorithms.algorithms().count() as u64, "algorithm");
        let operations = plural(plan.primitives.len() as u64, "operation");
        let is_idle = plan.primitives.is_empty();
        return page.text(if is_idle {
            "Other shards have all cells.".into()
        } else {
            format!("{operations} of {algorithms}, outside TLS.")
        });
    }
    let cells: Vec<_> = plan.cells.iter().map(|planned| &planned.cell).collect();
    let conditions = Conditions::of(&cells);
    let numbers: Vec<u64> = (1..=cells.len() as u64).collect();
    let mut columns = vec![
        Column::figures("cell", &numbers, |&number| Some(count(number))),
        Column::label("step", &cells, |cell| cell.step.clone().filter(|_| plan.step.is_none()).unwrap_or_default()),
    ];
    columns.extend(conditions.labels(&cells));
    columns.extend([
        Column::figures("baseline", results, |result| Some(count(result.baseline? as u64 + 1))),
        Column::figures("samples", results, |result| result.wanted_samples.map(count)),
        Column::figures("precision", results, |result| Some(format!("±{}%", result.wanted_precision_percent?))),
        Column::figures("windows", results, |result| result.wanted_windows.map(count)),
        Column::figures("expected s", results, |result| Some(figure(result.expected_s))),
    ]);

    let heading =
        plan.step.iter().chain(&plan.title).take(1).chain([&conditions.common]).filter(|words| !words.is_empty());
    let heading = heading.map(String::as_str).collect::<Vec<_>>().join(": ");
    if !heading.is_empty() {
        page.heading(heading);
    }
    page.table(columns);
}
