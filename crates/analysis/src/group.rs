//! Groups results without changing their order.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use pqshake_results::{Cell, ChainSpec};

/// The items that share each key, in the order in which the keys first occur.
pub fn grouped<T: Clone, K: Eq + Hash>(items: &[T], key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut groups, mut indices) = (Vec::<Vec<T>>::new(), HashMap::new());
    for item in items {
        let index = *indices.entry(key(item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(index + 1), Vec::new);
        groups[index].push(item.clone());
    }
    groups
}

/// Each item once, in the order in which they first occur.
pub fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// What a cell's connections do, and over which path, whatever their algorithms, chains and implementations. Times
/// can be set side by side only within one scenario.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Scenario(Cell);

impl Scenario {
    /// The scenario that this cell is measured in.
    pub fn of(cell: &Cell) -> Self {
        let Cell { kex, sig, standardisation, implementation, stacks, chain, transport, insecure, simulated, .. } =
            Cell::default();
        Self(Cell {
            step: cell.step.clone(),
            kex,
            sig,
            standardisation,
            simulated,
            implementation,
            stacks,
            chain,
            client_chain: cell.client_chain.as_ref().map(|_| ChainSpec::default()),
            // The version of HTTP implies it.
            transport,

            insecure,
            reuse_shares: false,
            resumed_percent: cell.resumed_percent.filter(|&percent| percent > 0.0),
            ..cell.identity()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{cell, classical, on_4g};

    #[test]
    fn groups_and_their_items_keep_their_order() {
        assert_eq!(grouped(&[3, 4, 1, 2], |number| number % 2), [[3, 1], [4, 2]]);
        assert_eq!(distinct([3, 1, 3, 2, 1]), [3, 1, 2]);
    }

    #[test]
    fn a_scenario_goes_by_the_path_and_the_requests_and_not_by_the_algorithms() {
        let others = [cell("ML-KEM-768", "ML-DSA-44"), on_4g(classical()), Cell { requests: 2, ..classical() }];
        assert_eq!(others.map(|other| Scenario::of(&other) == Scenario::of(&classical())), [true, false, false]);
    }
}
