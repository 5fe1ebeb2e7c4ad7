//! Tables, exports and findings. It reads results and measures nothing.
//!
//! Internal to pqshake: this API changes without notice.

mod conditions;
pub mod explain;
mod format;
pub mod listing;
mod page;
pub mod plan;
pub mod run;

pub use format::{Format, Output, plain};
pub use page::{Block, Column, Page, Table};
