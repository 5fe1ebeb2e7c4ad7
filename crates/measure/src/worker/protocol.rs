//! What the binary and its worker say to each other, one JSON value to a line.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use pqshake_catalogue::{Catalogue, Kex};
use pqshake_link::Link;
use pqshake_results::{
    Cell, EndStatus, Explanation, Footprint, Measurement, Peer, Plan, Primitive, PrimitiveTrial, Record, Sample, Sides,
    Timings, Trial,
};
use pqshake_tls::pki::Chain;
use serde::{Deserialize, Serialize};

use crate::chains::Chains;
use crate::load::Assignment;
use crate::pace::Load;

/// The first line, read before the worker starts any thread.
#[derive(Serialize, Deserialize)]
pub(crate) struct Hello {
    pub aim: Measurement,
    pub starts_servers: bool,
    /// The largest MTU of the paths to emulate; `None` for memory and loopback.
    pub max_mtu: Option<u32>,
    pub overlap: bool,
    pub seed: u64,
    pub providers: Vec<PathBuf>,
    pub algorithms: Catalogue,
}

impl Hello {
    /// The error says why there is none.
    pub fn link(&self) -> Result<Arc<Link>, String> {
        Link::start(self.max_mtu.ok_or_else(String::new)?).map(Arc::new).map_err(|error| error.to_string())
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Order {
    /// The only order of a load test.
    Load(Assignment),
    Prepare(Box<Job>),
    Sample(Batch),
    Explain {
        cell: usize,
        capture: bool,
    },
    Weigh {
        cell: usize,
    },
    Rig(Primitive),
    Call {
        primitive: Primitive,
        most: u64,
        slice: Duration,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Job {
    pub index: usize,
    pub cell: Cell,
    pub kex: Kex,
    /// `None` for a target, which has `roots` instead.
    pub chain: Option<Arc<Chain>>,
    pub roots: Vec<Vec<u8>>,
    pub client_chain: Option<Arc<Chain>>,
    pub timeout_s: Option<f64>,
}

impl Job {
    /// Makes the cell's chains.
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
            chain: cell.target().is_none().then(|| make(&cell.chain)).transpose()?,
            roots: roots.transpose().map_err(EndStatus::failed)?.unwrap_or_default(),
            client_chain: cell.client_chain.as_ref().map(make).transpose()?,
            timeout_s: planned.timeout_s,
        })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Prepared {
    /// A cell whose path cannot be emulated still has one. A target has a peer instead.
    pub trial: Option<Box<Trial>>,
    pub peer: Option<Box<Peer>>,
    pub load: Result<Load, EndStatus>,
}

impl From<EndStatus> for Prepared {
    fn from(ending: EndStatus) -> Self {
        Self { trial: None, peer: None, load: Err(ending) }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Batch {
    pub cell: usize,
    /// The cell's attempts before these. With the seed, it fixes each one's losses and delays.
    pub earlier: u64,
    pub count: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    Prepared(Prepared),
    /// The last connection of a batch has started, so the next batch may follow.
    Launched,
    /// Batches are done in the order given. Were fast ones to overtake, a run that is cut short
    /// would keep them and lose its slow samples.
    Done(Vec<Sample>),
    Explained(Result<Box<Explained>, EndStatus>),
    Weighed(Result<Sides<Footprint>, EndStatus>),
    Rigged(Result<Box<PrimitiveTrial>, EndStatus>),
    Called(Result<Timings, EndStatus>),
    /// A load test tells these two as it goes, and the third when its servers have stopped.
    Record(Record),
    Live(String),
    Loaded,
}

#[derive(Serialize, Deserialize)]
pub struct Explained {
    pub explanation: Explanation,
    /// Empty unless it was asked for and there is a timeline.
    #[serde(with = "hex")]
    pub pcapng: Vec<u8>,
}

pub(super) fn send(output: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    output.write_all(&line)?;
    output.flush()
}
