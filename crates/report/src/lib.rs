//! Renders results and their analysis as text, JSON, CSV, LaTeX, HTML and figures. It decides nothing.
//!
//! Internal to pqshake: this API changes without notice.

#![warn(missing_docs)]

pub mod advice;
mod chart;
mod columns;
pub mod comparison;
mod conditions;
mod environment;
pub mod explain;
pub mod figures;
mod findings;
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
pub mod raw;
mod report;
mod run;
mod summary;
mod tables;
mod values;

pub use format::{Format, Output, plain};
pub use page::{Block, Column, Page, Table};
pub use report::Report;
pub use summary::write_run;
pub use tables::latex;
