//! The figures that a set of runs has the data for.

mod added;
mod boxes;
mod bytes;
mod figure;
mod load;
mod matrix;
mod memory;
mod primitives;
mod reuse;
mod sweeps;
mod timeline;
mod tradeoff;
mod views;
mod windows;

use std::collections::HashMap;

pub(crate) use figure::Figure;

use crate::prose::joined;
use crate::scope::Scope;
use views::Item;

/// The kinds of figure that give the answer of their results, from the one that leads if there are several.
const LEADING: [&str; 7] = [
    "p95-ms-by-loss",
    "overhead-by-requests",
    "overhead-by-response-bytes",
    "median-ms-by-delay",
    "connections",
    "added-time",
    "cores",
];

/// Every figure that these results have the data for, in the order of a report. Those of one kind stand together.
pub(crate) fn of(scopes: &[Scope]) -> Vec<Figure> {
    let cells = Item::handshakes(scopes);
    let mut figures = added::of(scopes);
    figures.extend(windows::of(&cells));
    figures.extend(reuse::of(scopes));
    figures.extend(sweeps::of(&cells));
    figures.extend(boxes::of(&cells));
    figures.extend(matrix::of(&cells));
    figures.extend(bytes::of(&cells));
    figures.extend(tradeoff::of(&cells));
    figures.extend(timeline::of(&cells));
    figures.extend(load::of(scopes));
    figures.extend(primitives::of(scopes));
    figures.extend(memory::of(scopes));
    figures.sort_by_key(|figure| LEADING.iter().position(|&kind| kind == figure.kind).unwrap_or(LEADING.len()));

    let mut counts = HashMap::new();
    for figure in &mut figures {
        let count = counts.entry(figure.kind.clone()).and_modify(|count| *count += 1).or_insert(1);
        figure.name += &format!("-{count}");
        let origin = origin(figure, scopes);
        if !origin.is_empty() {
            figure.title += &format!(" ({origin})");
        }
    }
    figures
}

/// The run, the step and the level that all of a figure's data are from, as far as the report has several.
fn origin(figure: &Figure, scopes: &[Scope]) -> String {
    let (first, all) = (&scopes[figure.data[0].scope], || figure.data.iter().map(|datum| &scopes[datum.scope]));
    let is_one_of_several =
        scopes.iter().any(|scope| scope.run != first.run) && all().all(|scope| scope.run == first.run);
    let run = is_one_of_several.then(|| format!("run {}", first.source.name));
    let part = all().all(|scope| scope.name() == first.name()).then(|| first.name());
    joined(run.into_iter().chain(part), ", ")
}
