//! Counts the bytes that one end of a connection reads and writes.

use std::io::{self, IoSlice, Read};
use std::ops::Range;
use std::time::Instant;

use pqshake_tls::Transport;
use pqshake_tls::dissect::HELLO_RETRY_PREFIX_BYTES;

/// How much is recorded about a connection. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Recording {
    /// Times and byte counts, which cost no system call.
    #[default]
    Counts,
    /// The CPU time of the connection.
    CpuTime,
    /// The time and size of each write, and what each QUIC datagram holds.
    Writes,
    /// The bytes of the handshake.
    Bytes,
}

/// One write of a TLS stack.
#[derive(Clone, Copy, Debug)]
pub struct Write {
    /// When the stack made the call.
    pub began: Instant,
    /// The length of the stream after this write.
    pub end: u64,
}

/// The traffic of one end of a connection.
#[derive(Default)]
pub struct Meter {
    /// Decides whether `writes` and `recorded` are filled.
    pub recording: Recording,
    /// Bytes of TCP or UDP payload that were sent.
    pub sent: u64,
    /// Bytes of TCP or UDP payload that were received.
    pub received: u64,
    /// The size of the last flight: the bytes that were sent since the read before them.
    pub flight_bytes: u64,
    /// The first bytes received, enough to recognise a HelloRetryRequest or an alert.
    pub first_received: Vec<u8>,
    /// Where in the sent stream the 0-RTT or 0.5-RTT data is.
    pub early: Range<u64>,
    /// Each write. On QUIC these are the writes of TLS, and not datagrams.
    pub writes: Vec<Write>,
    /// The bytes that were sent during the handshake.
    pub recorded: Vec<u8>,
    pub(crate) last_write_began: Option<Instant>,
    pub(crate) has_read_since_write: bool,
}

/// A transport whose reads and writes are counted in a meter.
pub(crate) struct Metered<'a> {
    pub meter: &'a mut Meter,
    pub transport: &'a mut dyn Transport,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.transport.read(buffer)?;
        let first = &mut self.meter.first_received;
        first.extend(&buffer[..length.min(HELLO_RETRY_PREFIX_BYTES - first.len())]);
        self.meter.received += length as u64;
        self.meter.has_read_since_write = true;
        Ok(length)
    }
}

impl io::Write for Metered<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, pieces: &[IoSlice<'_>]) -> io::Result<usize> {
        let began = Instant::now();
        let length = match pieces {
            [bytes] => self.transport.write(bytes)?,
            _ => self.transport.write_vectored(pieces)?,
        };
        let meter = &mut *self.meter;
        if std::mem::take(&mut meter.has_read_since_write) {
            meter.flight_bytes = 0;
        }
        meter.sent += length as u64;
        meter.flight_bytes += length as u64;
        meter.last_write_began = Some(began);
        if meter.recording >= Recording::Writes {
            meter.writes.push(Write { began, end: meter.sent });
        }
        if meter.recording == Recording::Bytes {
            meter.recorded.extend(pieces.iter().flat_map(|piece| &**piece).take(length));
        }
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.transport.flush()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;
    use std::io::Write;

    use super::*;

    #[test]
    fn a_flight_is_what_was_written_since_the_last_read() {
        let mut meter = Meter { recording: Recording::Writes, ..Meter::default() };
        let mut metered = Metered { meter: &mut meter, transport: &mut VecDeque::new() };
        metered.write_all(b"hello").unwrap();
        metered.read_exact(&mut [0; 2]).unwrap();
        metered.write_all(b"ab").unwrap();
        metered.write_all(b"c").unwrap();
        assert_eq!((meter.sent, meter.received, meter.flight_bytes), (8, 2, 3));
        assert_eq!(Vec::from_iter(meter.writes.iter().map(|write| write.end)), [5, 7, 8]);
    }
}
