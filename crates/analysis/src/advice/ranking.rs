//! Orders configurations by time, taken where the most of them were measured side by side.

use std::fmt;

use pqshake_results::axes::path_label;
use pqshake_results::units::figure;
use pqshake_results::{Cell, Operation};
use serde::{Serialize, Serializer};

use super::configuration::Configuration;
use crate::group::{Scenario, grouped};
use crate::summary::Milestone;

/// The figure that a configuration is ranked by. The JSON holds its text.
#[derive(Clone, Debug, PartialEq)]
pub enum Cost {
    /// The median time in ms up to a milestone, on the named path.
    Time(f64, Milestone, String),
    /// The server's CPU time in µs for a handshake under load.
    ServerCpu(f64),
    /// The time in µs of a whole key exchange, or of signing and verifying, outside TLS.
    Operations(f64),
}

impl Cost {
    fn ms(&self) -> f64 {
        match self {
            Self::Time(ms, ..) => *ms,
            Self::ServerCpu(us) | Self::Operations(us) => us / 1e3,
        }
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(ms, milestone, path) => {
                let until = if *milestone == Milestone::FirstByte { " to the first byte" } else { "" };
                write!(f, "{} ms{until} on {path}", figure(*ms))
            }
            Self::ServerCpu(us) => write!(f, "{} µs of the server's CPU", figure(*us)),
            Self::Operations(us) => write!(f, "{} µs outside TLS", figure(*us)),
        }
    }
}

impl Serialize for Cost {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The index of a run, and a scenario in it unless that is outside TLS. Costs from different places do not compare.
type Place = (usize, Option<Scenario>);

/// The `chosen` from the fastest, each with its cost. Those that were not measured beside the most are left out.
pub(super) fn ranked(all: &[Configuration], chosen: &[usize]) -> Vec<(usize, Cost)> {
    let of_config = |&index: &usize| costs(&all[index]).into_iter().map(move |(place, cost)| (place, index, cost));
    let mut places = grouped(&Vec::from_iter(chosen.iter().flat_map(of_config)), |(place, ..)| place.clone());
    for costs in &mut places {
        costs.dedup_by_key(|(_, index, _)| *index);
    }
    // Of places that hold as many, the slowest is where users would feel it.
    let total_ms = |costs: &[(Place, usize, Cost)]| costs.iter().map(|(.., cost)| cost.ms()).sum::<f64>();
    let mut order = places.into_iter().max_by_key(|costs| (costs.len(), total_ms(costs).to_bits())).unwrap_or_default();
    order.sort_by(|a, b| a.2.ms().total_cmp(&b.2.ms()));
    order.into_iter().map(|(_, index, cost)| (index, cost)).collect()
}

fn costs(config: &Configuration) -> Vec<(Place, Cost)> {
    let mut costs = Vec::new();
    for (run, result) in config.judged() {
        if let Some(ms) = result.judged_ms().and_then(|ms| ms.median) {
            costs.push((place(run, &result.cell), Cost::Time(ms, result.milestone(), path_label(&result.cell))));
        }
    }
    for &(run, load) in &config.loads {
        costs.extend(load.cpu_us.server.map(|us| (place(run, &load.cell), Cost::ServerCpu(us))));
    }
    for &(run, result) in &config.primitives {
        if config.cell.is_none() && result.subject.operation == Operation::Keygen {
            costs.extend(result.exchanges_per_s.map(|rate| ((run, None), Cost::Operations(1e6 / rate))));
        }
    }
    costs
}

/// The scenario leaves out what the operator chooses, since those choices are what is ranked.
fn place(run: usize, cell: &Cell) -> Place {
    let (cipher, http) = Default::default();
    (run, Some(Scenario::of(&Cell { cipher, http, client_chain: None, server: None, ..cell.clone() })))
}
