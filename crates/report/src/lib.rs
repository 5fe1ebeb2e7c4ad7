//! Tables, exports and findings. It reads results and measures nothing.
//!
//! Internal to pqshake: this API changes without notice.

mod conditions;
pub mod explain;
mod fields;
mod format;
pub mod listing;
mod load;
mod memory;
mod notes;
mod page;
pub mod plan;
mod primitives;
pub mod probe;
mod run;
mod stored;

pub use format::{Format, Output, plain};
pub use page::{Block, Column, Page, Table};
pub use stored::Summary;
