//! Overheads against requests, response size and the share of resumed connections.

use pqshake_analysis::group::{Scenario, grouped};
use pqshake_analysis::reuse::{Curve, ReuseAxis, curves};
use pqshake_analysis::source::Source;
use serde_json::json;

use super::figure::{Figure, MAX_SERIES, titled};
use super::views::{Item, Palette, names};
use crate::chart::{Chart, LinePlot, Scale, Series};
use crate::page::sentence;

const MEASURED: &str = "The time that each pair adds to its baseline's, from connect to the last byte of the last response. \
                        Vertical lines are 95% confidence intervals.";
const PREDICTED: &str = "Predicted between the two ends, which are measured: the time that each pair adds to its baseline's, \
                         from connect to the last byte, over a mixture of full and resumed connections.";

/// The line charts of overheads along each axis that was swept.
pub(super) fn of(sources: &[Source], palette: &Palette) -> Vec<Figure> {
    let mut figures = Vec::new();
    for axis in ReuseAxis::all() {
        let all = sources
            .iter()
            .flat_map(|source| curves(source.summary.cells(), axis).into_iter().map(move |curve| (source, curve)));
        let views = grouped(&Vec::from_iter(all), |(_, curve)| Scenario::of(&curve.first.cell));
        figures.extend(views.iter().flat_map(|view| view.chunks(MAX_SERIES)).map(|some| draw(axis, some, palette)));
    }
    figures
}

fn draw(axis: ReuseAxis, curves: &[(&Source, Curve)], palette: &Palette) -> Figure {
    let firsts: Vec<_> = curves.iter().map(|(source, curve)| Item { source, result: curve.first }).collect();
    let names = names(&firsts, |cell| _ = axis.reset(cell));
    let (mut series, mut data, mut keys) = (Vec::new(), Vec::new(), Vec::new());
    let field = json!(axis).as_str().unwrap_or_default().to_owned();
    for (index, ((_, curve), style)) in curves.iter().zip(palette.lines(&firsts)).enumerate() {
        for point in &curve.points {
            let [low, high] = [0, 1].map(|end| point.ci.map(|ci| ci[end]));
            let figures = json!({&field: point.at, "added_percent": point.percent, "ci_low": low, "ci_high": high});
            data.push(firsts[index].record(&names.full(index), figures));
        }
        keys.push((names.full(index), style));
        series.push(Series {
            style,
            points: curve.points.iter().map(|point| ([point.at, point.percent], point.ci)).collect(),
        });
    }
    let (scale, unit, caption) = match axis {
        ReuseAxis::Requests => (Scale::Fitting, "", MEASURED),
        ReuseAxis::ResponseBytes => (Scale::Sizes, "", MEASURED),
        ReuseAxis::ResumedPercent => (Scale::FromZero, " in percent", PREDICTED),
    };
    let axes =
        [(sentence(&axis.to_string()).replace('.', unit), scale), ("Added time in percent".into(), Scale::FromZero)];
    let title = titled(&format!("Overhead against {axis}"), &names.common);
    let mut caption = caption.to_owned();
    if firsts.iter().any(|first| !first.result.is_emulated()) {
        caption += " Times are compared round by round, so a percentage can differ from the one that two medians give.";
    }
    Figure::new(
        &format!("overhead-by-{}", field.replace('_', "-")),
        title,
        &caption,
        Chart::new(LinePlot { axes, series }, keys),
        data,
    )
}
