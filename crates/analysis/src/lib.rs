//! Turns stored results into typed values: statistics, summaries, findings, comparisons and advice. It reads no
//! file, clock or terminal.
//!
//! Internal to pqshake: this API changes without notice.

#![warn(missing_docs)]

pub mod advice;
pub mod assessment;
pub mod comparison;
pub mod findings;
#[cfg(test)]
mod fixtures;
pub mod group;
pub mod latency;
pub mod policy;
pub mod protection;
pub mod reuse;
pub mod section;
mod shards;
pub mod source;
pub mod stats;
pub mod summary;
pub mod tradeoff;
