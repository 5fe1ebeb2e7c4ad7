//! Works out why quinn sends no more for now. It has no call that says so.
//!
//! Before each datagram quinn checks the amplification limit, then the congestion window, then pacing. It asks the
//! congestion controller for the window once for the second check, and only if it has data to send, and once more for
//! the third. The tests of `explain` hold it to that order.

use super::congestion::WindowChecks;
use crate::outcome::SendBlock;

/// A server may send this many times what it has received from an address that is not validated (RFC 9000, 8.1).
const AMPLIFICATION_FACTOR: u64 = 3;

/// The UDP payload that a server has exchanged with an address that is not validated yet.
#[derive(Clone, Copy)]
pub struct Unvalidated {
    /// What the server has sent.
    pub sent_bytes: u64,
    /// What the server has received.
    pub received_bytes: u64,
}

/// Why a call to quinn, during which it made `checks`, gave no datagram. `None` means that it has nothing to send.
pub fn send_block(checks: WindowChecks, unvalidated: Option<Unvalidated>) -> Option<SendBlock> {
    match checks.count {
        0 if unvalidated.is_some_and(|bytes| bytes.sent_bytes >= AMPLIFICATION_FACTOR * bytes.received_bytes) => {
            Some(SendBlock::Amplification)
        }
        0 => None,
        // A full window is asked for once for each packet number space that has data, which may be twice too.
        2 if !checks.is_full => Some(SendBlock::Pacing),
        _ => Some(SendBlock::CongestionWindow),
    }
}

#[cfg(test)]
mod tests {
    use pqshake_protocol::Http;

    use super::*;
    use crate::meter::Recording;
    use crate::testing::Pair;

    #[test]
    fn a_server_with_a_large_chain_waits_for_the_amplification_limit_after_three_datagrams() {
        let attempt = Pair { sig: "ML-DSA-44", http: Http::Three, ..Pair::default() }.connect(Recording::Writes);
        let sent = attempt.outcomes.server.datagrams;
        let first_blocked = sent.iter().position(|datagram| datagram.blocked_by.is_some()).unwrap();
        assert_eq!((first_blocked, sent[first_blocked].blocked_by), (3, Some(SendBlock::Amplification)));
        assert!(!tracing::dispatcher::has_been_set(), "the reason must not come from quinn's log");
    }
}
