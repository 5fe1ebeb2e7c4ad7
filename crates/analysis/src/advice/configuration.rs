//! A configuration: algorithms, chain and library, with all that the runs show of it.

use std::collections::HashMap;

use pqshake_catalogue::Ech;
use pqshake_results::axes::{Labels, pair_label};
use pqshake_results::{Cell, ChainSpec, Handshake, Network, Offer, PathSpec, Run, Status, Validation};

use crate::policy::Role;
use crate::summary::{CellResult, LeakResult, LoadResult, MemoryResult, PrimitiveResult, Summary};

/// One run that advice draws on, with its results.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    /// The run's records.
    pub run: &'a Run,
    /// The results that are derived from the records.
    pub summary: &'a Summary,
}

/// Results, each with the index of its run.
type Found<'a, R> = Vec<(usize, &'a R)>;

/// What an operator chooses, with the results of every cell that differs only in how it was measured.
#[derive(Default)]
pub(super) struct Configuration<'a> {
    /// Its algorithms, with whatever tells it from the other configurations.
    pub name: String,
    /// The first of its cells; `None` for an algorithm that was timed only outside TLS.
    pub cell: Option<&'a Cell>,
    pub kex: Option<&'a str>,
    /// The key algorithms of the server's chain from the leaf to the root, that of its SCTs, and then the client's.
    pub sigs: Vec<&'a str>,
    pub cells: Found<'a, CellResult>,
    pub memory: Found<'a, MemoryResult>,
    pub loads: Found<'a, LoadResult>,
    /// The timed operations of any of its algorithms.
    pub primitives: Found<'a, PrimitiveResult>,
    pub leaks: Found<'a, LeakResult>,
}

/// The cell with only what an operator chooses. The path, the client's behaviour and the requests are reset.
fn choices(cell: &Cell) -> Cell {
    let mut cell = Cell { insecure: false, reuse_shares: false, resumed_percent: None, page: None, ..cell.clone() };
    (cell.step, cell.network, cell.handshake, cell.offer) = (None, Network::Real, Handshake::Full, Offer::Single);
    (cell.http, cell.validation) = (cell.transport.default_http(), Validation::None);
    (cell.requests, cell.response_bytes, cell.upload_bytes, cell.request) = (1, 0, 0, Default::default());
    cell.ech = cell.ech.filter(|&ech| ech == Ech::On);
    cell
}

/// Every configuration that the runs measured, in the order in which they first name it.
pub(super) fn all<'a>(runs: &[Evidence<'a>]) -> Vec<Configuration<'a>> {
    let (mut all, mut places) = (Vec::<Configuration>::new(), HashMap::new());
    let mut place = |all: &mut Vec<Configuration<'a>>, cell: &'a Cell| {
        *places.entry(choices(cell)).or_insert_with(|| {
            let chains = std::iter::once(&cell.chain).chain(&cell.client_chain);
            let sigs = chains.flat_map(ChainSpec::algorithms).collect();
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
    let cells: Vec<_> = all.iter().filter_map(|config| config.cell).map(choices).collect();
    let labels = Labels::of(&Vec::from_iter(&cells));
    for (index, (config, cell)) in all.iter_mut().zip(&cells).enumerate() {
        config.name = labels.name(index, cell);
    }

    let timed = primitives.iter().map(|(run, result)| (*run, &result.subject));
    let subjects = timed.chain(leaks.iter().map(|(run, result)| (*run, &result.subject)));
    for (run, name) in subjects.map(|(run, subject)| (run, subject.algorithm.as_str())) {
        if !all.iter().any(|config| config.names().any(|used| used == name)) {
            let is_kex = runs[run].run.header.plan.algorithms.key_exchanges.iter().any(|kex| kex.about.name == name);
            let (kex, sigs) = if is_kex { (Some(name), Vec::new()) } else { (None, vec![name]) };
            all.push(Configuration { name: name.into(), kex, sigs, ..Configuration::default() });
        }
    }
    for config in &mut all {
        let names: Vec<_> = config.names().collect();
        config.primitives =
            primitives.iter().copied().filter(|(_, result)| names.contains(&&*result.subject.algorithm)).collect();
        config.leaks =
            leaks.iter().copied().filter(|(_, result)| names.contains(&&*result.subject.algorithm)).collect();
    }
    all
}

impl<'a> Configuration<'a> {
    /// The names of its algorithms in one role.
    pub fn of_role(&self, role: Role) -> Vec<&'a str> {
        let mut names = if role == Role::Kex { Vec::from_iter(self.kex) } else { self.sigs.clone() };
        names.dedup();
        names
    }

    /// Whether its server has a Merkle Tree Certificate.
    pub fn has_mtc(&self) -> bool {
        self.cell.is_some_and(|cell| cell.chain.mtc.is_some())
    }

    /// The names of all its algorithms.
    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.of_role(Role::Kex).into_iter().chain(self.of_role(Role::Sig))
    }

    /// The full handshakes that it is judged by. A raised initcwnd or a validated address is only a remedy, unless
    /// nothing else was measured.
    pub fn judged(&self) -> Found<'a, CellResult> {
        let mut all = self.cells.clone();
        all.retain(|(_, result)| result.status == Status::Ok && result.cell.handshake == Handshake::Full);
        if all.iter().any(|(_, result)| result.cell.validation == Validation::None) {
            all.retain(|(_, result)| result.cell.validation == Validation::None);
        }
        let min = all.iter().filter_map(|(_, result)| initcwnd(result)).min();
        all.retain(|(_, result)| initcwnd(result) <= min.max(Some(PathSpec::default().initcwnd_segments)));
        all
    }

    /// The initial congestion window that it was judged with, if that is above the default.
    pub fn raised_initcwnd(&self) -> Option<u32> {
        let widest = self.judged().iter().filter_map(|(_, result)| initcwnd(result)).max();
        widest.filter(|&segments| segments > PathSpec::default().initcwnd_segments)
    }

    /// Whether this cell differs from its own in nothing that an operator chooses.
    pub fn is_of(&self, cell: &Cell) -> bool {
        self.cell.is_some_and(|ours| choices(ours) == choices(cell))
    }

    /// A configuration with these algorithms in another cell, of which nothing is measured.
    pub fn variant(&self, cell: &'a Cell) -> Self {
        Self { cell: Some(cell), kex: self.kex, sigs: self.sigs.clone(), ..Self::default() }
    }

    /// The name of its key exchange and signature, or of its one algorithm.
    pub fn algorithms(&self) -> String {
        self.cell.map_or(self.name.clone(), pair_label)
    }
}

fn initcwnd(result: &CellResult) -> Option<u32> {
    Some(result.cell.network.path()?.initcwnd_segments)
}
