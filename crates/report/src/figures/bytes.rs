//! Each side's bytes by message, against one segment and the initial congestion window.

use pqshake_analysis::group::grouped;
use pqshake_analysis::summary::CellResult;
use pqshake_results::units::count;
use pqshake_results::{Cell, Network, Side};
use serde_json::{Map, Value};

use super::figure::{Data, Figure, MAX_ROWS, titled};
use super::views::{Item, names};
use crate::chart::{Chart, Colour, Key, Mark, Row, RowPlot, Scale, Shape, Style};

/// The colours of messages, with the names that each stands for. The last takes all others.
const KINDS: [(&str, Colour); 4] = [
    ("Hello", Colour::Sky),
    ("Certificate", Colour::Green),
    ("CertificateVerify", Colour::Orange),
    ("other", Colour::Pale),
];

fn kind(message: &str) -> usize {
    let message = message.trim_start_matches("Compressed");
    KINDS.iter().position(|(name, _)| *name == message).unwrap_or(if message.contains("Hello") { 0 } else { 3 })
}

/// The legend's entry for the message of this name.
pub(super) fn key_of(message: &str) -> Key {
    let (name, colour) = KINDS[kind(message)];
    Key::new(name, colour.with(Shape::Block))
}

/// The bar charts of what the server sends, and then of what the client does.
pub(super) fn of(cells: &[Item<CellResult>]) -> Vec<Figure> {
    // The network does not change the bytes, so one cell of a run stands for those that send the same.
    let sent = |item: &Item<CellResult>| {
        let (implementation, http, validation) = Default::default();
        (item.scope.run, Cell { implementation, http, validation, ..item.cell().handshake_key() })
    };
    let path = |cell: &Item<CellResult>| {
        (
            cell.result.predicted.as_ref().map(|model| (model.mtu_bytes, model.initcwnd_segments)),
            cell.cell().quic().is_some(),
        )
    };
    let known: Vec<_> = cells.iter().copied().filter(|cell| !cell.result.messages.is_empty()).collect();
    let mut figures = Vec::new();
    for side in [Side::Server, Side::Client] {
        for view in grouped(&known, path) {
            let distinct: Vec<_> = grouped(&view, sent).iter().map(|same| same[0]).collect();
            figures.extend(
                distinct.chunks(MAX_ROWS).filter_map(|cells| draw(cells, side, path(&view[0]).0.unwrap_or((1500, 10)))),
            );
        }
    }
    figures
}

fn draw(cells: &[Item<CellResult>], side: Side, (mtu, window): (u32, u32)) -> Option<Figure> {
    let names = names(cells, |cell| {
        (cell.network, cell.requests, cell.response_bytes, cell.upload_bytes) = (Network::Real, 1, 0, 0);
        (cell.http, cell.validation) = (cell.transport.default_http(), Default::default());
    });
    let (mut rows, mut data, mut keys, mut max) = (Vec::new(), Data::default(), Vec::new(), 0);
    for (index, cell) in cells.iter().enumerate() {
        let (mut marks, mut figures, mut parts, mut total) = (Vec::new(), Map::new(), Vec::new(), 0);
        for (place, (name, _)) in KINDS.iter().enumerate() {
            let messages =
                cell.result.messages.iter().filter(|message| message.sender == side && kind(&message.name) == place);
            let bytes: u64 = messages.map(|message| message.bytes).sum();
            figures.insert(format!("{}_bytes", name.to_lowercase()), bytes.into());
            if bytes > 0 {
                marks.push(Mark::Bar([total as f64, (total + bytes) as f64], key_of(name).style));
                parts.push(format!("{name} {}", count(bytes)));
                keys.push((place, key_of(name)));
            }
            total += bytes;
        }
        max = max.max(total);
        let words = format!("{} B ({})", count(total), parts.join(", "));
        let datum = data.add(cell, &names.full(index), &words, Value::Object(figures));
        rows.push(Row { datum, label: names.full(index), marks, value: count(total), ..Row::default() });
    }
    keys.sort_by_key(|(place, _)| *place);
    let quic = cells[0].cell().quic();
    let (segment, one) = match &quic {
        Some(quic) => (quic.datagram_bytes, "one datagram".into()),
        None => (
            pqshake_results::PathSpec { mtu_bytes: mtu, ..Default::default() }.segment_bytes(),
            format!("one segment at MTU {mtu}"),
        ),
    };
    let mut guides = vec![(segment, one, Style::rule(2))];
    // Far off, it would only squeeze the bars.
    if side == Side::Server || 4 * max > segment * u64::from(window) {
        guides.push((segment * u64::from(window), format!("initcwnd of {window}"), Style::rule(1)));
    }
    let lines = guides.iter().map(|(bytes, _, style)| (*bytes as f64, *style)).collect();
    let plot = RowPlot { axis: "TLS bytes up to Finished".into(), scale: Scale::FromZero, rows, guides: lines };
    let chart = Chart::new(
        plot,
        keys.into_iter().map(|(_, key)| key).chain(guides.into_iter().map(|(_, words, style)| Key::new(words, style))),
    );
    let sooner = match quic {
        Some(_) => "on a first connection so does one of more than three times the client's datagrams",
        None => "partly filled segments lower that limit a little",
    };
    let caption = &format!(
        "ClientHello and ServerHello carry the key shares. A flight that exceeds the initial congestion window \
         (initcwnd) costs another round trip, and {sooner}."
    );
    let title = titled(&format!("What the {} sends", side.name()), &names.common);
    data.figure(&format!("bytes-of-{}", side.name()), title, caption, chart)
}
