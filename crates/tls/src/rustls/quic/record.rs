//! What became of the TLS handshake inside one QUIC connection. quinn itself shows little of it.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use rustls::SignatureScheme;
use rustls::client::Tls13ClientSessionValue;

use crate::Ticket;

#[derive(Default)]
pub struct Record {
    /// TLS messages, which have no records around them here.
    pub sent: Vec<u8>,
    pub received: Vec<u8>,
    /// When TLS wrote, and the length of `sent` after that.
    pub writes: Vec<(Instant, u64)>,
    /// The places in `sent` that Initial and Handshake packets have carried since this was last emptied.
    pub carried: Vec<Range<u64>>,
    /// The client took a Retry packet.
    pub was_sent_back: bool,
    pub has_read_a_handshake_packet: bool,
    /// Where in `sent` the messages for Handshake packets begin.
    pub(super) handshake_start: u64,
    pub(super) alpn: Option<Vec<u8>>,
    pub(super) early: bool,
    pub(super) peer_scheme: Option<SignatureScheme>,
    pub(super) ticket: Option<Tls13ClientSessionValue>,
}

impl Record {
    pub fn take_ticket(&mut self) -> Option<Ticket> {
        Some(Ticket(Box::new(self.ticket.take()?)))
    }
}

#[derive(Clone, Default)]
pub struct SharedRecord(Arc<Mutex<Record>>);

impl SharedRecord {
    pub fn of(connection: &quinn_proto::Connection) -> Self {
        let data = connection.crypto_session().handshake_data();
        *data.and_then(|data| data.downcast().ok()).expect("every session is watched")
    }

    pub fn lock(&self) -> MutexGuard<'_, Record> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
