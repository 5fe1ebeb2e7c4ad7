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
    expected_s: f64,
}

/// `times` holds each cell's expected time.
pub fn results(plan: &Plan, times: &[Duration]) -> Vec<PlannedResult> {
    let result = |(planned, time): (&pqshake_results::PlannedCell, &Duration)| {
        let (wanted_samples, wanted_precision_percent) = match planned.goal {
            _ if plan.aim != Aim::Time => (None, None),
            Goal::Samples(count) => (Some(count), None),
            Goal::PrecisionPercent(percent) => (None, Some(percent)),
        };
        let (axes, baseline) = (Axes::of(&planned.cell), planned.baseline);
        PlannedResult { axes, baseline, wanted_samples, wanted_precision_percent, expected_s: time.as_secs_f64() }
    };
    plan.cells.iter().zip(times).map(result).collect()
}

pub fn page(plan: &Plan, results: &[PlannedResult]) -> Page {
    let cells: Vec<_> = plan.cells.iter().map(|planned| &planned.cell).collect();
    let conditions = Conditions::of(&cells);
    let numbers: Vec<u64> = (1..=cells.len() as u64).collect();
    let mut columns = vec![
        Column::figures("cell", &numbers, |&number| Some(count(number))),
        Column::label("step", &cells, |cell| cell.step.clone().unwrap_or_default()),
    ];
    columns.extend(conditions.labels(&cells));
    columns.extend([
        Column::figures("baseline", results, |result| Some(count(result.baseline? as u64 + 1))),
        Column::figures("samples", results, |result| result.wanted_samples.map(count)),
        Column::figures("precision", results, |result| Some(format!("±{}%", result.wanted_precision_percent?))),
        Column::figures("expected s", results, |result| Some(figure(result.expected_s))),
    ]);

    let mut page = Page::default();
    let heading = plan.title.iter().chain([&conditions.common]).filter(|words| !words.is_empty());
    let heading = heading.map(String::as_str).collect::<Vec<_>>().join(": ");
    if !heading.is_empty() {
        page.heading(heading);
    }
    page.table(columns);
    let total_s: f64 = results.iter().map(|result| result.expected_s).sum();
    let time = match total_s {
        ..120.0 => format!("{} s", total_s.ceil()),
        ..7200.0 => format!("{:.0} min", total_s / 60.0),
        _ => format!("{} h", figure(total_s / 3600.0)),
    };
    let sooner = if plan.aim == Aim::Time { ", or less if they reach their precision early" } else { "" };
    let cells = plural(cells.len() as u64, "cell");
    page.text(format!("{cells}, expected to take about {time}{sooner}. Nothing was measured."));
    page
}
