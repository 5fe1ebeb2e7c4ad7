//! Orders configurations by time, taken where the most of them were measured side by side.

use std::collections::BTreeMap;

use pqshake_results::Operation;
use pqshake_results::units::figure;

use super::configuration::Configuration;
use crate::conditions::path;
use crate::figures::setting;

/// The `chosen` from the fastest, each with its figure. Those that were not measured there come last.
pub(super) fn ranked(all: &[Configuration], chosen: &[usize]) -> Vec<(usize, Option<String>)> {
    // By run and setting, since times from elsewhere do not compare.
    let mut places: BTreeMap<(usize, String), BTreeMap<usize, (f64, String)>> = BTreeMap::new();
    for &index in chosen {
        let own = &all[index];
        let mut note =
            |run, place, ms: f64, words| places.entry((run, place)).or_default().entry(index).or_insert((ms, words)).0;
        for (run, cell) in own.judged() {
            let Some(ms) = cell.handshake_ms.as_ref().and_then(|ms| ms.median) else { continue };
            note(run, setting(&cell.cell), ms, format!("{} ms on {}", figure(ms), path(&cell.cell)));
        }
        for (run, load) in &own.loads {
            load.cpu_us
                .server
                .map(|us| note(*run, setting(&load.cell), us / 1e3, format!("{} µs of the server's CPU", figure(us))));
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
    let (mut order, ms) = (chosen.to_vec(), |index| times.get(index).map_or(f64::INFINITY, |own| own.0));
    let keys: BTreeMap<_, _> = chosen.iter().map(|index| (*index, ms(index))).collect();
    order.sort_by(|a, b| keys[a].total_cmp(&keys[b]));
    order.into_iter().map(|index| (index, times.get(&index).map(|own| own.1.clone()))).collect()
}
