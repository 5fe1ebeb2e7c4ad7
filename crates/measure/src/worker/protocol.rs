//! What the binary and its worker say to each other, one JSON value to a line.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use pqshake_catalogue::{Catalogue, Kex};
use pqshake_results::{Cell, Ending, Explanation, Footprint, Primitive, PrimitiveTrial, Sample, Sides, Timings, Trial};
use pqshake_tls::pki::Chain;
use serde::{Deserialize, Serialize};

use crate::pace::Load;

/// The first line, read before the worker starts any thread.
#[derive(Serialize, Deserialize)]
pub(super) struct Hello {
    /// The largest MTU of the paths to emulate; `None` for memory and loopback.
    pub max_mtu: Option<u32>,
    pub overlap: bool,
    pub seed: u64,
    pub providers: Vec<PathBuf>,
    pub algorithms: Catalogue,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Order {
    /// Jobs name chains by their order of arrival. It has no reply.
    Chain(Arc<Chain>),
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
    pub chain: usize,
    pub client_chain: Option<usize>,
    pub timeout_s: Option<f64>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Batch {
    pub cell: usize,
    /// The cell's attempts before these. With the seed, it fixes each one's losses.
    pub earlier: u64,
    pub count: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    /// A cell whose path cannot be emulated still has its trial.
    Prepared {
        trial: Option<Box<Trial>>,
        load: Result<Load, Ending>,
    },
    /// The last connection of a batch has started, so the next batch may follow.
    Launched,
    /// Batches are done in the order given. Were fast ones to overtake, a run that is cut short
    /// would keep them and lose its slow samples.
    Done(Vec<Sample>),
    Explained(Result<Box<Explained>, Ending>),
    Weighed(Result<Sides<Footprint>, Ending>),
    Rigged(Result<Box<PrimitiveTrial>, Ending>),
    Called(Result<Timings, Ending>),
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
