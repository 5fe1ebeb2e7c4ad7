//! What can go wrong with a connection, and how a failure is classified.

use std::io;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use pqshake_protocol::{Cause, Phase};

/// An error of a connection, by the layer that raised it.
#[derive(Debug)]
pub enum Error {
    /// An error of TLS, of QUIC or of the socket.
    Tls(pqshake_tls::Error),
    /// An error of HTTP, with its cause and its message.
    Http(Cause, String),
}

impl Error {
    /// The socket's error, if that is what this is.
    pub fn as_io(&self) -> Option<&io::Error> {
        if let Self::Tls(pqshake_tls::Error::Io(error)) = self { Some(error) } else { None }
    }
}

impl From<pqshake_tls::Error> for Error {
    fn from(error: pqshake_tls::Error) -> Self {
        Self::Tls(error)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Tls(error.into())
    }
}

/// Why one end of a connection failed.
#[derive(Debug)]
pub struct Fault {
    /// When the failure was noticed.
    pub at: Instant,
    /// How far the connection had come.
    pub phase: Phase,
    /// The class under which the failure is counted.
    pub cause: Cause,
    /// The message for the user.
    pub detail: String,
    /// The error behind it. A timeout and a handshake other than the expected one have none.
    pub source: Option<Error>,
}

impl Fault {
    /// A failure that is noticed now, and has no error behind it.
    pub fn new(phase: Phase, cause: Cause, detail: String) -> Self {
        Self { at: Instant::now(), phase, cause, detail, source: None }
    }

    /// The failure of a connection that ran past its time limit.
    pub fn timeout(phase: Phase, limit: Duration) -> Self {
        Self::new(phase, Cause::Timeout, format!("timed out after {}", humantime::format_duration(limit)))
    }

    /// Classifies an error.
    pub fn of(phase: Phase, error: impl Into<Error>) -> Self {
        use pqshake_tls::Error::{Certificate, Io, Limit, Protocol, Unsupported};

        let error = error.into();
        let (cause, detail) = match &error {
            Error::Http(cause, detail) => (*cause, detail.clone()),
            Error::Tls(Io(error)) => (cause_of_io(error), with_remedy(error)),
            Error::Tls(error @ Certificate(_)) => (Cause::Certificate, error.to_string()),
            Error::Tls(error @ Limit(_)) => (Cause::StackLimit, error.to_string()),
            Error::Tls(error @ (Protocol(_) | Unsupported(_))) => (Cause::Protocol, error.to_string()),
        };
        Self { source: Some(error), ..Self::new(phase, cause, detail) }
    }
}

fn cause_of_io(error: &io::Error) -> Cause {
    use Errno::{EADDRINUSE, EADDRNOTAVAIL, EMFILE, ENFILE, ENOBUFS};

    match error.raw_os_error().map(Errno::from_raw) {
        Some(EADDRINUSE | EADDRNOTAVAIL | EMFILE | ENFILE | ENOBUFS) => Cause::ClientLimit,
        _ if error.kind() == io::ErrorKind::TimedOut => Cause::Timeout,
        _ => Cause::Network,
    }
}

/// The system's message for an error, with the remedy if the cause is one of this machine's limits.
pub fn with_remedy(error: &io::Error) -> String {
    let remedy = match error.raw_os_error().map(Errno::from_raw) {
        Some(Errno::EMFILE) => "; raise `ulimit -n`, or make fewer connections at a time",
        Some(Errno::ENFILE) => "; raise the sysctl fs.file-max, or make fewer connections at a time",
        Some(Errno::EADDRNOTAVAIL | Errno::EADDRINUSE) => "; widen the sysctl net.ipv4.ip_local_port_range",
        Some(Errno::ENOBUFS | Errno::ENOMEM) => "; free some memory, or make fewer connections at a time",
        _ => "",
    };
    format!("{error}{remedy}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn running_out_of_descriptors_is_blamed_on_the_client_and_not_on_the_network() {
        let fault = |errno: Errno| Fault::of(Phase::Connect, io::Error::from(errno));
        assert_eq!(
            [Errno::EMFILE, Errno::ETIMEDOUT, Errno::ECONNRESET].map(|errno| fault(errno).cause),
            [Cause::ClientLimit, Cause::Timeout, Cause::Network]
        );
        assert!(fault(Errno::EMFILE).detail.contains("ulimit -n"));
    }
}
