//! A server's rate, and its latency against throughput.

use pqshake_analysis::source::Source;
use pqshake_analysis::stats::Distribution;
use pqshake_analysis::summary::{LoadResult, Summary};
use pqshake_results::units::figure;
use serde_json::json;

use super::figure::{Figure, MAX_ROWS, MAX_SERIES, titled};
use super::views::{Item, Palette, names};
use crate::chart::{Chart, LinePlot, Mark, Row, RowPlot, Scale, Series, Shape};

/// The charts of every load test among these runs.
pub(super) fn of(sources: &[Source], palette: &Palette) -> Vec<Figure> {
    let cells = Item::all(sources, |source| if let Summary::Load(results) = &source.summary { results } else { &[] });
    let mut figures: Vec<_> = cells.chunks(MAX_ROWS).map(rates).collect();
    let median: fn(&Distribution) -> Option<f64> = |ms| ms.median;
    for (name, pick) in [("median", median), ("p95", |ms| ms.p95)] {
        figures.extend(cells.chunks(MAX_SERIES).filter_map(|cells| curves(cells, palette, name, pick)));
    }
    figures
}

fn rates(cells: &[Item<LoadResult>]) -> Figure {
    let (names, mut rows, mut data) = (names(cells, |_| ()), Vec::new(), Vec::new());
    for (index, cell) in cells.iter().enumerate() {
        let (rate, ci) = (cell.result.handshakes_per_s, cell.result.handshakes_per_s_ci);
        let bar = rate.map(|rate| Mark::Bar([0.0, rate], cell.key(Shape::Block).1));
        let (busy, value) = (cell.result.busy_percent.server, rate.map(figure).unwrap_or_default());
        let value = busy.map_or(value.clone(), |busy| format!("{value} at {busy:.0}%"));
        rows.push(Row {
            label: names.full(index),
            marks: bar.into_iter().chain(ci.map(Mark::Whisker)).collect(),
            value,
            ..Row::default()
        });
        let [low, high] = [0, 1].map(|end| ci.map(|ci| ci[end]));
        data.push(cell.record(
            &names.full(index),
            json!({"per_s": rate, "ci_low": low, "ci_high": high, "server_busy_percent": busy}),
        ));
    }
    let plot = RowPlot { axis: "Handshakes per second".into(), scale: Scale::FromZero, rows, guides: Vec::new() };
    let chart = Chart::new(plot, cells.iter().map(|cell| cell.key(Shape::Block)));
    let caption = "Whiskers are 95% confidence intervals. The percentage is how busy the server was; under 90%, its \
                   capacity is higher.";
    Figure::new("rate", titled("Rate under load", &names.common), caption, chart, data)
}

/// The steps of a search, or else the three loads that every test has.
fn steps(result: &LoadResult) -> Vec<(Option<f64>, &Option<Distribution>)> {
    let alone = result.unloaded_ms.as_ref().map(|_| 0.0);
    if !result.curve.is_empty() {
        return result.curve.iter().map(|point| (point.handshakes_per_s, &point.handshake_ms)).collect();
    }
    vec![
        (alone, &result.unloaded_ms),
        (result.at_70_percent_per_s, &result.at_70_percent_ms),
        (result.handshakes_per_s, &result.handshake_ms),
    ]
}

fn curves(
    cells: &[Item<LoadResult>],
    palette: &Palette,
    name: &str,
    pick: fn(&Distribution) -> Option<f64>,
) -> Option<Figure> {
    let (names, mut series, mut data, mut keys) = (names(cells, |_| ()), Vec::new(), Vec::new(), Vec::new());
    for (index, (cell, style)) in cells.iter().zip(palette.lines(cells)).enumerate() {
        let point = |(rate, ms): (Option<f64>, &Option<Distribution>)| Some(([rate?, pick(ms.as_ref()?)?], None));
        let points: Vec<_> = steps(cell.result).into_iter().filter_map(point).collect();
        data.extend(
            points.iter().map(|([rate, ms], _)| {
                cell.record(&names.full(index), json!({"per_s": rate, format!("{name}_ms"): ms}))
            }),
        );
        keys.push((names.full(index), style));
        series.push(Series { style, points });
    }
    let is_drawn = series.iter().any(|series| series.points.len() > 1);
    let axes =
        [("Handshakes per second".into(), Scale::FromZero), (format!("Handshake time, {name} in ms"), Scale::Fitting)];
    let caption = "Points are joined in the order of the load offered. Without --objective there are three: one \
                   connection at a time, drawn at 0, then 70% and the full load.";
    let title = titled(&format!("Latency ({name}) against throughput"), &names.common);
    is_drawn.then(|| {
        Figure::new(&format!("{name}-by-throughput"), title, caption, Chart::new(LinePlot { axes, series }, keys), data)
    })
}
