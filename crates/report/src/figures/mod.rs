//! The figures that a set of runs has the data for.

mod boxes;
mod bytes;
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

use std::io::{self, Write};

use serde_json::Value;

pub(crate) use boxes::lead;
pub(crate) use views::{Item, grouped, names, setting};

use crate::chart::{Chart, WIDE};
use crate::{Source, format};
use views::Palette;

/// Of one kind, the page shows the first so many figures, and `report --figures` saves all.
pub(crate) const MAX_OF_A_KIND: usize = 8;
/// A chart of rows shows at most this many, and goes on in another figure.
const MAX_ROWS: usize = 48;
/// The same for a chart of lines.
const MAX_SERIES: usize = 8;

pub struct Figure {
    /// Fit for a file, and unique in its set.
    pub name: String,
    pub(crate) title: String,
    pub(crate) caption: String,
    pub(crate) chart: Chart,
    pub(crate) data: Vec<Value>,
}

impl Figure {
    fn new(name: &str, title: String, caption: &str, chart: Chart, data: Vec<Value>) -> Self {
        Self { name: name.into(), title, caption: caption.into(), chart, data }
    }

    /// A file of its own.
    pub fn svg(&self) -> String {
        let about = maud::html! { title { (crate::plain(&self.title)) } desc { (crate::plain(&self.caption)) } };
        self.chart.svg(WIDE).replacen('>', &format!(">{}", about.into_string()), 1)
    }

    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        format::csv::write(&self.data, &[], out)
    }
}

/// In the order of a report. Figures of one kind stand together.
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

/// A title, with the conditions that all its cells share.
fn titled(what: &str, common: &str) -> String {
    if common.is_empty() { what.into() } else { format!("{what}: {common}") }
}
