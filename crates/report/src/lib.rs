//! Tables, exports, figures, the HTML report, comparison and advice. It reads results and measures nothing.
//!
//! Internal to pqshake: this API changes without notice.

pub mod advice;
mod chart;
mod columns;
mod comparison;
mod conditions;
mod environment;
pub mod explain;
pub mod figures;
mod format;
mod html;
pub mod listing;
mod load;
mod memory;
mod notes;
mod page;
pub mod plan;
mod primitives;
pub mod probe;
mod reuse;
mod run;
mod shards;
mod source;
mod stored;
mod tables;
mod whole;

pub use comparison::Comparison;
pub use format::{Format, Output, plain};
pub use page::{Block, Column, Page, Table};
pub use source::Source;
pub use stored::Summary;
pub use tables::latex;
pub use whole::{AdviseStep, Report};
