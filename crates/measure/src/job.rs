//! A cell with its algorithm and its chains, as it is sent to a worker.

use std::sync::Arc;

use pqshake_catalogue::Kex;
use pqshake_results::{Cell, EndStatus, Plan};
use pqshake_tls::pki::Chain;
use serde::{Deserialize, Serialize};

use crate::chains::Chains;

/// All that a worker needs in order to measure one cell.
#[derive(Serialize, Deserialize)]
pub(crate) struct Job {
    /// The cell's place in the plan.
    pub index: usize,
    pub cell: Cell,
    pub kex: Kex,
    /// The server's chain. A target has none here, and has `roots` instead.
    pub chain: Option<Arc<Chain>>,
    /// The roots that a target's chain must lead to, as DER.
    pub roots: Vec<Vec<u8>>,
    pub client_chain: Option<Arc<Chain>>,
    /// The user's time limit for one connection.
    pub timeout_s: Option<f64>,
}

impl Job {
    /// Makes or loads the chains of the plan's cell at `index`.
    pub fn of(plan: &Plan, index: usize, chains: &mut Chains) -> Result<Self, EndStatus> {
        let (planned, cell) = (&plan.cells[index], &plan.cells[index].cell);
        let roots = cell.target().filter(|_| !cell.insecure).map(|target| chains.roots(&target.ca));
        let mut make = |spec| {
            let made = chains.get(spec, &plan.algorithms);
            made.map_err(|error| EndStatus::unsupported(format!("cannot make the chain: {error}")))
        };
        Ok(Self {
            index,
            cell: cell.clone(),
            kex: plan.algorithms.kex(&cell.kex).map_err(EndStatus::failed)?.clone(),
            chain: if cell.target().is_none() { Some(make(&cell.chain)?) } else { None },
            roots: roots.transpose().map_err(EndStatus::failed)?.unwrap_or_default(),
            client_chain: cell.client_chain.as_ref().map(make).transpose()?,
            timeout_s: planned.timeout_s,
        })
    }
}
