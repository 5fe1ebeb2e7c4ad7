//! What every kind of result has in common: how it ended, and the notes to read before relying on it.

use pqshake_results::{Cell, EndStatus, Implementation, Status};

use super::warning::Warning;

/// The reason of a result that has no samples because its run was cut short.
pub const NOT_SAMPLED: &str = "the run ended before this was sampled";

/// How one result ended, with its caveats.
#[derive(Clone, Copy)]
pub struct Outcome<'a> {
    /// Whether the measurement worked.
    pub status: Status,
    /// Why the status is not `ok`.
    pub reason: Option<&'a str>,
    pub(super) implementations: &'a [Implementation],
    pub(super) warnings: &'a [Warning],
    pub(super) assumptions: &'a [String],
}

/// A footnote on a result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Note {
    /// How much it matters.
    pub kind: NoteKind,
    /// Its words.
    pub text: String,
}

/// The kinds of footnote, from the one that matters most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum NoteKind {
    /// Why the result failed or is unsupported.
    Status,
    /// A reason to doubt its figures.
    Warning,
    /// What was assumed, or which implementation ran.
    Background,
}

/// A result of any kind.
pub trait HasOutcome {
    /// How the result ended, with its caveats.
    fn outcome(&self) -> Outcome<'_>;
}

/// The result of a cell, as opposed to that of a primitive.
pub trait OfCell: HasOutcome {
    /// The cell that was measured.
    fn cell(&self) -> &Cell;
}

/// Implements [`OfCell`] and [`HasOutcome`] for a result that has a field for each of their parts.
macro_rules! of_cell {
    ($result:ty) => {
        impl $crate::summary::OfCell for $result {
            fn cell(&self) -> &pqshake_results::Cell {
                &self.cell
            }
        }

        impl $crate::summary::HasOutcome for $result {
            fn outcome(&self) -> $crate::summary::Outcome<'_> {
                let Self { status, reason, implementations, warnings, assumptions, .. } = self;
                let (status, reason) = (*status, reason.as_deref());
                $crate::summary::Outcome { status, reason, implementations, warnings, assumptions }
            }
        }
    };
}
pub(super) use of_cell;

impl Outcome<'_> {
    /// The result's footnotes, with the reason for its status first. They leave out the result's own figures, so that
    /// the rows of a table can share them.
    pub fn notes(self) -> Vec<Note> {
        let note = |kind| move |text| Note { kind, text };
        let reason = self.reason.map(|reason| format!("{}: {reason}", self.status.name()));
        let external = self.implementations.iter().filter(|code| code.is_external);
        let external = external
            .map(|code| format!("implementation from another library, not the stack's own: {}", code.implementation));
        let assumed = self.assumptions.iter().map(|assumption| format!("assumed: {assumption}"));
        let mut notes = Vec::from_iter(reason.map(note(NoteKind::Status)));
        notes.extend(external.map(note(NoteKind::Background)));
        notes.extend(self.warnings.iter().map(Warning::without_figures).map(note(NoteKind::Warning)));
        notes.extend(assumed.map(note(NoteKind::Background)));
        notes
    }
}

/// The status and the reason of a result, which is `ok` unless something ended it.
pub(super) fn status_and_reason(end_status: Option<EndStatus>) -> (Status, Option<String>) {
    end_status.map_or((Status::Ok, None), |end_status| (end_status.status, Some(end_status.reason)))
}
