//! Watches the bytes that an endpoint reads and writes.

use std::io::{self, IoSlice, Read, Write};
use std::time::Instant;

use pqshake_tls::Transport;
use pqshake_tls::dissect::RETRY_MARK_BYTES;

/// What a meter keeps besides its counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) enum Keep {
    #[default]
    Counts,
    /// The time and size of each write.
    Writes,
    /// Those, and the bytes of the handshake.
    Bytes,
}

#[derive(Default)]
pub(crate) struct Meter {
    pub keep: Keep,
    pub sent: u64,
    pub received: u64,
    /// Of what was sent, the part since the peer last had its turn.
    pub flight_bytes: u64,
    pub(super) peer_spoke: bool,
    /// Enough to tell a HelloRetryRequest.
    pub first_received: Vec<u8>,
    /// The place of what it sent ahead of the handshake's end.
    pub early: std::ops::Range<u64>,
    pub last_write_began: Option<Instant>,
    pub writes: Vec<pqshake_link::Write>,
    pub recorded: Vec<u8>,
}

pub(crate) struct Metered<'a> {
    pub meter: &'a mut Meter,
    pub transport: &'a mut dyn Transport,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.transport.read(buffer)?;
        let first = &mut self.meter.first_received;
        first.extend(&buffer[..length.min(RETRY_MARK_BYTES - first.len())]);
        self.meter.received += length as u64;
        self.meter.peer_spoke = true;
        Ok(length)
    }
}

impl Write for Metered<'_> {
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
        meter.sent += length as u64;
        meter.flight_bytes = length as u64 + if std::mem::take(&mut meter.peer_spoke) { 0 } else { meter.flight_bytes };
        meter.last_write_began = Some(began);
        if meter.keep >= Keep::Writes {
            meter.writes.push(pqshake_link::Write { began, end: meter.sent });
        }
        if meter.keep == Keep::Bytes {
            meter.recorded.extend(pieces.iter().flat_map(|piece| &**piece).take(length));
        }
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.transport.flush()
    }
}
