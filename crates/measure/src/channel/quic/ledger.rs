//! Notes what each datagram of one side holds, and what it had waited for. The link sees only ciphertext.

use std::ops::Range;
use std::time::{Duration, Instant};

use pqshake_link::{Origin, Trigger};
use quinn_proto::ConnectionStats;

use super::Connection;

pub(crate) struct Datagram {
    pub trigger: Trigger,
    /// Places in the sender's TLS messages, up to its Finished.
    pub messages: Vec<Range<u64>>,
    /// What else it holds that its receiver needs.
    pub others: Vec<&'static str>,
    pub is_probe: bool,
    /// How many datagrams its sender had read.
    follows: usize,
}

impl Datagram {
    pub fn origin(&self) -> Origin {
        Origin { trigger: self.trigger, datagrams_read: self.follows }
    }

    /// It holds only acknowledgements and housekeeping.
    pub fn is_bare(&self) -> bool {
        self.messages.is_empty() && self.others.is_empty()
    }
}

#[derive(Default)]
pub(super) struct Ledger {
    pub datagrams_read: usize,
    /// As of the last datagram.
    stats: ConnectionStats,
    /// quinn's count of lost packets, as of the last datagram with data.
    losses: u64,
    message_bytes: u64,
    was_sent_back: bool,
    held: Option<(Trigger, Instant)>,
    /// Of the waits since data last left, since one may give way to another.
    longest: Option<(Trigger, Duration)>,
    has_sent_data: bool,
}

impl Ledger {
    /// For a Retry packet, which a server sends without a connection.
    pub fn enter_retry(&self) -> Datagram {
        let follows = self.datagrams_read;
        Datagram { trigger: Trigger::Prompt, messages: Vec::new(), others: vec!["Retry"], is_probe: false, follows }
    }

    /// For the datagram that the connection has just made.
    pub fn enter(&mut self, connection: &Connection) -> Datagram {
        self.end_the_wait();
        let (stats, mut record) = (connection.stats(), connection.record.lock());
        let (now, before) = (stats.frame_tx, std::mem::replace(&mut self.stats, stats).frame_tx);
        // After a Retry the client begins again.
        if record.was_sent_back && !std::mem::replace(&mut self.was_sent_back, true) {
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
        let (is_probe, follows) = (now.ping > before.ping, self.datagrams_read);
        let mut datagram = Datagram { trigger: Trigger::Prompt, messages, others, is_probe, follows };
        if datagram.is_bare() {
            return datagram;
        }

        let follows_a_loss = stats.path.lost_packets > std::mem::replace(&mut self.losses, stats.path.lost_packets);
        let repeats = datagram.messages.first().map_or(follows_a_loss, |first| first.start < self.message_bytes);
        self.message_bytes = datagram.messages.iter().map(|place| place.end).fold(self.message_bytes, u64::max);
        self.has_sent_data = true;
        datagram.trigger =
            if repeats { Trigger::Retransmission } else { self.longest.map_or(Trigger::Prompt, |(reason, _)| reason) };
        datagram
    }

    /// The connection has sent all that it may. `hold` is why it sends no more, unless it has no more.
    pub fn pause(&mut self, hold: Option<Trigger>) {
        if hold != self.held.map(|(reason, _)| reason) {
            self.end_the_wait();
            self.held = hold.map(|reason| (reason, Instant::now()));
        }
        if std::mem::take(&mut self.has_sent_data) || hold.is_none() {
            self.longest = None;
        }
    }

    fn end_the_wait(&mut self) {
        let ended = self.held.take().map(|(reason, since)| (reason, since.elapsed()));
        self.longest = self.longest.into_iter().chain(ended).max_by_key(|&(_, time)| time);
    }
}
