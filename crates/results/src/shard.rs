//! The share of a plan that one of several machines measures.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

/// How a plan that was cut down to one share relates to the whole plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    #[serde(flatten)]
    pub share: Share,
    /// A hash of the whole plan, which is the same in all of its shards whatever their seeds.
    pub digest: String,
    /// The index in the whole plan of each of this share's cells, or else of its primitives.
    pub places: Vec<usize>,
}

/// One of several shares of a plan, such as shard 2 of 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    pub kind: ShareKind,
    /// This share's number, from 1.
    pub number: u32,
    pub count: u32,
}

/// The way in which a plan is shared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ShareKind {
    /// Each machine measures some of the cells.
    Shard,
    /// Each machine makes some of the load on one server, at the same time as the others.
    Task,
}

impl ShareKind {
    /// The word for such a share in messages and in the names of folders.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Share {
    /// The most shares that a plan may have.
    pub const MAX_COUNT: u32 = 10_000;

    /// The name of the share's output folder, such as `shard-2-of-8`.
    pub fn folder(self) -> String {
        self.to_string().replace(' ', "-")
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {} of {}", self.kind.name(), self.number, self.count)
    }
}
