//! Works out a browser's side of its connections from their packets, and from what the server saw.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use pqshake_link::{End, Trace};
use pqshake_net::{Attempt, Fault, Outcome};
use pqshake_results::{Cause, Phase, Sides};

use super::control::Timing;
use crate::handshakes::sockets::Finished;

/// The connections of one load whose handshakes completed, of which there is at least one. `traces` and `servers` are by
/// the client's port.
pub(super) fn connections(
    start: Instant,
    mut traces: HashMap<u16, Trace>,
    servers: Vec<(u16, Outcome)>,
    report: Result<Timing, Fault>,
    drawn_rtt_ms: Option<f64>,
) -> Vec<Finished> {
    let (mut completed, mut refusal) = (Vec::new(), None);
    for (port, mut server) in servers {
        // A browser may open spare connections and close them at any point, which is no failure of the load.
        let fault = server.fault.take().filter(|fault| fault.cause == Cause::Mismatch || report.is_err());
        refusal = refusal.or(fault);
        let attempt = traces.remove(&port).and_then(|trace| Some((attempt(&trace, server)?, trace)));
        completed.extend(attempt.map(|(attempt, trace)| Finished {
            number: 0,
            attempt,
            trace: Some(trace),
            drawn_rtt_ms,
        }));
    }
    let first = completed.iter_mut().map(|connection| &mut connection.attempt).min_by_key(|attempt| attempt.start);
    let fault = match (refusal, report, first) {
        (None, Ok(timing), Some(first)) => {
            let at = |ms: f64| Some(first.start + Duration::from_secs_f64(ms.max(0.0) / 1e3));
            let responses = &mut first.outcomes.client.responses;
            (responses.first_byte_at, responses.last_byte_at) = (at(timing.first_byte_ms), at(timing.last_byte_ms));
            return completed;
        }
        (Some(fault), ..) | (_, Err(fault), _) => fault,
        (None, Ok(_), None) => {
            Fault::new(Phase::Handshake, Cause::Mismatch, "the browser made no new connection".into())
        }
    };
    vec![Finished::failed(0, start, fault)]
}

/// The attempt that began with the SYN, and whose handshake ended when the client sent the last byte of its Finished.
/// `None` if the server never got that.
fn attempt(trace: &Trace, server: Outcome) -> Option<Attempt> {
    server.handshake_at?;
    let from = |end: End| trace.packets.iter().filter(move |packet| packet.sender == end);
    let start = from(End::Client).find(|packet| packet.syn)?.entered;
    let finished =
        from(End::Client).find(|packet| !packet.stream.is_empty() && packet.stream.end >= server.handshake_received)?;
    // The server sends nothing between its own Finished and the client's.
    let flight =
        from(End::Server).filter(|packet| packet.entered <= finished.entered).map(|packet| packet.stream.end).max()?;
    let mut client = Outcome {
        handshake_at: Some(finished.entered),
        handshake_sent: server.handshake_received,
        handshake_received: flight,
        ..Outcome::default()
    };
    client.meter.sent = server.meter.received;
    Some(Attempt { start, outcomes: Sides { client, server } })
}
