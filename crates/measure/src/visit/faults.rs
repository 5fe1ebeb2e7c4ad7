//! Puts what went wrong with a visit into plain words.

use std::io;

use nix::errno::Errno;
use pqshake_results::units::count;
use pqshake_results::{Cause, PathSpec, Phase};
use pqshake_tls::Error;

use crate::connection::{Fault, Outcome};

pub(super) fn of_io(phase: Phase, error: &io::Error) -> Fault {
    let fault = Fault::of_io(phase, error);
    let (phase, detail) = match error.raw_os_error().map(Errno::from_raw) {
        Some(Errno::ECONNREFUSED) => {
            (Phase::Connect, "the connection was refused; check the port, and that the server runs")
        }
        Some(Errno::ECONNRESET | Errno::EPIPE) => (phase.max(Phase::Handshake), "the server reset the connection"),
        None if error.kind() == io::ErrorKind::UnexpectedEof => (phase, "the server closed the connection"),
        Some(Errno::EMFILE | Errno::ENFILE) => {
            (phase, "the client ran out of descriptors, which is no fault of the server; raise `ulimit -n`")
        }
        Some(Errno::EADDRNOTAVAIL | Errno::EADDRINUSE) => (
            phase,
            "the client ran out of ports, which is no fault of the server; lower the load, or widen \
             net.ipv4.ip_local_port_range",
        ),
        _ => return fault,
    };
    Fault { phase, detail: detail.into(), ..fault }
}

pub(super) fn of_tls(phase: Phase, error: &Error) -> Fault {
    if let Error::Io(error) = error { of_io(phase, error) } else { Fault::of_tls(phase, error) }
}

/// Adds what only the course of the connection shows.
pub(super) fn in_context(mut fault: Fault, outcome: &Outcome, has_answered_others: bool) -> Fault {
    // A server's verdict on the client's Finished comes after it.
    if fault.cause == Cause::Protocol && outcome.first_byte_at.is_none() {
        fault.phase = Phase::Handshake;
    }
    let (sent, is_unanswered) = (outcome.meter.sent, fault.phase == Phase::Handshake && outcome.meter.received == 0);
    let segments = sent.div_ceil(PathSpec::default().segment_bytes());
    if is_unanswered && segments > 1 && !has_answered_others {
        fault.detail += &format!(
            ", with no answer to a ClientHello of {} B, {segments} segments at an MTU of 1500; if --kex X25519 gets \
             one, something drops hellos of several segments",
            count(sent)
        );
    }
    fault
}
