//! Works out why quinn sends no more for now. It has no call that says so.
//!
//! Before each datagram quinn checks the amplification limit, then the congestion window, then pacing. It asks the
//! congestion controller for the window once for the second check, and only if it has data to send, and once more for
//! the third. The tests of `explain` hold it to that order.

use pqshake_link::Trigger;

use super::congestion::WindowChecks;

/// A server may send this many times what it has received from an address that is not validated (RFC 9000, 8.1).
const AMPLIFICATION_FACTOR: u64 = 3;

/// The UDP payload that a server has exchanged with an address that is not validated yet.
#[derive(Clone, Copy)]
pub(crate) struct Unvalidated {
    pub sent_bytes: u64,
    pub received_bytes: u64,
}

/// `checks` are those of a call to quinn that gave no datagram. `None` means that it has nothing to send.
pub(crate) fn hold(checks: WindowChecks, unvalidated: Option<Unvalidated>) -> Option<Trigger> {
    match checks.count {
        0 if unvalidated.is_some_and(|own| own.sent_bytes >= AMPLIFICATION_FACTOR * own.received_bytes) => {
            Some(Trigger::Amplification)
        }
        0 => None,
        // A full window is asked for once for each packet number space that has data, which may be twice too.
        2 if !checks.is_full => Some(Trigger::Pacing),
        _ => Some(Trigger::Window),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use pqshake_results::{Cell, Http, Sides, Transport};

    use super::*;
    use crate::connection::memory::Memory;
    use crate::connection::{Keep, Setup};
    use crate::testing::{cell, materials};

    #[test]
    fn a_wait_is_named_without_a_tracing_subscriber() {
        let (sig, stacks) = ("ML-DSA-44".into(), Sides::each(|_| "rustls".into()));
        let cell = Cell { sig, stacks, transport: Transport::Quic, http: Http::Three, ..cell() };
        let setup = Arc::new(Setup::new(&materials(cell), None).unwrap());
        let sent = Memory::default().connect(&setup, Keep::Writes).outcomes.server.datagrams;
        let first_held = sent.iter().position(|datagram| datagram.trigger != Trigger::Prompt).unwrap();
        assert_eq!((first_held, sent[first_held].trigger), (3, Trigger::Amplification));
        assert!(!tracing::dispatcher::has_been_set());
    }
}
