//! A chart with its title, its caption and its data.

use pqshake_analysis::summary::OfCell;
use serde_json::{Value, json};

use super::views::Item;
use crate::chart::Chart;
use crate::conditions::shared;
use crate::format;
use crate::prose::joined;
use crate::scope::Scope;
use crate::tags::Tags;

/// A chart of rows shows at most this many, and goes on in another figure.
pub(super) const MAX_ROWS: usize = 48;

/// One figure of a report.
pub(crate) struct Figure {
    /// The name of its kind.
    pub kind: String,
    /// That name with a number, which is fit for a file and unique in its report.
    pub name: String,
    pub title: String,
    pub caption: String,
    pub chart: Chart,
    pub data: Vec<Datum>,
}

/// What one mark of a chart stands for.
pub(crate) struct Datum {
    /// The index of the scope that it was measured in.
    pub scope: usize,
    pub tags: Tags,
    /// Its name and its figures in words, for a reader who points at the mark.
    pub text: String,
    /// Its rows in the figure's CSV.
    records: Vec<Value>,
}

/// The data of a figure that is being made.
#[derive(Default)]
pub(super) struct Data(Vec<Datum>);

impl Data {
    /// Adds a result's datum, and gives its index. `words` and `figures` say the same, to people and to programs.
    pub fn add<R: OfCell>(&mut self, item: &Item<R>, label: &str, words: &str, figures: Value) -> usize {
        let cell = item.cell();
        let mut record = json!({"label": label, "machine": item.scope.source.label, "kex": cell.kex, "sig": cell.sig});
        if let (Value::Object(record), Value::Object(figures)) = (&mut record, figures) {
            record.extend(figures);
        }
        self.add_records(item.scope, Tags::of_cell(cell), format!("{label}: {words}"), vec![record])
    }

    /// Adds any datum, and gives its index.
    pub fn add_records(&mut self, scope: &Scope, tags: Tags, text: String, records: Vec<Value>) -> usize {
        self.0.push(Datum { scope: scope.index, tags: Tags::union([scope.tags(), tags]), text, records });
        self.0.len() - 1
    }

    /// Makes the figure of these data; `None` without any. Its number and the name of its run are added later.
    pub fn figure(self, kind: &str, title: String, caption: &str, chart: Chart) -> Option<Figure> {
        let (kind, caption) = (kind.replace([' ', '_'], "-"), caption.into());
        (!self.0.is_empty()).then(|| Figure { name: kind.clone(), kind, title, caption, chart, data: self.0 })
    }
}

impl Figure {
    /// The figure as SVG files of its own: one, unless it is split into pages.
    #[cfg(feature = "convert")]
    pub fn files(&self, paper: crate::chart::Paper) -> Vec<String> {
        let about = maud::html! { title { (format::plain(&self.title)) } desc { (format::plain(&self.caption)) } };
        self.chart.files(paper, &about.into_string())
    }

    /// The CSV of the figure's data: its header, and then the lines of each datum.
    pub fn csv(&self) -> Vec<String> {
        let mut bytes = Vec::new();
        let records = Vec::from_iter(self.data.iter().flat_map(|datum| &datum.records));
        format::csv::write(&records, &[], &mut bytes).expect("memory takes all that is written");
        let text = String::from_utf8(bytes).expect("CSV is UTF-8");
        // No field holds a line break, since those are spelled out.
        let mut lines = text.split_inclusive('\n');
        let counts = [1].into_iter().chain(self.data.iter().map(|datum| datum.records.len()));
        counts.map(|count| lines.by_ref().take(count).collect()).collect()
    }
}

/// A title, with the conditions that all its cells share.
pub(super) fn titled(what: &str, common: &str) -> String {
    joined([what, shared(common)], ": ")
}

/// The ends of a confidence interval as fields of a record.
pub(super) fn with_ends(mut figures: Value, ci: Option<[f64; 2]>) -> Value {
    figures["ci_low"] = json!(ci.map(|[low, _]| low));
    figures["ci_high"] = json!(ci.map(|[_, high]| high));
    figures
}
