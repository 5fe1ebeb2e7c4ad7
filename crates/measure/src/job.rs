//! A cell with its algorithm and its chains, as it is sent to a worker.

use std::sync::Arc;

use pqshake_catalogue::{Ech, Kex};
use pqshake_net::http::Requests;
use pqshake_results::{Cell, EndStatus, Plan, RequestHeader};
use pqshake_tls::EchKey;
use pqshake_tls::pki::Chain;
use serde::{Deserialize, Serialize};

use crate::chains::Chains;
use crate::tls_settings::refusal;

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
    /// The key of a server that pqshake runs with ECH.
    pub ech_key: Option<EchKey>,
    pub request: RequestContents,
}

/// The parts of a cell's requests that are not stored with it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct RequestContents {
    /// The name and the value of each of the user's headers.
    headers: Vec<(String, String)>,
    /// The contents of the body's file.
    #[serde(with = "hex")]
    body: Vec<u8>,
}

impl RequestContents {
    fn of(cell: &Cell, chains: &mut Chains) -> Result<Self, EndStatus> {
        let header = |header: &RequestHeader| Some((header.name.clone(), header.value.clone()?));
        let headers: Option<_> = cell.request.headers.iter().map(header).collect();
        let body =
            cell.request.body_file.as_deref().map(|file| chains.body(file)).transpose().map_err(EndStatus::failed)?;
        if body.is_some_and(|body| body.len() as u64 != cell.upload_bytes) {
            return Err(EndStatus::failed("the file of --upload has changed since the run began; start a new run"));
        }
        let headers = headers.ok_or_else(|| EndStatus::failed("the values of its headers were not stored"))?;
        Ok(Self { headers, body: body.unwrap_or_default().into() })
    }

    /// The requests of a cell for this page; `None` if it makes none. The user's `Host` header replaces `host`.
    pub fn requests(&self, cell: &Cell, host: String, path: &str) -> Option<Requests> {
        let (hosts, headers): (Vec<_>, _) =
            self.headers.iter().cloned().partition(|(name, _)| name.eq_ignore_ascii_case("host"));
        (cell.requests > 0).then(|| Requests {
            method: cell.method().parse().unwrap_or_default(),
            upload_bytes: cell.upload_bytes,
            body: cell.request.body_file.as_ref().map(|_| self.body.clone().into()),
            headers,
            ..Requests::get(hosts.into_iter().next_back().map_or(host, |(_, value)| value), path, cell.requests)
        })
    }
}

impl Job {
    /// Makes or loads the chains of the plan's cell at `index`.
    pub fn of(plan: &Plan, index: usize, chains: &mut Chains) -> Result<Self, EndStatus> {
        let (planned, cell) = (&plan.cells[index], &plan.cells[index].cell);
        let roots = cell.target().filter(|_| !cell.insecure).map(|target| chains.roots(&target.ca));
        let request = RequestContents::of(cell, chains)?;
        let has_ech_key = cell.ech == Some(Ech::On) && cell.target().is_none();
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
            ech_key: has_ech_key.then(EchKey::generate).transpose().map_err(refusal)?,
            request,
        })
    }

    /// The ECHConfigList of the cell's server. It is empty if that has none.
    pub fn ech_config(&self) -> &[u8] {
        let of_a_target = self.cell.target().map(|target| &target.ech_config);
        self.ech_key.as_ref().map(|key| &key.config_list).or(of_a_target).map_or(&[], |list| list)
    }
}
