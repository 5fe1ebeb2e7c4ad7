//! The figures that a set of runs has the data for.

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

use pqshake_analysis::source::Source;

pub use figure::Figure;
pub(crate) use figure::MAX_OF_A_KIND;
pub(crate) use views::{Item, names};

use views::Palette;

/// Every figure that these runs have the data for, in the order of a report. Those of one kind stand together.
pub fn of(sources: &[Source]) -> Vec<Figure> {
    let cells = Item::all(sources, |source| source.summary.cells());
    let palette = Palette::of(sources);
    let mut figures = windows::of(&cells);
    figures.extend(reuse::of(sources, &palette));
    figures.extend(boxes::of(&cells));
    figures.extend(matrix::of(&cells));
    figures.extend(bytes::of(&cells));
    figures.extend(sweeps::of(&cells, &palette));
    figures.extend(tradeoff::of(&cells, &palette));
    figures.extend(timeline::of(sources));
    figures.extend(load::of(sources, &palette));
    figures.extend(primitives::of(sources));
    figures.extend(memory::of(sources));
    let mut counts = std::collections::HashMap::new();
    for figure in &mut figures {
        let count = counts.entry(figure.name.clone()).and_modify(|count| *count += 1).or_insert(1);
        figure.name += &format!("-{count}");
    }
    figures
}
