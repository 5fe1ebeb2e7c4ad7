//! Notes what each datagram of one side holds, and what it had waited for. The link sees only ciphertext.

use std::time::{Duration, Instant};

use quinn_proto::ConnectionStats;

use super::connection::QuicConnection;
use crate::outcome::{Datagram, SendBlock};

/// Describes each datagram that one end of a connection sends.
#[derive(Default)]
pub(super) struct PacketLog {
    pub datagrams_read: usize,
    /// quinn's statistics as of the last datagram.
    stats: ConnectionStats,
    /// quinn's count of lost packets, as of the last datagram with data.
    losses: u64,
    /// How far into its TLS messages the sender has come.
    message_bytes: u64,
    has_seen_retry: bool,
    /// What blocks the sender now, and since when.
    blocked: Option<(SendBlock, Instant)>,
    /// The longest wait since data was last sent. One reason to wait may give way to another.
    longest: Option<(SendBlock, Duration)>,
    has_sent_data: bool,
}

impl PacketLog {
    /// Describes a Retry packet, which a server sends without a connection.
    pub fn describe_retry(&self) -> Datagram {
        Datagram { others: vec!["Retry"], datagrams_read: self.datagrams_read, ..Datagram::default() }
    }

    /// Describes the datagram that the connection has just made.
    pub fn describe(&mut self, connection: &QuicConnection) -> Datagram {
        self.end_the_wait();
        let (stats, mut record) = (connection.stats(), connection.record.lock());
        let (now, before) = (stats.frame_tx, std::mem::replace(&mut self.stats, stats).frame_tx);
        // After a Retry the client begins again.
        if record.received_retry && !std::mem::replace(&mut self.has_seen_retry, true) {
            self.message_bytes = 0;
        }
        let messages = std::mem::take(&mut record.carried);
        let others = [
            ("HANDSHAKE_DONE", now.handshake_done > before.handshake_done),
            ("NewSessionTicket", now.crypto - before.crypto > messages.len() as u64),
            ("NEW_TOKEN", now.new_token > before.new_token),
            ("HTTP/3", now.stream > before.stream),
        ];
        let others = others.into_iter().filter_map(|(name, is_in)| is_in.then_some(name)).collect();
        let (is_probe, datagrams_read) = (now.ping > before.ping, self.datagrams_read);
        let mut datagram = Datagram { messages, others, is_probe, datagrams_read, ..Datagram::default() };
        if datagram.is_bare() {
            return datagram;
        }

        let follows_a_loss = stats.path.lost_packets > std::mem::replace(&mut self.losses, stats.path.lost_packets);
        let repeats = datagram.messages.first().map_or(follows_a_loss, |first| first.start < self.message_bytes);
        self.message_bytes = datagram.messages.iter().map(|place| place.end).fold(self.message_bytes, u64::max);
        self.has_sent_data = true;
        datagram.is_retransmission = repeats;
        datagram.blocked_by = self.longest.map(|(reason, _)| reason);
        datagram
    }

    /// Notes that the connection has sent all that it may. `block` is `None` if it has nothing more to send.
    pub fn pause(&mut self, block: Option<SendBlock>) {
        if block != self.blocked.map(|(reason, _)| reason) {
            self.end_the_wait();
            self.blocked = block.map(|reason| (reason, Instant::now()));
        }
        if std::mem::take(&mut self.has_sent_data) || block.is_none() {
            self.longest = None;
        }
    }

    fn end_the_wait(&mut self) {
        let ended = self.blocked.take().map(|(reason, since)| (reason, since.elapsed()));
        self.longest = self.longest.into_iter().chain(ended).max_by_key(|&(_, time)| time);
    }
}
