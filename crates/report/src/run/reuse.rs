//! The tables and findings of how overheads fall with reuse.

use pqshake_analysis::stats::sorted;
use pqshake_analysis::summary::CellResult;
use pqshake_results::Cell;

use crate::conditions::Conditions;
use crate::reuse::{Curve, Lever, Point, curves};
use crate::{Column, Page};

/// More go on in another table.
const MAX_COLUMNS: usize = 5;
const SHOWN_SHARES: [f64; 5] = [0.0, 50.0, 75.0, 90.0, 100.0];

pub(crate) fn draw(page: &mut Page, results: &[CellResult]) {
    for lever in Lever::ALL {
        let curves = curves(results, lever);
        if curves.is_empty() {
            continue;
        }
        let cells = without_the_lever(&curves);
        let cells = Vec::from_iter(&cells);
        let conditions = Conditions::of(&cells);
        let mut places = sorted(curves.iter().flat_map(|curve| &curve.points).map(|point| point.at));
        places.dedup();
        places.retain(|at| lever != Lever::ResumedPercent || SHOWN_SHARES.contains(at));

        let what = if lever == Lever::ResumedPercent { "Predicted time" } else { "Time" };
        let common = if conditions.common.is_empty() { String::new() } else { format!(": {}", conditions.common) };
        page.heading(format!("{what} added to the baseline's last byte, by {}{common}", lever.name()));
        for some in places.chunks(MAX_COLUMNS) {
            let at = |curve: &Curve, at: f64| curve.points.iter().find(|point| point.at == at).map(words);
            let figures = some.iter().map(|&place| {
                Column::figures(&lever.words(place).replace(' ', "\n"), &curves, |curve| at(curve, place))
            });
            page.table(conditions.labels(&cells).into_iter().chain(figures).collect());
        }
    }
}

/// For each lever, the course of the overhead that starts highest.
pub(super) fn findings(results: &[CellResult]) -> impl Iterator<Item = String> {
    Lever::ALL.into_iter().filter_map(move |lever| {
        let curves = curves(results, lever);
        let start = |index: &usize| curves[*index].points[0].percent;
        let index = (0..curves.len()).max_by(|a, b| start(a).total_cmp(&start(b)))?;
        let (cells, points) = (without_the_lever(&curves), &curves[index].points);
        let name = Conditions::of(&Vec::from_iter(&cells)).name(index, &cells[index]);
        let at = |point: &Point| format!("{} with {}", words(point), lever.words(point.at));
        Some(format!(
            "By {}, the largest overhead to the last byte, that of {name}, goes from {} to {}.",
            lever.name(),
            at(&points[0]),
            at(points.last()?)
        ))
    })
}

fn without_the_lever(curves: &[Curve]) -> Vec<Cell> {
    let cell = |curve: &Curve| {
        let mut cell = curve.first.cell.clone();
        curve.lever.take(&mut cell);
        cell
    };
    curves.iter().map(cell).collect()
}

fn words(point: &Point) -> String {
    let margin = point.ci.map(|[low, high]| (high - low) / 2.0);
    point.words() + &margin.map(|margin| format!(" ±{margin:.*}", usize::from(margin < 9.95))).unwrap_or_default()
}
