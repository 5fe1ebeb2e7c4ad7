//! The table of a connection's flights and packets.

use pqshake_results::units::{count, plural};
use pqshake_results::{Flight, PacketLine, Side};

use crate::page::Page;
use crate::prose::sentence;
use crate::table::Column;

/// In a flight of more packets than this, neighbours that carry the same messages share a row.
const MAX_SINGLE_PACKETS: usize = 16;
const MAX_ROWS: usize = 150;

enum Row<'a> {
    Reason(&'a str),
    Packets(Side, &'a [PacketLine]),
}

/// Adds the table of these flights to the page.
pub(super) fn draw(page: &mut Page, flights: &[Flight]) {
    let mut rows = Vec::new();
    for flight in flights {
        let is_acks = flight.reason.is_empty();
        if !is_acks {
            rows.push(Row::Reason(&flight.reason));
        }
        let joins = is_acks || flight.packets.len() > MAX_SINGLE_PACKETS;
        let runs = flight.packets.chunk_by(|a, b| joins && a.carries == b.carries && a.lost == b.lost);
        rows.extend(runs.map(|run| Row::Packets(flight.sender, run)));
    }
    let left_out = rows.split_off(rows.len().min(MAX_ROWS));

    let of_packets = |title, cell: fn(Side, &[PacketLine]) -> Option<String>| {
        Column::figures(title, &rows, |row| if let Row::Packets(side, run) = row { cell(*side, run) } else { None })
    };
    page.table(vec![
        of_packets("sent\nms", |_, run| Some(format!("{:.1}", run[0].sent_ms))),
        of_packets("arrived\nms", |_, run| {
            let last = run.last()?;
            if last.lost { Some("lost".into()) } else { Some(format!("{:.1}", last.arrived_ms?)) }
        }),
        of_packets("from", |side, _| Some(side.name().into())),
        of_packets("IP\nbytes", |_, run| Some(count(run.iter().map(|packet| packet.ip_bytes).sum()))),
        Column::words("why, and what", &rows, |row| match row {
            Row::Reason(reason) => sentence(reason),
            Row::Packets(_, [packet]) => format!("- {}", packet.carries.join(", ")),
            Row::Packets(_, run) => format!("- {} ({})", run[0].carries.join(", "), plural(run.len() as u64, "packet")),
        }),
    ]);
    if !left_out.is_empty() {
        page.text(format!(
            "{} follow; --format json and --pcap have every packet.",
            plural(left_out.len() as u64, "more row")
        ));
    }
}
