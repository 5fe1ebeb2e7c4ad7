//! Selects, names and colours the results of several runs.

use std::collections::HashMap;

use pqshake_analysis::group::Scenario;
use pqshake_analysis::protection::Protection;
use pqshake_analysis::source::Source;
use pqshake_analysis::summary::OfCell;
use pqshake_results::axes::{Labels, pair_label};
use pqshake_results::{Cell, Status};
use serde_json::{Value, json};

use crate::chart::{Colour, Shape, Style};

/// A result, with its run.
pub(crate) struct Item<'a, R> {
    pub source: &'a Source,
    pub result: &'a R,
}

impl<R> Clone for Item<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Item<'_, R> {}

impl<'a, R: OfCell> Item<'a, R> {
    /// The results of these runs, failed ones included.
    pub fn every(sources: &'a [Source], results: impl Fn(&'a Source) -> &'a [R]) -> Vec<Self> {
        sources.iter().flat_map(|source| results(source).iter().map(move |result| Self { source, result })).collect()
    }

    /// The results of these runs whose status is `ok`.
    pub fn all(sources: &'a [Source], results: impl Fn(&'a Source) -> &'a [R]) -> Vec<Self> {
        let mut all = Self::every(sources, results);
        all.retain(|item| item.result.outcome().status == Status::Ok);
        all
    }

    /// The cell that was measured.
    pub fn cell(&self) -> &'a Cell {
        self.result.cell()
    }

    /// What the cell's connections do, and over which path.
    pub fn scenario(&self) -> Scenario {
        Scenario::of(self.cell())
    }

    /// What resists a quantum computer in the cell.
    pub fn protection(&self) -> Protection {
        Protection::of(self.cell(), &self.source.plan().algorithms)
    }

    /// The cell's entry in a legend, with this shape.
    pub fn key(&self, shape: Shape) -> (String, Style) {
        protection_key(self.protection(), shape)
    }

    /// A row of a figure's data.
    pub fn record(&self, label: &str, figures: Value) -> Value {
        let mut record =
            json!({"label": label, "machine": self.source.label, "kex": self.cell().kex, "sig": self.cell().sig});
        if let (Value::Object(record), Value::Object(figures)) = (&mut record, figures) {
            record.extend(figures);
        }
        record
    }
}

/// The legend's entry for a protection, which has the same colour in every chart.
pub(super) fn protection_key(protection: Protection, shape: Shape) -> (String, Style) {
    let (words, colour) = match (protection.kex, protection.sig) {
        (false, false) => ("classical", Colour::Grey),
        (true, false) => ("post-quantum key exchange", Colour::Blue),
        (false, true) => ("post-quantum signature", Colour::Purple),
        (true, true) => ("both post-quantum", Colour::Vermilion),
    };
    (words.into(), colour.with(shape))
}

/// Gives each pair of algorithms one marker for the whole report.
pub(super) struct Palette(HashMap<(String, String), usize>);

impl Palette {
    /// Numbers the pairs in the order in which the runs name them.
    pub fn of(sources: &[Source]) -> Self {
        let mut pairs = HashMap::new();
        for cell in sources.iter().flat_map(|source| (0..source.run.cells.len()).map(|index| source.run.cell(index))) {
            let next = pairs.len();
            pairs.entry((cell.kex, cell.sig)).or_insert(next);
        }
        Self(pairs)
    }

    /// The style of each item's line. Those that would look alike differ in their dashes.
    pub fn lines<R: OfCell>(&self, items: &[Item<R>]) -> Vec<Style> {
        let mut styles: Vec<Style> = Vec::new();
        for item in items {
            let marker = self.0[&(item.cell().kex.clone(), item.cell().sig.clone())] % 8;
            let style = item.key(Shape::Marker(marker)).1;
            let alike =
                styles.iter().filter(|other| (other.colour, other.shape) == (style.colour, style.shape)).count();
            styles.push(Style { line: Some(alike), ..style });
        }
        styles
    }
}

/// The names of some results.
pub(crate) struct Names {
    /// The conditions that all share.
    pub common: String,
    /// For each result, the conditions that tell it from the others, with its machine if that differs.
    pub distinct: Vec<String>,
    pairs: Vec<String>,
}

impl Names {
    /// The algorithms of the result with this index, followed by what tells it from the others.
    pub fn full(&self, index: usize) -> String {
        self.after(&self.pairs[index], index)
    }

    /// `words`, followed by what tells the result with this index from the others.
    pub fn after(&self, words: &str, index: usize) -> String {
        if self.distinct[index].is_empty() { words.into() } else { format!("{words}, {}", self.distinct[index]) }
    }
}

/// Names these results. `alter` takes out of each cell what the figure shows in another way.
pub(crate) fn names<R: OfCell>(items: &[Item<R>], alter: impl Fn(&mut Cell)) -> Names {
    let mut cells: Vec<_> = items.iter().map(|item| item.cell().clone()).collect();
    for cell in &mut cells {
        alter(cell);
    }
    let labels = Labels::of(&Vec::from_iter(&cells));
    let machines_differ = items.iter().any(|item| item.source.label != items[0].source.label);
    let distinct = items.iter().zip(&labels.distinct).map(|(item, distinct)| {
        let parts = [distinct.as_str(), if machines_differ { &item.source.tag } else { "" }];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
    });
    Names { distinct: distinct.collect(), pairs: cells.iter().map(pair_label).collect(), common: labels.common }
}
