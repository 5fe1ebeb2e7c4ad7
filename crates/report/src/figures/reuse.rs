//! Overheads against requests, response size and the share of resumed connections.

use serde_json::json;

use super::views::{Palette, grouped};
use super::{Figure, Item, MAX_SERIES, names, setting, titled};
use crate::Source;
use crate::chart::{Chart, Lines, Scale, Series};
use crate::page::sentence;
use crate::reuse::{Curve, Lever, curves};

const MEASURED: &str = "The time that each pair adds to its baseline's, from connect to the last byte of the last response. \
                        Upright lines are 95% intervals.";
const PREDICTED: &str = "Predicted between the two ends, which are measured: the time that each pair adds to its baseline's, \
                         from connect to the last byte, over a mixture of full and resumed connections.";

pub(super) fn of(sources: &[Source], palette: &Palette) -> Vec<Figure> {
    let mut figures = Vec::new();
    for lever in Lever::ALL {
        let all = sources
            .iter()
            .flat_map(|source| curves(source.summary.cells(), lever).into_iter().map(move |curve| (source, curve)));
        let views = grouped(&Vec::from_iter(all), |(_, curve)| setting(&curve.first.cell));
        figures.extend(views.iter().flat_map(|view| view.chunks(MAX_SERIES)).map(|some| draw(lever, some, palette)));
    }
    figures
}

fn draw(lever: Lever, curves: &[(&Source, Curve)], palette: &Palette) -> Figure {
    let firsts: Vec<_> = curves.iter().map(|(source, curve)| Item { source, result: curve.first }).collect();
    let names = names(&firsts, |cell| _ = lever.take(cell));
    let (mut series, mut data, mut keys) = (Vec::new(), Vec::new(), Vec::new());
    let field = json!(lever).as_str().unwrap_or_default().to_owned();
    for (index, ((_, curve), ink)) in curves.iter().zip(palette.lines(&firsts)).enumerate() {
        for point in &curve.points {
            let [low, high] = [0, 1].map(|end| point.ci.map(|ci| ci[end]));
            let figures = json!({&field: point.at, "added_percent": point.percent, "ci_low": low, "ci_high": high});
            data.push(firsts[index].record(&names.full(index), figures));
        }
        keys.push((names.full(index), ink));
        series.push(Series {
            ink,
            points: curve.points.iter().map(|point| ([point.at, point.percent], point.ci)).collect(),
        });
    }
    let (scale, unit, caption) = match lever {
        Lever::Requests => (Scale::Fitting, "", MEASURED),
        Lever::ResponseBytes => (Scale::Sizes, "", MEASURED),
        Lever::ResumedPercent => (Scale::FromZero, " in percent", PREDICTED),
    };
    let axes = [(sentence(lever.name()).replace('.', unit), scale), ("Added time in percent".into(), Scale::FromZero)];
    let title = titled(&format!("Overhead against {}", lever.name()), &names.common);
    let mut caption = caption.to_owned();
    if firsts.iter().any(|first| !first.result.axes.network.emulated) {
        caption += " Times are compared round by round, so a share can differ from the one that two medians give.";
    }
    Figure::new(
        &format!("overhead-by-{}", field.replace('_', "-")),
        title,
        &caption,
        Chart::new(Lines { axes, series }, keys),
        data,
    )
}
