//! Single operations, on portable and on SIMD implementations.

use pqshake_analysis::group::grouped;
use pqshake_analysis::protection::Protection;
use pqshake_analysis::source::Source;
use pqshake_analysis::summary::{PrimitiveResult, Summary};
use pqshake_catalogue::Algorithm;
use pqshake_results::axes::mark_if_broken;
use pqshake_results::units::figure;
use serde_json::json;

use super::figure::{Figure, MAX_ROWS};
use super::views::{Item, protection_key};
use crate::chart::{Chart, Colour, Mark, Row, RowPlot, Scale, Shape, Style};

/// A result with its median time in µs.
type Timed<'a> = (Item<'a, PrimitiveResult>, f64);

/// The dot plots of every operation that these runs timed.
pub(super) fn of(sources: &[Source]) -> Vec<Figure> {
    let mut all: Vec<Timed> = Vec::new();
    for source in sources {
        let Summary::Primitives(results) = &source.summary else { continue };
        all.extend(
            results.iter().filter_map(|result| Some((Item { source, result }, result.time_us.as_ref()?.median?))),
        );
    }
    let differ = |part: fn(&Timed) -> String| all.iter().any(|one| part(one) != part(&all[0]));
    let parts: [fn(&Timed) -> String; 2] =
        [|(item, _)| item.result.subject.stack.clone(), |(item, _)| item.source.tag.clone()];
    let telling: Vec<_> = parts.into_iter().filter(|&part| differ(part)).collect();
    let group = |one: &Timed| {
        let name = mark_if_broken(&one.0.result.subject.algorithm, one.0.result.subject.standardisation);
        std::iter::once(name).chain(telling.iter().map(|part| part(one))).collect::<Vec<_>>().join(", ")
    };
    let by_group = grouped(&all, |one| &one.0.result.subject.algorithm).concat();
    let rows = grouped(&by_group, |one| (group(one), one.0.result.subject.operation));
    rows.chunks(MAX_ROWS * 3 / 4).map(|rows| draw(rows, &group)).collect()
}

fn protection(item: &Item<PrimitiveResult>) -> Protection {
    let algorithm = item.source.plan().algorithms.algorithm_named(&item.result.subject.algorithm);
    let (is_safe, is_kex) = (
        algorithm.is_some_and(|algorithm| algorithm.about().is_quantum_safe()),
        matches!(algorithm, Some(Algorithm::Kex(_))),
    );
    Protection { kex: is_safe && is_kex, sig: is_safe && !is_kex }
}

fn draw(all: &[Vec<Timed>], group: &dyn Fn(&Timed) -> String) -> Figure {
    let (mut rows, mut data, mut colours, mut shapes) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for row in all {
        let mut row = row.clone();
        row.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut marks = Vec::from_iter((row.len() > 1).then(|| Mark::Whisker([row[row.len() - 1].1, row[0].1])));
        for (item, median) in &row {
            let subject = &item.result.subject;
            let (words, shape) = match subject.optimized {
                Some(false) => ("portable code", Style::HOLLOW),
                Some(true) => ("SIMD or assembly", Style::FILLED),
                None => ("external provider", Shape::Marker(2)),
            };
            marks.push(Mark::Dot(*median, protection_key(protection(item), shape).1));
            colours.push(protection_key(protection(item), Shape::Block));
            shapes.push((words.to_owned(), Colour::Black.with(shape)));
            data.push(json!({"machine": item.source.label, "algorithm": subject.algorithm, "operation": subject.operation,
                "stack": subject.stack, "implementation": subject.implementation, "optimized": subject.optimized, "median_us": median}));
        }
        let value = row.iter().map(|(_, median)| figure(*median)).take(3).collect::<Vec<_>>().join(" / ");
        rows.push(Row { group: group(&row[0]), label: row[0].0.result.subject.operation.name().into(), marks, value });
    }
    let plot = RowPlot { axis: "Median in µs".into(), scale: Scale::Fitting, rows, guides: Vec::new() };
    let caption = "Each operation starts from the bytes that a peer would send. Figures go from the slowest implementation to the fastest.";
    Figure::new(
        "primitives",
        "Single operations".into(),
        caption,
        Chart::new(plot, colours.into_iter().chain(shapes)),
        data,
    )
}
