//! One handshake, message by message and packet by packet.

mod timeline;

use pqshake_analysis::summary::{Axes, broken};
use pqshake_results::units::{count, figure, plural};
use pqshake_results::{Explanation, Failure, Flight, Implementation, Message, Prediction, Sides, Status, Transport};
use serde::Serialize;

use crate::conditions::{Conditions, quic};
use crate::page::sentence;
use crate::{Column, Page};

/// Times, packets and round trips are of this one connection, and unknown without an emulated path.
#[derive(Serialize)]
pub struct ExplainedResult<'a> {
    #[serde(flatten)]
    axes: Axes,
    status: Status,
    pub reason: Option<String>,
    handshake_ms: Option<f64>,
    first_byte_ms: Option<f64>,
    last_byte_ms: Option<f64>,
    round_trips: Option<u32>,
    predicted: &'a Prediction,
    bytes: Sides<u64>,
    ticket_bytes: u64,
    packets: Option<Sides<u64>>,
    ip_bytes: Option<Sides<u64>>,
    messages: &'a [Message],
    flights: &'a [Flight],
    implementations: &'a [Implementation],
    assumptions: &'a [String],
    pub warnings: Vec<String>,
}

pub fn result(explanation: &Explanation) -> ExplainedResult<'_> {
    let (trial, sample) = (&explanation.trial, explanation.sample.as_ref());
    let (path, failure) = (sample.and_then(|s| s.path.as_ref()), sample.and_then(|s| s.failure.as_deref()));
    let ms = |ns: Option<u64>| ns.map(|ns| ns as f64 / 1e6);
    let handshake_ms = ms(sample.and_then(|sample| sample.handshake_ns));
    let no_timeline = explanation.no_timeline.iter().map(|reason| format!("there is no timeline: {reason}"));
    let broken = broken(explanation.cell.standing).map(|warning| warning.to_string());
    let failed = |failure: &Failure| {
        format!(
            "the connection failed in the {}'s {} phase: {}",
            failure.side.name(),
            failure.phase.name(),
            failure.detail
        )
    };
    ExplainedResult {
        axes: Axes::of(&explanation.cell),
        status: if failure.is_some() { Status::Failed } else { Status::Ok },
        reason: failure.map(failed),
        handshake_ms,
        first_byte_ms: ms(sample.and_then(|sample| sample.first_byte_ns)),
        last_byte_ms: ms(sample.and_then(|sample| sample.last_byte_ns)),
        round_trips: handshake_ms.and(path).map(|path| path.round_trips),
        predicted: &trial.predicted,
        bytes: trial.bytes(),
        ticket_bytes: trial.ticket_bytes,
        packets: path.map(|path| path.packets),
        ip_bytes: path.map(|path| path.ip_bytes),
        messages: &trial.messages,
        flights: &explanation.flights,
        implementations: &trial.implementations,
        assumptions: &trial.assumptions,
        warnings: broken.into_iter().chain(trial.warnings.clone()).chain(no_timeline).collect(),
    }
}

pub fn page(explanation: &Explanation) -> Page {
    let (cell, result) = (&explanation.cell, result(explanation));
    let mut page = Page::default();
    let conditions = Conditions::of(&[cell]);
    page.heading(format!("{}: {}", conditions.name(0, cell), conditions.common));
    page.table(messages(result.messages));
    if !result.flights.is_empty() {
        page.heading("Timeline");
        timeline::draw(&mut page, result.flights);
    }
    page.conclude(summary(&result).iter().map(|clause| sentence(clause)).collect());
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

fn summary(result: &ExplainedResult) -> Vec<String> {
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
        let (bytes, margin) = (count(predicted.flight_bytes), count(predicted.margin_bytes));
        format!("the server's first flight is {bytes} B, and can grow by {margin} B within {}", predicted.limit())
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
    clauses.push(format!("the code is {}", codes.collect::<Vec<_>>().join(", and ")));
    clauses.extend(result.assumptions.iter().map(|assumption| format!("assumed: {assumption}")));
    clauses.extend(result.warnings.iter().cloned());
    clauses
}
