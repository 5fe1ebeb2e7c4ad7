//! A plan: the cells of a run, and when their sampling ends.

use std::path::PathBuf;
use std::sync::Arc;

use pqshake_catalogue::Catalogue;
use serde::{Deserialize, Serialize};

use crate::{Cell, Counter, Libssl, LoadSpec, Primitive, Shard, Site};

/// All that one run is to measure: cells, or else primitives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub title: Option<String>,
    /// What is measured of each cell.
    #[serde(rename = "aim")]
    pub measurement: Measurement,
    pub cells: Vec<PlannedCell>,
    pub primitives: Vec<Primitive>,
    /// The files of the OpenSSL providers to load.
    pub providers: Vec<PathBuf>,
    /// The description of every algorithm that a cell or a primitive names.
    pub algorithms: Catalogue,
    /// The user's limit on the whole run; `None` leaves it to pqshake.
    pub budget_s: Option<f64>,
    /// How many fresh workers sample in turn.
    pub repeat: u32,
    /// The seed of the order of cells and of the losses on emulated paths.
    pub seed: u64,
    /// Whether handshakes on an emulated path may be in flight together.
    pub overlap: bool,
    /// The most rounds that may run at once, each on cores of its own.
    #[serde(default = "one_job", skip_serializing_if = "is_one_job")]
    pub jobs: usize,
    /// The step's name, if the plan is one step of a study whose steps are stored apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// The plan's place in a larger one, if it is a share of that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// The site, if the plan is a step of its assessment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site: Option<Site>,
    /// The gate that judges each later build against the first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate: Option<GateSpec>,
    /// What counts instructions, if they are counted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counter: Option<Counter>,
}

fn one_job() -> usize {
    1
}

fn is_one_job(jobs: &usize) -> bool {
    *jobs == one_job()
}

impl Plan {
    /// Whether there is nothing to measure, as in a shard that got no part of the plan.
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty() && self.primitives.is_empty()
    }

    /// The OpenSSL of `--libssl` that the cell or primitive with this index runs on.
    pub fn libssl_of(&self, index: usize) -> Option<&Arc<Libssl>> {
        self.cells.get(index).map_or_else(|| &self.primitives[index].libssl, |planned| &planned.cell.libssl).as_ref()
    }

    /// Each OpenSSL of `--libssl` in the plan, once.
    pub fn libssl_builds(&self) -> Vec<&Arc<Libssl>> {
        let mut builds = Vec::new();
        for libssl in (0..self.cells.len() + self.primitives.len()).filter_map(|index| self.libssl_of(index)) {
            if !builds.contains(&libssl) {
                builds.push(libssl);
            }
        }
        builds
    }
}

/// The settings of `--fail-above`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GateSpec {
    /// The greatest increase that is no regression.
    pub limit_percent: f64,
    /// Whether a gate that cannot decide fails too.
    pub strict: bool,
}

/// What is measured of each cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measurement {
    /// The latency, CPU time, bytes and round trips of connections, as `run` measures them.
    Time,
    /// The call stack and the heap of a handshake.
    Memory,
    /// The capacity of a server, and its latency under load.
    Load(LoadSpec),
}

/// A cell, with how it is to be sampled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlannedCell {
    #[serde(flatten)]
    pub cell: Cell,
    /// The index of the cell that this one is compared with, which may be itself.
    pub baseline: Option<usize>,
    pub goal: Goal,
    /// The limit on a handshake, and on a stall after it; `None` leaves it to pqshake.
    pub timeout_s: Option<f64>,
    /// The length of the windows of time in which the cell's connections are counted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window_s: Option<f64>,
}

/// When the sampling of a cell ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// After this many attempts, failures included.
    Samples(u64),
    /// When the half-width of the 95% confidence interval is within this percentage.
    PrecisionPercent(f64),
    /// After this many whole windows.
    Windows(u64),
}
