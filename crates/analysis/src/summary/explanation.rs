//! The result of `explain`: the figures of one traced connection.

use pqshake_results::{Explanation, Failure, Flight, Implementation, Message, Prediction, Sides, Status};
use serde::Serialize;

use super::diagnostics::broken;
use pqshake_results::axes::Axes;

/// One explained connection. Its times, packets and round trips are unknown without an emulated path.
#[derive(Serialize)]
pub struct ExplainedResult<'a> {
    #[serde(flatten)]
    pub axes: Axes,
    pub status: Status,
    pub reason: Option<String>,
    pub handshake_ms: Option<f64>,
    pub first_byte_ms: Option<f64>,
    pub last_byte_ms: Option<f64>,
    pub round_trips: Option<u32>,
    pub predicted: &'a Prediction,
    pub bytes: Sides<u64>,
    pub ticket_bytes: u64,
    pub packets: Option<Sides<u64>>,
    pub ip_bytes: Option<Sides<u64>>,
    pub messages: &'a [Message],
    pub flights: &'a [Flight],
    pub implementations: &'a [Implementation],
    pub assumptions: &'a [String],
    pub warnings: Vec<String>,
}

impl<'a> ExplainedResult<'a> {
    /// Derives the figures from the trace.
    pub fn of(explanation: &'a Explanation) -> Self {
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
        Self {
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
}
