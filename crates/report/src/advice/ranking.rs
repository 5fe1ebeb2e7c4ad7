//! Orders configurations by time, taken where the most of them were measured side by side.

use std::collections::BTreeMap;

use pqshake_results::units::figure;
use pqshake_results::{Cell, Operation};

use super::configuration::Configuration;
use crate::conditions::path;
use crate::figures::{lead, setting};

/// The `chosen` from the fastest, each with its figure. Those that were not measured there are left out.
pub(super) fn ranked(all: &[Configuration], chosen: &[usize]) -> Vec<(usize, String)> {
    // By run and setting, since times from elsewhere do not compare.
    let mut places: BTreeMap<(usize, String), BTreeMap<usize, (f64, String)>> = BTreeMap::new();
    for &index in chosen {
        let own = &all[index];
        let mut note =
            |run, place, ms: f64, words| places.entry((run, place)).or_default().entry(index).or_insert((ms, words)).0;
        for (run, cell) in own.judged() {
            let Some(ms) = lead(cell).1.and_then(|ms| ms.median) else { continue };
            let until = if cell.cell.is_judged_by_first_byte() { " to the first byte" } else { "" };
            note(run, place(&cell.cell), ms, format!("{} ms{until} on {}", figure(ms), path(&cell.cell)));
        }
        for (run, load) in &own.loads {
            load.cpu_us
                .server
                .map(|us| note(*run, place(&load.cell), us / 1e3, format!("{} µs of the server's CPU", figure(us))));
        }
        for (run, result) in own
            .primitives
            .iter()
            .filter(|(_, result)| own.cell.is_none() && result.subject.operation == Operation::Keygen)
        {
            result
                .exchanges_per_s
                .map(|rate| note(*run, String::new(), 1e3 / rate, format!("{} µs outside TLS", figure(1e6 / rate))));
        }
    }
    // Of places that hold as many, the slowest is where users would feel it.
    let weight = |times: &BTreeMap<_, (f64, _)>| (times.len(), times.values().map(|own| own.0).sum::<f64>().to_bits());
    let times = places.into_values().max_by_key(weight).unwrap_or_default();
    let mut order = Vec::from_iter(times);
    order.sort_by(|a, b| a.1.0.total_cmp(&b.1.0));
    order.into_iter().map(|(index, (_, words))| (index, words)).collect()
}

/// Its setting without what the operator chooses.
fn place(cell: &Cell) -> String {
    setting(&Cell {
        cipher: Default::default(),
        http: Default::default(),
        client_chain: None,
        server: None,
        ..cell.clone()
    })
}
