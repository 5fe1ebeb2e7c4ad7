//! A plan: the cells of a run, and when their sampling ends.

use std::path::PathBuf;

use pqshake_catalogue::Catalogue;
use serde::{Deserialize, Serialize};

use crate::{Cell, LoadSpec, Primitive, Shard};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub title: Option<String>,
    pub aim: Measurement,
    pub cells: Vec<PlannedCell>,
    pub primitives: Vec<Primitive>,
    /// The files of the OpenSSL providers to load.
    pub providers: Vec<PathBuf>,
    /// Describes every algorithm that a cell or a primitive names.
    pub algorithms: Catalogue,
    /// The user's limit on the whole run; `None` leaves it to pqshake.
    pub budget_s: Option<f64>,
    /// How many fresh workers sample in turn.
    pub repeat: u32,
    pub seed: u64,
    /// Whether handshakes on an emulated path may be in flight together.
    pub overlap: bool,
    /// Its name, if it is one step of a study whose steps are stored apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
}

impl Plan {
    /// As in a shard that got no part of it.
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty() && self.primitives.is_empty()
    }
}

/// What is measured of each cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measurement {
    Time,
    Memory,
    Load(LoadSpec),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlannedCell {
    #[serde(flatten)]
    pub cell: Cell,
    /// The index of the cell that it is compared with, which may be itself.
    pub baseline: Option<usize>,
    pub goal: Goal,
    /// `None` leaves it to pqshake.
    pub timeout_s: Option<f64>,
    /// The span in which its connections are counted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window_s: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// This many attempts, failures included.
    Samples(u64),
    /// This relative half-width of the interval.
    PrecisionPercent(f64),
    /// This many whole windows.
    Windows(u64),
}
