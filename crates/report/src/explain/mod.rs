//! One handshake, message by message and packet by packet.

mod timeline;

use pqshake_analysis::summary::ExplainedResult;
use pqshake_results::axes::Labels;
use pqshake_results::units::{count, figure, plural};
use pqshake_results::{Cell, Message, Transport};

use crate::conditions::quic;
use crate::page::Page;
use crate::prose::sentence;
use crate::table::Column;

/// The page of `explain`: the round trips and their cause, the messages, and the timeline of packets.
pub fn page(cell: &Cell, result: &ExplainedResult) -> Page {
    let mut page = Page::default();
    let labels = Labels::of(&[cell]);
    page.bullets(answer(result).iter().map(|clause| sentence(clause)).collect());
    page.heading(format!("{}: {}", labels.name(0, cell), labels.common));
    page.table(messages(result.messages));
    if !result.flights.is_empty() {
        page.heading("Timeline");
        timeline::draw(&mut page, result.flights);
    }
    page.heading("Totals and notes");
    page.bullets(notes(result).iter().map(|clause| sentence(clause)).collect());
    page
}

fn messages(messages: &[Message]) -> Vec<Column> {
    // Each message, and under it what fills it, unless that is only fields and framing.
    let mut rows = Vec::new();
    for message in messages {
        rows.push((message, None));
        if message.parts.len() > 2 {
            rows.extend(message.parts.iter().map(|part| (message, Some(part))));
        }
    }
    vec![
        Column::label("from", &rows, |(message, part)| part.map_or(message.sender.name(), |_| "").into()),
        Column::label("message", &rows, |(message, part)| part.map_or(message.name.clone(), |_| String::new())),
        Column::figures("bytes", &rows, |(message, part)| part.is_none().then(|| count(message.bytes))),
        Column::figures("of which", &rows, |(_, part)| part.map(|part| count(part.bytes))),
        Column::words("what", &rows, |(_, part)| part.map(|part| part.name.clone()).unwrap_or_default()),
    ]
}

fn answer(result: &ExplainedResult) -> Vec<String> {
    let (predicted, mut clauses) = (result.predicted, Vec::from_iter(result.reason.clone()));
    let transport = result.axes.transport;
    let included = if transport == Transport::Tcp { ", TCP's own included" } else { "" };
    let trips = |trips: u32| plural(trips.into(), "round trip");
    clauses.push(match result.handshake_ms.zip(result.round_trips) {
        Some((ms, measured)) => {
            format!("the handshake took {} ms and {}{included}", figure(ms), trips(measured))
        }
        None if predicted.min_round_trips.is_some() => {
            let range = predicted.round_trips_text();
            format!("predicted, not measured: the handshake takes {range} round trips{included}")
        }
        None => {
            format!("predicted, not measured: the handshake takes {}{included}", trips(predicted.round_trips))
        }
    });
    clauses.push(predicted.overflow(transport).unwrap_or_else(|| {
        let (bytes, spare) = (count(predicted.flight_bytes), count(predicted.spare_bytes));
        format!("the server's first flight is {bytes} B, with {spare} B to spare within {}", predicted.limit())
    }));
    clauses
}

fn notes(result: &ExplainedResult) -> Vec<String> {
    let mut clauses = Vec::from_iter(result.messages.iter().find_map(|message| message.saved_bytes).map(|saved| {
        let change = if saved < 0 { "larger" } else { "smaller" };
        format!(
            "{} compression makes the Certificate message {} B {change}",
            result.axes.compress.name(),
            count(saved.unsigned_abs())
        )
    }));
    let (client, server, ticket) = (count(result.bytes.client), count(result.bytes.server), count(result.ticket_bytes));
    clauses.push(format!(
        "up to Finished, the client sends {client} B and the server {server} B; a ticket adds {ticket} B"
    ));
    if let Some((packets, bytes)) = result.packets.zip(result.ip_bytes) {
        let sent = |side| format!("{} ({} IP bytes)", plural(packets[side], "packet"), count(bytes[side]));
        let [client, server] = pqshake_results::Side::BOTH.map(sent);
        clauses.push(format!("over the whole connection, the client sent {client} and the server {server}"));
    }
    clauses.extend(result.axes.quic.as_ref().map(quic));
    let codes = result.implementations.iter().map(|code| format!("{} for {}", code.implementation, code.algorithm));
    clauses.push(format!("the implementation is {}", codes.collect::<Vec<_>>().join(", and ")));
    clauses.extend(result.assumptions.iter().map(|assumption| format!("assumed: {assumption}")));
    clauses.extend(result.warnings.iter().cloned());
    clauses
}
