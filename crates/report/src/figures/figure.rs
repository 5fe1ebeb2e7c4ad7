//! A chart with its title, its caption and its data.

use std::io::{self, Write};

use serde_json::Value;

use crate::chart::{Chart, WIDE};
use crate::format::{self, plain};

/// The HTML page shows this many figures of one kind. `report --figures` saves all.
pub(crate) const MAX_OF_A_KIND: usize = 8;
/// A chart of rows shows at most this many, and goes on in another figure.
pub(super) const MAX_ROWS: usize = 48;
/// A line chart shows at most this many series, and goes on in another figure.
pub(super) const MAX_SERIES: usize = 8;

/// One figure of a report.
pub struct Figure {
    /// A name that is fit for a file, and unique in its report.
    pub name: String,
    pub(crate) title: String,
    pub(crate) caption: String,
    pub(crate) chart: Chart,
    pub(crate) data: Vec<Value>,
}

impl Figure {
    /// Makes a figure. `name` is that of its kind, to which a number is added later.
    pub(super) fn new(name: &str, title: String, caption: &str, chart: Chart, data: Vec<Value>) -> Self {
        Self { name: name.into(), title, caption: caption.into(), chart, data }
    }

    /// The figure as an SVG file of its own.
    pub fn svg(&self) -> String {
        let about = maud::html! { title { (plain(&self.title)) } desc { (plain(&self.caption)) } };
        self.chart.svg(WIDE).replacen('>', &format!(">{}", about.into_string()), 1)
    }

    /// Writes the data that the figure shows.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        format::csv::write(&self.data, &[], out)
    }
}

/// A title, with the conditions that all its cells share.
pub(super) fn titled(what: &str, common: &str) -> String {
    if common.is_empty() { what.into() } else { format!("{what}: {common}") }
}
