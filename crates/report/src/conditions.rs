//! Renders the axes of cells: the columns that name them in a table, and a note on QUIC's settings.

use pqshake_results::axes::{Axes, Labels, kex_label};

use pqshake_results::units::count;
use pqshake_results::{Cell, QuicSpec};

use crate::page::Column;

/// The columns that name these cells in a table. `labels` are those of the same cells.
pub(crate) fn label_columns(labels: &Labels, cells: &[&Cell]) -> Vec<Column> {
    vec![
        Column::label("key exchange", cells, |cell| kex_label(cell)),
        Column::label("signature", cells, |cell| cell.sig.clone()),
        Column::label("with", &labels.distinct, String::clone),
    ]
}

/// A sentence on QUIC's settings, if any of these cells runs on QUIC.
pub(crate) fn quic_settings<'a>(cells: impl Iterator<Item = &'a Axes>) -> Option<String> {
    let mut specs = cells.filter_map(|axes| axes.quic.as_ref());
    let first = specs.next()?;
    let varies = specs.any(|other| other != first);
    let others = if varies { "; --initcwnd and --cc change that for some configurations" } else { "" };
    Some(format!("{}{others}.", quic(first)))
}

/// A clause that gives QUIC's congestion control, initial congestion window, datagram size and initial RTT.
pub(crate) fn quic(spec: &QuicSpec) -> String {
    let (window, datagram) = (count(spec.initial_window_bytes), count(spec.datagram_bytes));
    format!(
        "QUIC has its own congestion control: {}, with an initial congestion window of {window} B, datagrams of \
         {datagram} B, and pacing that first assumes an RTT of {} ms",
        spec.cc, spec.initial_rtt_ms
    )
}
