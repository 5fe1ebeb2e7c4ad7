//! Decides which datagrams of a handshake may pass a full window.
//!
//! A peer that lacks part of the handshake cannot read, and so never acknowledges, packets under later keys. Where
//! those fill the window, quinn would never send the part that is lacking.

use pqshake_tls::quic::SharedRecord;
use quinn_proto::Connection;

/// What one packet held may not fit one again.
const FOR_EACH_LOSS: u64 = 2;

#[derive(Default)]
pub(super) struct Passes {
    left: u64,
    losses: u64,
    /// Whether Handshake packets may use them, and not only Initial ones.
    has_sent_data: bool,
    pub is_over: bool,
}

impl Passes {
    /// The client's 0-RTT data is ahead of it.
    pub fn grant_for_finished(&mut self, connection: &Connection) {
        self.left += u64::from(connection.side().is_client() && connection.accepted_0rtt());
    }

    pub fn has_one(&mut self, connection: &Connection, record: &SharedRecord) -> bool {
        if self.is_over {
            return false;
        }
        let stats = connection.stats();
        let is_server_done = connection.side().is_server() && !connection.is_handshaking();
        self.is_over = is_server_done || stats.frame_rx.handshake_done > 0;
        self.has_sent_data = stats.frame_tx.stream > 0;
        let lost = stats.path.lost_packets - std::mem::replace(&mut self.losses, stats.path.lost_packets);
        // Until the peer uses its Handshake keys, only Initial packets can be found lost.
        if lost > 0 && (self.has_sent_data || !record.lock().has_read_a_handshake_packet) {
            self.left += FOR_EACH_LOSS * lost;
        }
        self.left > 0 && !self.is_over
    }

    /// quinn sends under the earliest keys first, so a datagram under later ones shows that nothing is lacking.
    pub fn spend(&mut self, datagram: &[u8]) {
        let (is_initial, is_handshake) = [0x80, 0xa0].map(|kind| datagram[0] & 0xb0 == kind).into();
        self.left = if is_initial || is_handshake && self.has_sent_data { self.left.saturating_sub(1) } else { 0 };
    }
}
