//! Overheads against requests, response size and the share of resumed connections.

use pqshake_analysis::group::{Scenario, grouped};
use pqshake_analysis::reuse::{Curve, Overhead, ReuseAxis};
use pqshake_results::units::signed_percent;
use serde_json::json;

use super::figure::{Data, Figure, titled, with_ends};
use super::views::{Item, MAX_SERIES, line_styles, names};
use crate::chart::{Chart, Key, LinePlot, Point, Scale, Series};
use crate::prose::capitalized;
use crate::scope::Scope;

const MEASURED: &str = "The time that each pair adds to its baseline's, from connect to the last byte of the last response. \
                        Whiskers are 95% confidence intervals, and series are set slightly apart.";
const PREDICTED: &str = "Predicted between the two ends, which are measured: the time that each pair adds to its baseline's, \
                         from connect to the last byte, over a mixture of full and resumed connections.";

/// The line charts of overheads along each axis that was swept.
pub(super) fn of(scopes: &[Scope]) -> Vec<Figure> {
    let mut figures = Vec::new();
    for axis in ReuseAxis::all() {
        let of_parts = scopes
            .iter()
            .filter_map(|scope| Some((scope, scope.part.as_ref()?.curves(scope.source.summary.cells(), axis))));
        let all = of_parts.flat_map(|(scope, curves)| curves.into_iter().map(move |curve| (scope, curve)));
        let views = grouped(&Vec::from_iter(all), |(_, curve)| Scenario::of(&curve.first.cell));
        figures.extend(views.iter().flat_map(|view| view.chunks(MAX_SERIES)).filter_map(|some| draw(axis, some)));
    }
    figures
}

fn draw(axis: ReuseAxis, curves: &[(&Scope, Curve)]) -> Option<Figure> {
    let firsts: Vec<_> = curves.iter().map(|(scope, curve)| Item { scope, result: curve.first }).collect();
    let names = names(&firsts, |cell| _ = axis.reset(cell));
    let (mut series, mut data, mut keys) = (Vec::new(), Data::default(), Vec::new());
    let field = json!(axis).as_str().unwrap_or_default().to_owned();
    for (index, ((_, curve), style)) in curves.iter().zip(line_styles(firsts.iter().map(Item::protection))).enumerate()
    {
        let point = |&Overhead { at, percent, ci }: &Overhead| {
            let ends = ci.map(|ci| format!(" (95% CI {})", ci.map(signed_percent).join(" to "))).unwrap_or_default();
            let words = format!("{}{ends} with {}", signed_percent(percent), axis.value_label(at));
            let figures = with_ends(json!({&field: at, "added_percent": percent}), ci);
            Point { datum: data.add(&firsts[index], &names.full(index), &words, figures), at: [at, percent], ci }
        };
        let points: Vec<_> = curve.points.iter().map(point).collect();
        keys.push(Key::of_series(names.full(index), style, &points));
        series.push(Series { style, points });
    }
    let (scale, unit, caption) = match axis {
        ReuseAxis::Requests => (Scale::Fitting, "", MEASURED),
        ReuseAxis::ResponseBytes => (Scale::Sizes, "", MEASURED),
        ReuseAxis::ResumedPercent => (Scale::FromZero, " in percent", PREDICTED),
    };
    let axes = [(capitalized(&axis.to_string()) + unit, scale), ("Added time in percent".into(), Scale::FromZero)];
    let title = titled(&format!("Overhead against {axis}"), &names.common);
    let mut caption = caption.to_owned();
    if firsts.iter().any(|first| !first.result.is_emulated()) {
        caption += " A percentage is from paired measurements, so it can differ from the one that two medians give.";
    }
    let chart = Chart::new(LinePlot { axes, series, guides: Vec::new() }, keys);
    data.figure(&format!("overhead-by-{field}"), title, &caption, chart)
}
