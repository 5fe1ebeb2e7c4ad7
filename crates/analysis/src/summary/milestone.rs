//! The points in a connection up to which its time is reported.

use pqshake_results::{Cell, Sample};

/// The point in a connection up to which its time is reported and judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Milestone {
    /// The client's Finished.
    Handshake,
    /// The first byte of the response. With mTLS or 0-RTT, the client's Finished would leave out part of the cost.
    FirstByte,
    /// The last byte of the last response.
    LastByte,
}

impl Milestone {
    /// The milestone that the user of this cell's connection waits for.
    pub fn awaited(cell: &Cell) -> Self {
        Self::shared_by([cell])
    }

    /// The milestone for cells that stand in one table, and so must all show the same.
    pub fn shared_by<'a>(cells: impl IntoIterator<Item = &'a Cell> + Clone) -> Self {
        let cells = || cells.clone().into_iter();
        if cells().any(|cell| cell.requests == 0) {
            Self::Handshake
        } else if cells().any(Cell::has_transfer) {
            Self::LastByte
        } else if cells().any(Cell::is_judged_by_first_byte) {
            Self::FirstByte
        } else {
            Self::Handshake
        }
    }

    /// Reads a sample's time up to this milestone.
    pub(super) fn time(self) -> fn(&Sample) -> Option<u64> {
        match self {
            Self::Handshake => |sample| sample.handshake_ns,
            Self::FirstByte => |sample| sample.first_byte_ns,
            Self::LastByte => |sample| sample.last_byte_ns,
        }
    }
}
