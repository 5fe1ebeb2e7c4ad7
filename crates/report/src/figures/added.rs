//! What each configuration adds to the latency of its baseline.

use pqshake_analysis::group::grouped;
use pqshake_analysis::latency::Latency;
use pqshake_analysis::section::Section;
use pqshake_analysis::stats::added_percent;
use pqshake_analysis::summary::CellResult;
use pqshake_results::axes::Labels;
use pqshake_results::units::figure;
use serde_json::json;

use super::figure::{Data, Figure, MAX_ROWS, titled, with_ends};
use super::views::Item;
use crate::chart::{Chart, Mark, Row, RowPlot, Scale, Shape};
use crate::prose::joined;
use crate::scope::Scope;
use crate::values::{added, latency_name, percent};

const CAPTION: &str = "Whiskers are 95% confidence intervals, where the samples give one.";

/// A bar chart for each scope's sections on emulated paths, and one for its others.
pub(super) fn of(scopes: &[Scope]) -> Vec<Figure> {
    let mut figures = Vec::new();
    for (scope, part) in scopes.iter().filter_map(|scope| Some((scope, scope.part.as_ref()?))) {
        let sections = Vec::from_iter(part.sections.iter().filter(|section| section.baseline().is_some()));
        let mut views = grouped(&sections, |section| (section.is_emulated(), section.latency().milestone));
        views.sort_by_key(|view| !view[0].is_emulated());
        for view in views {
            let latency =
                Latency::shared_by(&Vec::from_iter(view.iter().flat_map(|section| section.rows.iter().copied())));
            let rows = view.iter().flat_map(|&section| section.rows.iter().map(move |&result| (section, result)));
            let rows: Vec<_> = rows.filter(|(_, result)| latency.change(result).is_some()).collect();
            figures.extend(rows.chunks(MAX_ROWS).filter_map(|rows| draw(scope, latency, rows)));
        }
    }
    figures
}

fn draw(scope: &Scope, latency: Latency, results: &[(&Section, &CellResult)]) -> Option<Figure> {
    let baseline = |section: &Section<'_>| section.baseline().expect("it compares");
    let labels = Labels::of(&Vec::from_iter(results.iter().map(|(section, _)| &section.rows[baseline(section)].cell)));
    let (mut rows, mut data, mut keys) = (Vec::new(), Data::default(), Vec::new());
    for (&(section, result), conditions) in results.iter().zip(&labels.distinct) {
        let (item, change) = (Item { scope, result }, latency.change(result)?);
        let label = section.name(section.rows.iter().position(|&row| std::ptr::eq(row, result))?);
        let takes = latency.of(section.rows[baseline(section)]).map(|(ms, _)| format!(", at {} ms", figure(ms)));
        let against = format!("against {}{}", section.name(baseline(section)), takes.unwrap_or_default());
        let (value, ci) = (added_percent(change.ratio), change.ci.map(|ci| ci.map(added_percent)));
        let ends = change.ci.map(|ci| format!("95% CI {}", ci.map(percent).join(" to "))).unwrap_or_default();
        let figures = with_ends(json!({"added_ms": change.added_ms, "added_percent": value}), ci);
        let key = item.key(Shape::Block);
        rows.push(Row {
            datum: data.add(&item, &joined([&label, conditions], ", "), &joined([added(&change), ends], ", "), figures),
            group: joined([conditions, &against], ": "),
            label,
            marks: [Mark::Bar([0.0, value], key.style)].into_iter().chain(ci.map(Mark::Whisker)).collect(),
            value: added(&change),
        });
        keys.push(key);
    }
    let name = latency_name(latency);
    let plot =
        RowPlot { axis: format!("Percent added to the {name}"), scale: Scale::FromZero, rows, guides: Vec::new() };
    let title = titled(&format!("Added to the {name}"), &labels.common);
    data.figure("added-time", title, CAPTION, Chart::new(plot, keys))
}
