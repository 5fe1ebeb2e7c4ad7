//! Single operations, on portable and on vector code.

use pqshake_analysis::summary::PrimitiveResult;
use pqshake_catalogue::Algorithm;
use pqshake_results::units::figure;
use serde_json::json;

use super::views::{Protection, grouped};
use super::{Figure, Item, MAX_ROWS};
use crate::chart::{Chart, Colour, Ink, Mark, Row, Rows, Scale, Shape};
use crate::conditions::marked;
use crate::{Source, Summary};

type Timed<'a> = (Item<'a, PrimitiveResult>, f64);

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
        let name = marked(&one.0.result.subject.algorithm, one.0.result.subject.standing);
        std::iter::once(name).chain(telling.iter().map(|part| part(one))).collect::<Vec<_>>().join(", ")
    };
    let by_group = grouped(&all, |one| &one.0.result.subject.algorithm).concat();
    let rows = grouped(&by_group, |one| (group(one), one.0.result.subject.operation));
    rows.chunks(MAX_ROWS * 3 / 4).map(|rows| draw(rows, &group)).collect()
}

fn protection(item: &Item<PrimitiveResult>) -> Protection {
    let algorithm = item.source.run.header.plan.algorithms.algorithm_named(&item.result.subject.algorithm);
    let (is_safe, is_kex) =
        (algorithm.is_some_and(|own| own.about().is_quantum_safe()), matches!(algorithm, Some(Algorithm::Kex(_))));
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
                Some(false) => ("portable code", Ink::HOLLOW),
                Some(true) => ("vector code or assembly", Ink::FILLED),
                None => ("a provider's code", Shape::Marker(2)),
            };
            marks.push(Mark::Dot(*median, protection(item).key(shape).1));
            colours.push(protection(item).key(Shape::Block));
            shapes.push((words.to_owned(), Colour::Black.ink(shape)));
            data.push(json!({"machine": item.source.label, "algorithm": subject.algorithm, "operation": subject.operation,
                "stack": subject.stack, "implementation": subject.implementation, "optimized": subject.optimized, "median_us": median}));
        }
        let value = row.iter().map(|(_, median)| figure(*median)).take(3).collect::<Vec<_>>().join(" / ");
        rows.push(Row { group: group(&row[0]), label: row[0].0.result.subject.operation.name().into(), marks, value });
    }
    let plot = Rows { axis: "Median in µs".into(), scale: Scale::Fitting, rows, guides: Vec::new() };
    let caption =
        "Each operation starts from the bytes that a peer would send. Figures go from the slowest code to the fastest.";
    Figure::new(
        "primitives",
        "Single operations".into(),
        caption,
        Chart::new(plot, colours.into_iter().chain(shapes)),
        data,
    )
}
