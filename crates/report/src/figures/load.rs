//! The cores that a server needs, its rate, and its latency against throughput.

use pqshake_analysis::group::{distinct, grouped};
use pqshake_analysis::stats::{Distribution, Estimate};
use pqshake_analysis::summary::LoadResult;
use pqshake_results::units::figure;
use serde_json::json;

use super::figure::{Data, Figure, MAX_ROWS, titled, with_ends};
use super::views::{Item, MAX_SERIES, line_styles, names};
use crate::chart::{Chart, Key, LinePlot, Mark, Point, Row, RowPlot, Scale, Series, Shape, Style};
use crate::scope::Scope;
use crate::values::with_ci;

/// The charts of every load test among these runs. The curve of the objective's percentile comes before the others.
pub(super) fn of(scopes: &[Scope]) -> Vec<Figure> {
    let cells = Item::all(scopes, |source| source.summary.loads());
    let sized = grouped(&cells, |cell| [cell.result.size_for_per_s, cell.result.headroom_percent].map(f64::to_bits));
    let mut figures: Vec<_> = sized.iter().flat_map(|same| same.chunks(MAX_ROWS)).filter_map(cores).collect();
    let objectives = cells.iter().filter_map(|cell| Some(cell.result.objective?.percentile));
    for percentile in distinct(objectives.chain([50, 95])) {
        figures.extend(cells.chunks(MAX_SERIES).filter_map(|cells| curves(cells, percentile)));
    }
    figures.extend(cells.chunks(MAX_ROWS).filter_map(rates));
    figures
}

fn cores(cells: &[Item<LoadResult>]) -> Option<Figure> {
    let LoadResult { size_for_per_s, headroom_percent, .. } = cells[0].result;
    let headroom = if *headroom_percent > 0.0 { format!(", with {headroom_percent}% headroom") } else { String::new() };
    let axis = format!("Cores for {} handshakes a second{headroom}", figure(*size_for_per_s));
    let caption = "Predicted from the server's CPU time. Whiskers are 95% confidence intervals. The percentage is how \
                   busy the server was in the test; far from full load, a handshake can take more CPU time than it would there.";
    bars(cells, ["cores", "cores", &axis, &axis, caption], |result| {
        Some((result.cores_needed?, result.cores_needed_ci))
    })
}

fn rates(cells: &[Item<LoadResult>]) -> Option<Figure> {
    let caption = "Whiskers are 95% confidence intervals. The percentage is how busy the server was; under 90%, its \
                   capacity is higher.";
    let words = ["rate", "per_s", "Rate under load", "Handshakes per second", caption];
    bars(cells, words, |result| Some((result.handshakes_per_s?, result.handshakes_per_s_ci)))
}

fn bars(
    cells: &[Item<LoadResult>],
    [kind, field, title, axis, caption]: [&str; 5],
    estimate: fn(&LoadResult) -> Option<Estimate>,
) -> Option<Figure> {
    let (names, mut rows, mut data) = (names(cells, |_| ()), Vec::new(), Data::default());
    for (index, cell) in cells.iter().enumerate() {
        let (Some((value, ci)), busy) = (estimate(cell.result), cell.result.busy_percent.server) else { continue };
        let at = busy.map(|busy| format!(" (server {busy:.0}% busy)")).unwrap_or_default();
        let mut figures = with_ends(json!({field: value}), ci);
        figures["server_busy_percent"] = json!(busy);
        rows.push(Row {
            datum: data.add(cell, &names.full(index), &(with_ci((value, ci), &field.replace('_', " ")) + &at), figures),
            label: names.full(index),
            marks: [Mark::Bar([0.0, value], cell.key(Shape::Block).style)]
                .into_iter()
                .chain(ci.map(Mark::Whisker))
                .collect(),
            value: figure(value) + &at,
            ..Row::default()
        });
    }
    let plot = RowPlot { axis: axis.into(), scale: Scale::FromZero, rows, guides: Vec::new() };
    let chart = Chart::new(plot, cells.iter().map(|cell| cell.key(Shape::Block)));
    data.figure(kind, titled(title, &names.common), caption, chart)
}

/// The rate and the percentile of each step of a search, or else of the three loads that every test has.
fn steps(result: &LoadResult, percentile: u8) -> Vec<(f64, Estimate)> {
    let pick = |times: &Option<Distribution>| {
        let times = times.as_ref()?;
        match percentile {
            50 => Some((times.median?, times.ci)),
            95 => Some((times.p95?, times.p95_ci)),
            _ => Some((times.p99?, None)),
        }
    };
    let is_judged = result.objective.is_some_and(|objective| objective.percentile == percentile);
    let searched = result.curve.iter().map(|point| {
        let judged = point.judged_ms.filter(|_| is_judged).map(|ms| (ms, None));
        (point.handshakes_per_s, pick(&point.handshake_ms).or(judged))
    });
    let fixed = [
        (Some(0.0), pick(&result.unloaded_ms)),
        (result.at_70_percent_per_s, pick(&result.at_70_percent_ms)),
        (result.handshakes_per_s, pick(&result.handshake_ms)),
    ];
    let all = if result.curve.is_empty() { fixed.into() } else { Vec::from_iter(searched) };
    all.into_iter().filter_map(|(rate, ms)| rate.zip(ms)).collect()
}

fn curves(cells: &[Item<LoadResult>], percentile: u8) -> Option<Figure> {
    let name = if percentile == 50 { "median".into() } else { format!("p{percentile}") };
    let (names, mut series, mut data, mut keys) = (names(cells, |_| ()), Vec::new(), Data::default(), Vec::new());
    for (index, (cell, style)) in cells.iter().zip(line_styles(cells.iter().map(Item::protection))).enumerate() {
        let point = |(rate, (ms, ci)): (f64, Estimate)| {
            let words = format!("{name} of {} at {} a second", with_ci((ms, ci), "ms"), figure(rate));
            let figures = with_ends(json!({"per_s": rate, format!("{name}_ms"): ms}), ci);
            Point { datum: data.add(cell, &names.full(index), &words, figures), at: [rate, ms], ci: None }
        };
        let points: Vec<_> = steps(cell.result, percentile).into_iter().map(point).collect();
        keys.push(Key::of_series(names.full(index), style, &points));
        series.push(Series { style, points });
    }
    let objectives = cells.iter().filter_map(|cell| cell.result.objective.filter(|one| one.percentile == percentile));
    let mut guides = Vec::new();
    for objective in objectives {
        guides.push((objective.ms, Style::rule(1)));
        keys.push(Key::new(format!("objective: {name} within {} ms", objective.ms), Style::rule(1)));
    }
    guides.dedup();
    series.iter().find(|series| series.points.len() > 1)?;
    let axes = [
        ("Handshakes completed per second".into(), Scale::FromZero),
        (format!("Handshake time, {name} in ms"), Scale::Fitting),
    ];
    let caption = "Points are joined in the order of the load offered. Without --objective there are three: one \
                   connection at a time, drawn at 0, then 70% and the full load.";
    let title = titled(&format!("Latency ({name}) against throughput"), &names.common);
    data.figure(&format!("{name}-by-throughput"), title, caption, Chart::new(LinePlot { axes, series, guides }, keys))
}
