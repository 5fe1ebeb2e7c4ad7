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

pub(super) fn of_quic(phase: Phase, error: &Error) -> Fault {
    match error {
        Error::Io(error) if error.kind() == io::ErrorKind::ConnectionRefused => {
            let detail =
                "nothing listens on this UDP port, so the server has no QUIC there; turn it on, or use --transport tcp";
            Fault::new(Phase::Connect, Cause::Network, detail.into())
        }
        Error::Io(error) if error.kind() == io::ErrorKind::PermissionDenied => Fault::new(
            Phase::Connect,
            Cause::Network,
            "this machine's firewall blocks UDP to that port; open it".into(),
        ),
        other => of_tls(phase, other),
    }
}

/// Adds what only the course of the connection shows.
pub(super) fn in_context(mut fault: Fault, outcome: &Outcome, has_answered_others: bool, is_quic: bool) -> Fault {
    // A server's verdict on the client's Finished comes after it.
    if fault.cause == Cause::Protocol && outcome.course.first_byte_at.is_none() {
        fault.phase = Phase::Handshake;
    }
    let (sent, is_unanswered) = (outcome.meter.sent, fault.phase == Phase::Handshake && outcome.meter.received == 0);
    if is_quic {
        let hello = outcome.meter.flight_bytes;
        if fault.cause == Cause::StackLimit && outcome.handshake_at.is_none() {
            fault.detail += &format!("; the ClientHello is {} B", count(hello));
        }
        if fault.cause == Cause::Timeout && fault.phase == Phase::Handshake && !has_answered_others {
            fault.detail += &silence_on_udp(hello, is_unanswered);
        }
        return fault;
    }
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

fn silence_on_udp(hello_bytes: u64, is_unanswered: bool) -> String {
    let size = match hello_bytes {
        ..=1140 => String::new(),
        1141..=16_384 => format!(
            "; if --kex X25519 works, the server drops this ClientHello of {} B and several datagrams",
            count(hello_bytes)
        ),
        _ => {
            format!("; this ClientHello of {} B passes the 16,384 B that many QUIC servers buffer", count(hello_bytes))
        }
    };
    match is_unanswered {
        true => format!(", with no answer over UDP: it is blocked on the way, or the server has no QUIC{size}"),
        false => size,
    }
}
