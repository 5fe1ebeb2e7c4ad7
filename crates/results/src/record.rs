//! The lines of `results.jsonl`.

use serde::{Deserialize, Serialize};

use crate::{
    Calls, EndStatus, Environment, FailureCount, Flight, Footprint, Peer, Plan, PrimitiveTrial, Sample, Sides,
    TimeSlice, Trial,
};

/// One line of `results.jsonl`. `cell` and `primitive` are indices in the plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Record {
    /// The header, which is the first line and no other.
    Run(Box<Header>),
    /// What a cell's untimed handshake showed.
    Trial { cell: usize, trial: Box<Trial> },
    /// What became known of a cell's server when it ran.
    Peer { cell: usize, peer: Box<Peer> },
    /// The packets of one untimed connection.
    Timeline { cell: usize, flights: Vec<Flight> },
    /// The samples of one cell in one round.
    Samples(Batch),
    /// The connections of one cell during one time slice of a load test.
    #[serde(rename = "slice")]
    TimeSlice(Box<TimeSlice>),
    /// The memory that each side took for one handshake.
    Footprint {
        cell: usize,
        elapsed_ms: u64,
        #[serde(flatten)]
        sides: Sides<Footprint>,
    },
    /// The instructions of each side in some handshakes with one chain.
    Instructions { cell: usize, elapsed_ms: u64, counts: Vec<Sides<u64>> },
    /// A cell cannot be sampled, or not any further.
    Ended {
        cell: usize,
        #[serde(rename = "ending")]
        end_status: EndStatus,
    },
    /// What the untimed first calls of a primitive showed.
    PrimitiveTrial { primitive: usize, trial: Box<PrimitiveTrial> },
    /// The timed calls of one primitive in one round.
    Calls(Calls),
    /// The instructions of some calls with one set of keys.
    PrimitiveInstructions { primitive: usize, elapsed_ms: u64, counts: Vec<u64> },
    /// A primitive cannot be timed, or not any further.
    PrimitiveEnded {
        primitive: usize,
        #[serde(rename = "ending")]
        end_status: EndStatus,
    },
    /// `--resume` took the run up again.
    Resumed { environment: Box<Environment> },
    /// Sampling has reached its goal or its budget.
    Complete { elapsed_ms: u64 },
}

/// What a run is to measure, and on what.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The version of the file format.
    pub format: u32,
    pub environment: Environment,
    pub plan: Plan,
}

/// The samples of one cell in one round.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub cell: usize,
    /// The round's number, unique within a run. Batches with the same number were taken side by side.
    pub round: u32,
    /// Which of the plan's workers took the batch, from 0.
    pub repeat: u32,
    /// The run's time so far, summed over resumptions.
    pub elapsed_ms: u64,
    pub samples: Vec<Sample>,
    /// The counts, if the round was a whole window. The samples are then every nth of its connections.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window: Option<Window>,
    /// The time of a fixed workload that runs none of the measured code, taken just after the batch. It shows how
    /// fast the machine was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub control_ns: Option<u64>,
    /// The cores to which the batch was pinned, if it was taken by one of several jobs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cores: Vec<usize>,
}

/// The counts of one whole window of time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// The connections that completed within the window.
    pub connections: u64,
    /// The attempts that began within the window, with the one that passed its end.
    pub attempts: u64,
    pub failures: Vec<FailureCount>,
}
