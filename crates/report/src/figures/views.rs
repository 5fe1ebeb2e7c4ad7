//! Groups, names and colours the results of several runs.

use std::collections::HashMap;
use std::hash::Hash;

use pqshake_analysis::summary::{CellResult, LoadResult, MemoryResult};
use pqshake_results::{Cell, Status};
use serde_json::{Value, json};

use crate::Source;
use crate::chart::{Colour, Ink, Shape};
use crate::conditions::Conditions;
use crate::notes::Noted;

/// A result, with its run.
pub(crate) struct Item<'a, R> {
    pub source: &'a Source,
    pub result: &'a R,
}

pub(crate) trait OfCell: Noted {
    fn cell(&self) -> &Cell;
}

macro_rules! of_cell {
    ($($result:ty),*) => {$(
        impl OfCell for $result {
            fn cell(&self) -> &Cell {
                &self.cell
            }
        }
    )*};
}

of_cell!(CellResult, MemoryResult, LoadResult);

impl<R> Clone for Item<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Item<'_, R> {}

impl<'a, R: OfCell> Item<'a, R> {
    /// Failed ones too.
    pub fn every(sources: &'a [Source], results: impl Fn(&'a Source) -> &'a [R]) -> Vec<Self> {
        sources.iter().flat_map(|source| results(source).iter().map(move |result| Self { source, result })).collect()
    }

    /// Those that were measured.
    pub fn all(sources: &'a [Source], results: impl Fn(&'a Source) -> &'a [R]) -> Vec<Self> {
        let mut all = Self::every(sources, results);
        all.retain(|item| item.result.status().0 == Status::Ok);
        all
    }

    pub fn cell(&self) -> &'a Cell {
        self.result.cell()
    }

    pub fn setting(&self) -> String {
        setting(self.cell())
    }

    pub fn protection(&self) -> Protection {
        let algorithms = &self.source.run.header.plan.algorithms;
        let is_safe = |name: &str| algorithms.algorithm_named(name).is_some_and(|own| own.about().is_quantum_safe());
        // A target's signature is not in its plan.
        let is_standard = |name: &str| ["ML-DSA", "SLH-DSA"].iter().any(|family| name.starts_with(family));
        Protection { kex: is_safe(&self.cell().kex), sig: is_safe(&self.cell().sig) || is_standard(&self.cell().sig) }
    }

    /// A row of a figure's data.
    pub fn record(&self, label: &str, figures: Value) -> Value {
        let mut record =
            json!({"label": label, "machine": self.source.label, "kex": self.cell().kex, "sig": self.cell().sig});
        record.as_object_mut().zip(figures.as_object()).into_iter().for_each(|(all, own)| all.extend(own.clone()));
        record
    }
}

/// Equal for cells whose connections do the same over the same path, whatever their algorithms and code.
pub(crate) fn setting(cell: &Cell) -> String {
    let Cell {
        step, network, http, validation, handshake, offer, cipher, requests, response_bytes, upload_bytes, ..
    } = cell;
    let (mutual, server) = (cell.client_chain.is_some(), cell.server.as_ref().map(ToString::to_string));
    format!(
        "{:?}",
        (
            step,
            network,
            http,
            validation,
            handshake,
            offer,
            cipher,
            requests,
            response_bytes,
            upload_bytes,
            mutual,
            server
        )
    )
}

/// What resists a quantum computer. It decides a cell's colour in every chart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Protection {
    pub kex: bool,
    pub sig: bool,
}

impl Protection {
    pub fn key(self, shape: Shape) -> (String, Ink) {
        let (words, colour) = match (self.kex, self.sig) {
            (false, false) => ("classical", Colour::Grey),
            (true, false) => ("post-quantum key exchange", Colour::Blue),
            (false, true) => ("post-quantum signature", Colour::Purple),
            (true, true) => ("both post-quantum", Colour::Vermilion),
        };
        (words.into(), colour.ink(shape))
    }
}

/// Gives each pair of algorithms one marker for the whole report.
pub(super) struct Palette(HashMap<(String, String), usize>);

impl Palette {
    pub fn of(sources: &[Source]) -> Self {
        let mut pairs = HashMap::new();
        for cell in sources.iter().flat_map(|source| (0..source.run.cells.len()).map(|index| source.run.cell(index))) {
            let next = pairs.len();
            pairs.entry((cell.kex, cell.sig)).or_insert(next);
        }
        Self(pairs)
    }

    /// Those that would look alike differ in their dashes.
    pub fn lines<R: OfCell>(&self, items: &[Item<R>]) -> Vec<Ink> {
        let mut inks: Vec<Ink> = Vec::new();
        for item in items {
            let marker = self.0[&(item.cell().kex.clone(), item.cell().sig.clone())] % 8;
            let ink = item.protection().key(Shape::Marker(marker)).1;
            let alike = inks.iter().filter(|other| (other.colour, other.shape) == (ink.colour, ink.shape)).count();
            inks.push(Ink { line: Some(alike), ..ink });
        }
        inks
    }
}

/// In the order in which each key first occurs.
pub(crate) fn grouped<T: Clone, K: Eq + Hash>(items: &[T], key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut groups, mut places) = (Vec::<Vec<T>>::new(), HashMap::new());
    for item in items {
        let place = *places.entry(key(item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item.clone());
    }
    groups
}

pub(crate) struct Names {
    /// The conditions that all share.
    pub common: String,
    /// Those that tell each from the others, with its machine if that differs.
    pub own: Vec<String>,
    pairs: Vec<String>,
}

impl Names {
    pub fn full(&self, index: usize) -> String {
        self.after(&self.pairs[index], index)
    }

    pub fn after(&self, words: &str, index: usize) -> String {
        if self.own[index].is_empty() { words.into() } else { format!("{words}, {}", self.own[index]) }
    }
}

/// `alter` takes out of each cell what the figure shows in another way.
pub(crate) fn names<R: OfCell>(items: &[Item<R>], alter: impl Fn(&mut Cell)) -> Names {
    let mut cells: Vec<_> = items.iter().map(|item| item.cell().clone()).collect();
    cells.iter_mut().for_each(alter);
    let conditions = Conditions::of(&Vec::from_iter(&cells));
    let machines_differ = items.iter().any(|item| item.source.label != items[0].source.label);
    let own = items.iter().zip(&conditions.own).map(|(item, own)| {
        let parts = [own.as_str(), if machines_differ { &item.source.tag } else { "" }];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
    });
    Names { own: own.collect(), pairs: cells.iter().map(crate::conditions::pair).collect(), common: conditions.common }
}
