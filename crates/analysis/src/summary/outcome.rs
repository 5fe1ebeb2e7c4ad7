//! What every kind of result has in common: how it ended, and the notes to read before relying on it.

use std::fmt;

use pqshake_results::{EndStatus, Implementation, Status};

use super::warning::Warning;

/// The reason of a result that has no samples because its run was cut short.
pub const NOT_SAMPLED: &str = "the run ended before this was sampled";

/// How one result ended, with its caveats.
#[derive(Clone, Copy)]
pub struct Outcome<'a> {
    pub status: Status,
    /// Why the status is not `ok`.
    pub reason: Option<&'a str>,
    pub(super) implementations: &'a [Implementation],
    pub(super) warnings: &'a [Warning],
    pub(super) assumptions: &'a [String],
}

/// A result of any kind.
pub trait HasOutcome {
    /// How the result ended, with its caveats.
    fn outcome(&self) -> Outcome<'_>;
}

/// Implements [`HasOutcome`] for the result of a cell, which has a field for each part of it.
macro_rules! has_outcome {
    ($result:ty) => {
        impl $crate::summary::HasOutcome for $result {
            fn outcome(&self) -> $crate::summary::Outcome<'_> {
                let Self { status, reason, implementations, warnings, assumptions, .. } = self;
                let (status, reason) = (*status, reason.as_deref());
                $crate::summary::Outcome { status, reason, implementations, warnings, assumptions }
            }
        }
    };
}
pub(super) use has_outcome;

/// A footnote to a result. Its text leaves out the result's own figures, so that the rows of a table can share it.
pub enum Note<'a> {
    NotOk(Status, &'a str),
    /// The name of an implementation that the TLS stack took from another library.
    OtherLibrary(&'a str),
    Warning(&'a Warning),
    Assumption(&'a str),
}

impl<'a> Outcome<'a> {
    /// The result's footnotes, with the reason for its status first.
    pub fn notes(self) -> impl Iterator<Item = Note<'a>> {
        let external = self.implementations.iter().filter(|code| code.borrowed);
        (self.reason.map(|reason| Note::NotOk(self.status, reason)).into_iter())
            .chain(external.map(|code| Note::OtherLibrary(&code.implementation)))
            .chain(self.warnings.iter().map(Note::Warning))
            .chain(self.assumptions.iter().map(|assumption| Note::Assumption(assumption)))
    }
}

impl fmt::Display for Note<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotOk(status, reason) => write!(f, "{}: {reason}", status.name()),
            Self::OtherLibrary(name) => write!(f, "implementation from another library, not the stack's own: {name}"),
            Self::Warning(warning) => f.write_str(&warning.without_figures()),
            Self::Assumption(assumption) => write!(f, "assumed: {assumption}"),
        }
    }
}

/// The status and the reason of a result, which is `ok` unless something ended it.
pub(super) fn status_and_reason(ending: Option<EndStatus>) -> (Status, Option<String>) {
    ending.map_or((Status::Ok, None), |ending| (ending.status, Some(ending.reason)))
}
