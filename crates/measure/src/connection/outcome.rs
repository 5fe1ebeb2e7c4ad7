//! What each side saw of a connection, and the sample that the two make together.

use std::io;
use std::time::{Duration, Instant};

use pqshake_results::{Cause, Failure, Phase, Sample, Side, Sides};
use pqshake_tls::Error;

use super::meter::Meter;
use crate::channel::quic::Datagram;
use crate::web::{Course, Trouble};

#[derive(Default)]
pub(crate) struct Outcome {
    pub handshake_at: Option<Instant>,
    pub course: Course,
    pub handshake_cpu: Duration,
    pub cpu: Duration,
    /// TLS bytes when the handshake was complete.
    pub handshake_sent: u64,
    pub handshake_received: u64,
    pub meter: Meter,
    /// On QUIC: those that it sent, if the meter keeps writes, and how many it found lost.
    pub datagrams: Vec<Datagram>,
    pub lost_datagrams: u64,
    /// How long the handshake waited while its thread served other connections.
    pub queued: Duration,
    pub fault: Option<Fault>,
}

pub(crate) struct Fault {
    pub at: Instant,
    pub phase: Phase,
    pub cause: Cause,
    pub detail: String,
}

impl Fault {
    pub fn new(phase: Phase, cause: Cause, detail: String) -> Self {
        Self { at: Instant::now(), phase, cause, detail }
    }

    pub fn timeout(phase: Phase, limit: Duration) -> Self {
        Self::new(phase, Cause::Timeout, format!("timed out after {}", humantime::format_duration(limit)))
    }

    pub fn of_io(phase: Phase, error: &io::Error) -> Self {
        use nix::errno::Errno::{EADDRINUSE, EADDRNOTAVAIL, EMFILE, ENFILE, ENOBUFS, ETIMEDOUT};

        let cause = match error.raw_os_error().map(nix::errno::Errno::from_raw) {
            Some(EADDRINUSE | EADDRNOTAVAIL | EMFILE | ENFILE | ENOBUFS) => Cause::ClientLimit,
            Some(ETIMEDOUT) => Cause::Timeout,
            None if error.kind() == io::ErrorKind::TimedOut => Cause::Timeout,
            _ => Cause::Network,
        };
        Self::new(phase, cause, crate::environment::with_remedy(error))
    }

    pub fn of_trouble(phase: Phase, trouble: Trouble, of_tls: impl FnOnce(Phase, &Error) -> Self) -> Self {
        match trouble {
            Trouble::Tls(error) => of_tls(phase, &error),
            Trouble::Http(cause, detail) => Self::new(phase, cause, detail),
        }
    }

    pub fn of_tls(phase: Phase, error: &Error) -> Self {
        match error {
            Error::Io(error) => Self::of_io(phase, error),
            Error::Certificate(_) => Self::new(phase, Cause::Certificate, error.to_string()),
            Error::Limit(_) => Self::new(phase, Cause::StackLimit, error.to_string()),
            Error::Protocol(_) | Error::Unsupported(_) => Self::new(phase, Cause::Protocol, error.to_string()),
        }
    }
}

impl From<Fault> for Outcome {
    fn from(fault: Fault) -> Self {
        Self { fault: Some(fault), ..Self::default() }
    }
}

pub(crate) struct Attempt {
    /// Just before `connect`.
    pub start: Instant,
    pub outcomes: Sides<Outcome>,
}

impl Attempt {
    /// The fault that caused any other: a refusal rather than the alert that it sent, or else the first.
    pub fn fault(&self) -> Option<(Side, &Fault)> {
        let faults = Side::BOTH.into_iter().filter_map(|side| Some((side, self.outcomes[side].fault.as_ref()?)));
        faults.min_by_key(|(_, fault)| (!matches!(fault.cause, Cause::Mismatch | Cause::Certificate), fault.at))
    }

    /// No timer interrupts a side that is computing, so a handshake can complete after its limit.
    pub fn enforce(&mut self, timeout: Duration) {
        let client = &mut self.outcomes.client;
        if client.handshake_at.is_some_and(|at| at - self.start > timeout) {
            client.fault = Some(Fault::timeout(Phase::Handshake, timeout));
        }
    }

    /// The server's TLS bytes up to its Finished.
    fn server_handshake_bytes(&self) -> u64 {
        let early = &self.outcomes.server.meter.early;
        // A stack that reads ahead may have taken an early response with the handshake.
        if early.is_empty() { self.outcomes.client.handshake_received } else { early.start }
    }

    /// Where each side's Finished ends in what it sent; `None` unless the client completed its handshake.
    pub fn handshake_ends(&self) -> Option<Sides<u64>> {
        let client = &self.outcomes.client;
        client.handshake_at?;
        let early_bytes = client.meter.early.end - client.meter.early.start;
        Some(Sides { client: client.handshake_sent + early_bytes, server: self.server_handshake_bytes() })
    }

    pub fn sample(&self) -> Sample {
        let ns = |time: Duration| time.as_nanos() as u64;
        let fault = self.fault();
        // A handshake that either side refused has no time. One whose response was late still has.
        let refused = fault.is_some_and(|(_, fault)| fault.phase <= Phase::Handshake);
        let since_start = |at: Option<Instant>| at.filter(|_| !refused).map(|at| ns(at - self.start));
        let client = &self.outcomes.client;
        Sample {
            handshake_ns: since_start(client.handshake_at),
            server_ns: since_start(self.outcomes.server.handshake_at),
            first_byte_ns: since_start(client.course.first_byte_at),
            last_byte_ns: since_start(client.course.last_byte_at),
            cpu_ns: Sides::each(|side| ns(self.outcomes[side].handshake_cpu)),
            connection_cpu_ns: Sides::each(|side| ns(self.outcomes[side].cpu)),
            bytes: Sides { client: client.handshake_sent, server: self.server_handshake_bytes() },
            connection_bytes: Sides::each(|side| self.outcomes[side].meter.sent),
            path: None,
            failure: fault.map(|(side, fault)| {
                let (phase, cause, detail) = (fault.phase, fault.cause, fault.detail.clone());
                Box::new(Failure { side, phase, cause, detail, after_ns: ns(fault.at - self.start) })
            }),
        }
    }
}
