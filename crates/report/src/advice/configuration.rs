//! A configuration: algorithms, chain and library, with all that the runs show of it.

use std::collections::HashMap;

use pqshake_analysis::summary::{CellResult, LeakResult, LoadResult, MemoryResult, PrimitiveResult};
use pqshake_catalogue::{AlgorithmInfo, Catalogue};
use pqshake_results::{Cell, Environment, Handshake, Network, PathSpec, Status, Validation};

use super::policy::Role;
use crate::Summary;
use crate::conditions::{Conditions, pair};

/// One run.
#[derive(Clone, Copy)]
pub(crate) struct Evidence<'a> {
    pub environment: &'a Environment,
    pub algorithms: &'a Catalogue,
    pub summary: &'a Summary,
}

/// Results, each with the index of its run.
type Found<'a, R> = Vec<(usize, &'a R)>;

#[derive(Default)]
pub(super) struct Configuration<'a> {
    pub name: String,
    /// `None` for an algorithm that was timed only outside TLS.
    pub cell: Option<&'a Cell>,
    pub kex: Option<&'a str>,
    /// From the leaf up.
    pub sigs: Vec<&'a str>,
    pub cells: Found<'a, CellResult>,
    pub memory: Found<'a, MemoryResult>,
    pub loads: Found<'a, LoadResult>,
    /// Of any of its algorithms.
    pub primitives: Found<'a, PrimitiveResult>,
    pub leaks: Found<'a, LeakResult>,
}

/// The cell without what is no choice of the operator's.
fn choices(cell: &Cell) -> Cell {
    let (step, network, handshake, offer) = (None, Network::Real, Handshake::Full, pqshake_results::Offer::Single);
    let (requests, response_bytes, upload_bytes, insecure, resumed_percent) = (1, 0, 0, false, None);
    Cell {
        http: cell.transport.usual_http(),
        validation: Validation::None,
        step,
        network,
        handshake,
        offer,
        requests,
        response_bytes,
        upload_bytes,
        insecure,
        resumed_percent,
        ..cell.clone()
    }
}

pub(super) fn all<'a>(runs: &[Evidence<'a>]) -> Vec<Configuration<'a>> {
    let (mut all, mut places) = (Vec::<Configuration>::new(), HashMap::new());
    let mut place = |all: &mut Vec<Configuration<'a>>, cell: &'a Cell| {
        *places.entry(format!("{:?}", choices(cell))).or_insert_with(|| {
            let chains = std::iter::once(&cell.chain).chain(&cell.client_chain);
            let sigs = chains.flat_map(|chain| &chain.tiers).map(String::as_str).collect();
            all.push(Configuration { cell: Some(cell), kex: Some(&cell.kex), sigs, ..Configuration::default() });
            all.len() - 1
        })
    };
    let (mut primitives, mut leaks) = (Vec::new(), Vec::new());
    for (index, run) in runs.iter().enumerate() {
        macro_rules! file_under {
            ($field:ident, $results:expr) => {
                for result in $results {
                    let place = place(&mut all, &result.cell);
                    all[place].$field.push((index, result));
                }
            };
        }
        match run.summary {
            Summary::Handshakes(results) => file_under!(cells, results),
            Summary::Memory(results) => file_under!(memory, results),
            Summary::Load(results) => file_under!(loads, results),
            Summary::Primitives(results) => primitives.extend(results.iter().map(|result| (index, result))),
            Summary::Leaks(results) => leaks.extend(results.iter().map(|result| (index, result))),
        }
    }
    let cells: Vec<_> = all.iter().filter_map(|own| own.cell).map(choices).collect();
    let conditions = Conditions::of(&Vec::from_iter(&cells));
    all.iter_mut().zip(&cells).enumerate().for_each(|(index, (own, cell))| own.name = conditions.name(index, cell));

    let subjects = primitives
        .iter()
        .map(|(run, own)| (*run, &own.subject))
        .chain(leaks.iter().map(|(run, own)| (*run, &own.subject)));
    for (run, name) in subjects.map(|(run, subject)| (run, subject.algorithm.as_str())) {
        if !all.iter().any(|own| own.names().any(|used| used == name)) {
            let is_kex = runs[run].algorithms.key_exchanges.iter().any(|kex| kex.about.name == name);
            let (kex, sigs) = if is_kex { (Some(name), Vec::new()) } else { (None, vec![name]) };
            all.push(Configuration { name: name.into(), kex, sigs, ..Configuration::default() });
        }
    }
    for own in &mut all {
        let names: Vec<_> = own.names().collect();
        own.primitives =
            primitives.iter().copied().filter(|(_, result)| names.contains(&&*result.subject.algorithm)).collect();
        own.leaks = leaks.iter().copied().filter(|(_, result)| names.contains(&&*result.subject.algorithm)).collect();
    }
    all
}

impl<'a> Configuration<'a> {
    pub fn of_role(&self, role: Role) -> Vec<&'a str> {
        let mut names = if role == Role::Kex { Vec::from_iter(self.kex) } else { self.sigs.clone() };
        names.dedup();
        names
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.of_role(Role::Kex).into_iter().chain(self.of_role(Role::Sig))
    }

    /// The full handshakes that it is judged by. A larger window or a validated address is a remedy, unless there is no other.
    pub fn judged(&self) -> Found<'a, CellResult> {
        let mut all = self.cells.clone();
        all.retain(|(_, result)| result.status == Status::Ok && result.cell.handshake == Handshake::Full);
        if all.iter().any(|(_, result)| result.cell.validation == Validation::None) {
            all.retain(|(_, result)| result.cell.validation == Validation::None);
        }
        let least = all.iter().filter_map(|(_, result)| window(result)).min();
        all.retain(|(_, result)| window(result) <= least.max(Some(PathSpec::default().initcwnd_segments)));
        all
    }

    /// The initial window that it was judged with, if that is larger than usual.
    pub fn wide_window(&self) -> Option<u32> {
        let widest = self.judged().iter().filter_map(|(_, result)| window(result)).max();
        widest.filter(|&segments| segments > PathSpec::default().initcwnd_segments)
    }

    /// Whether this cell differs from its own in nothing that an operator chooses.
    pub fn is_of(&self, cell: &Cell) -> bool {
        self.cell.is_some_and(|own| choices(own) == choices(cell))
    }

    /// The same algorithms in another cell, with nothing measured.
    pub fn variant(&self, cell: &'a Cell) -> Self {
        Self { cell: Some(cell), kex: self.kex, sigs: self.sigs.clone(), ..Self::default() }
    }

    /// Its pair, or its one algorithm.
    pub fn algorithms(&self) -> String {
        self.cell.map_or(self.name.clone(), pair)
    }
}

fn window(result: &CellResult) -> Option<u32> {
    Some(result.cell.network.path()?.initcwnd_segments)
}

/// The runs' own description of it, or else the built-in one.
pub(super) fn about<'a>(known: &[&'a Catalogue], name: &str) -> Option<&'a AlgorithmInfo> {
    known.iter().find_map(|catalogue| catalogue.algorithm_named(name)).map(|algorithm| algorithm.about())
}
