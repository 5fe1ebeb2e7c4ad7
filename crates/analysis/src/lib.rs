//! Statistics and summaries of stored results, as typed values.
//!
//! Internal to pqshake: this API changes without notice.

pub mod stats;
pub mod summary;
