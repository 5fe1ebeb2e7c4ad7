//! Selects, names and colours the results of several runs.

use pqshake_analysis::group::{Scenario, grouped};
use pqshake_analysis::protection::Protection;
use pqshake_analysis::source::Source;
use pqshake_analysis::summary::{CellResult, OfCell};
use pqshake_results::axes::{Labels, pair_label};
use pqshake_results::{Cell, Status};

use crate::chart::{Colour, Key, MARKERS, Shape, Style};
use crate::prose::joined;
use crate::scope::Scope;

/// A line chart shows at most this many series, and goes on in another figure.
pub(super) const MAX_SERIES: usize = MARKERS;

/// The colours of series. The first four are those of the kinds of protection.
const COLOURS: [Colour; MAX_SERIES] = {
    use Colour::*;
    [Grey, Blue, Purple, Vermilion, Green, Orange, Sky, Black]
};

/// A result, with the run that it is from.
pub(super) struct Item<'a, R> {
    pub scope: &'a Scope<'a>,
    pub result: &'a R,
}

impl<R> Clone for Item<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Item<'_, R> {}

impl<'a> Item<'a, CellResult> {
    /// The timed handshakes whose status is `ok`. Those of one cell in several runs stand together.
    pub fn handshakes(scopes: &'a [Scope<'a>]) -> Vec<Self> {
        let of_scope =
            |scope: &'a Scope| scope.part.iter().flat_map(|part| part.rows()).map(move |result| Self { scope, result });
        let all = Vec::from_iter(scopes.iter().flat_map(of_scope).filter(|item| item.result.status == Status::Ok));
        grouped(&all, Self::cell).concat()
    }
}

impl<'a, R: OfCell> Item<'a, R> {
    /// The results of another kind whose status is `ok`.
    pub fn all(scopes: &'a [Scope<'a>], results: impl Fn(&'a Source) -> &'a [R]) -> Vec<Self> {
        let all =
            scopes.iter().flat_map(|scope| results(scope.source).iter().map(move |result| Self { scope, result }));
        all.filter(|item| item.result.outcome().status == Status::Ok).collect()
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
        Protection::of(self.cell(), &self.scope.source.plan().algorithms)
    }

    /// The cell's entry in a legend, with this shape.
    pub fn key(&self, shape: Shape) -> Key {
        protection_key(self.protection(), shape)
    }
}

fn number(protection: Protection) -> usize {
    usize::from(protection.kex) + 2 * usize::from(protection.sig)
}

/// The legend's entry for a protection, which has the same colour in every chart.
pub(super) fn protection_key(protection: Protection, shape: Shape) -> Key {
    let words = ["classical", "post-quantum key exchange", "post-quantum signature", "both post-quantum"];
    Key::new(words[number(protection)], COLOURS[number(protection)].with(shape))
}

/// The style of each of at most [`MAX_SERIES`] lines, which differs from the others in colour, marker and dash. The
/// first line of each protection has that protection's colour.
pub(super) fn line_styles(protections: impl Iterator<Item = Protection>) -> Vec<Style> {
    let wanted: Vec<_> = protections.map(number).collect();
    let mut spare = (4..MAX_SERIES).chain((0..4).filter(|number| !wanted.contains(number)));
    let style = |(index, &number): (usize, &usize)| {
        let number = if wanted[..index].contains(&number) { spare.next().expect("there are enough") } else { number };
        Style { colour: COLOURS[number], shape: Shape::Marker(number), line: Some(number) }
    };
    wanted.iter().enumerate().map(style).collect()
}

/// The names of some results.
pub(super) struct Names {
    /// The conditions that all share.
    pub common: String,
    /// For each result, the conditions that tell it from the others, with its run if that differs.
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
        joined([words, &self.distinct[index]], ", ")
    }
}

/// Names these results. `alter` takes out of each cell what the figure shows in another way.
pub(super) fn names<R: OfCell>(items: &[Item<R>], alter: impl Fn(&mut Cell)) -> Names {
    let mut cells: Vec<_> = items.iter().map(|item| item.cell().clone()).collect();
    for cell in &mut cells {
        alter(cell);
    }
    let labels = Labels::of(&Vec::from_iter(&cells));
    let runs_differ = items.iter().any(|item| item.scope.run != items[0].scope.run);
    let run = |item: &Item<R>| if runs_differ { format!("run {}", item.scope.source.name) } else { String::new() };
    let distinct = items.iter().zip(&labels.distinct).map(|(item, distinct)| joined([distinct, &run(item)], ", "));
    Names { distinct: distinct.collect(), pairs: cells.iter().map(pair_label).collect(), common: labels.common }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn no_two_lines_share_a_colour_a_marker_or_a_dash(all in proptest::collection::vec(0..4u8, 1..=MAX_SERIES)) {
        let styles = line_styles(all.iter().map(|bits| Protection { kex: bits & 1 > 0, sig: bits & 2 > 0 }));
        for (index, style) in styles.iter().enumerate() {
            let differs = |other: &Style| other.colour != style.colour && other.shape != style.shape && other.line != style.line;
            proptest::prop_assert!(styles[..index].iter().all(differs));
        }
    }
}
