//! Decides which datagrams of a handshake are exempt from a full congestion window.
//!
//! A peer that lacks part of the handshake cannot read, and so never acknowledges, packets under later keys. Where
//! those fill the window, quinn would never send the part that is lacking.

use pqshake_tls::quic::SharedHandshakeLog;
use quinn_proto::Connection;

/// The data of one lost packet may need two packets when it is sent again.
const EXEMPTIONS_PER_LOSS: u64 = 2;

/// How many more datagrams of one connection may be sent whatever the congestion window.
#[derive(Default)]
pub(super) struct WindowExemptions {
    left: u64,
    losses: u64,
    /// Once stream data is in flight, Handshake packets may be exempt too, and not only Initial ones.
    has_sent_data: bool,
    /// Whether the handshake is confirmed, after which nothing is exempt.
    pub is_confirmed: bool,
}

impl WindowExemptions {
    /// Exempts the client's Finished if 0-RTT data, which may fill the window, went ahead of it.
    pub fn grant_for_finished(&mut self, connection: &Connection) {
        self.left += u64::from(connection.side().is_client() && connection.accepted_0rtt());
    }

    /// Whether the next datagram is exempt.
    pub fn covers_next(&mut self, connection: &Connection, record: &SharedHandshakeLog) -> bool {
        if self.is_confirmed {
            return false;
        }
        let stats = connection.stats();
        let is_server_done = connection.side().is_server() && !connection.is_handshaking();
        self.is_confirmed = is_server_done || stats.frame_rx.handshake_done > 0;
        self.has_sent_data = stats.frame_tx.stream > 0;
        let lost = stats.path.lost_packets - std::mem::replace(&mut self.losses, stats.path.lost_packets);
        // Until the peer uses its Handshake keys, only Initial packets can be found lost.
        if lost > 0 && (self.has_sent_data || !record.lock().has_read_a_handshake_packet) {
            self.left += EXEMPTIONS_PER_LOSS * lost;
        }
        self.left > 0 && !self.is_confirmed
    }

    /// Counts a datagram that was sent. quinn sends under the earliest keys first, so one under later keys shows that
    /// the peer lacks nothing.
    pub fn spend(&mut self, datagram: &[u8]) {
        let (is_initial, is_handshake) = [0x80, 0xa0].map(|kind| datagram[0] & 0xb0 == kind).into();
        self.left = if is_initial || is_handshake && self.has_sent_data { self.left.saturating_sub(1) } else { 0 };
    }
}
