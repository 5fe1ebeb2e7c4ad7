//! The interface that hides from a connection whether it runs TLS over TCP, or QUIC.

use std::task::Poll;
use std::time::Instant;

use pqshake_protocol::{Phase, Validation};
use pqshake_tls::{Negotiated, Ticket, Transport};

use crate::error::Error;
use crate::outcome::{Negotiation, Outcome};

/// `Pending` means that the channel waits for the transport, or until [`Channel::wakes_at`].
pub(crate) type Polled = Result<Poll<()>, Error>;

/// What a channel works with during one call.
pub(crate) struct Io<'a> {
    /// On QUIC, each read and each write is one datagram.
    pub transport: &'a mut dyn Transport,
    /// A buffer to read into, which all connections of a thread share.
    pub scratch: &'a mut [u8],
    pub outcome: &'a mut Outcome,
}

/// One end of a secure connection, with its HTTP. No call blocks.
pub(crate) trait Channel {
    /// Advances the handshake and any early data. When it is complete, notes its time and bytes in the outcome.
    fn handshake(&mut self, io: &mut Io) -> Polled;

    /// Advances HTTP. It is ready when this side's requests or responses are all done.
    fn exchange(&mut self, io: &mut Io) -> Polled;

    /// Reads what follows the responses, such as a ticket. After `Ready` there may be more to read.
    fn read_on(&mut self, io: &mut Io) -> Polled;

    /// Sends close_notify or CONNECTION_CLOSE.
    fn close(&mut self, io: &mut Io);

    /// What the completed handshake turned out to be.
    fn observed(&self, outcome: &Outcome) -> Observed<'_>;

    /// The session ticket that has arrived, if one has and it was not taken yet.
    fn take_ticket(&mut self) -> Option<Ticket>;

    /// Whether the exchange is at a request or at a response.
    fn phase(&self) -> Phase {
        Phase::Response
    }

    /// Whether the server has confirmed the handshake, as QUIC's HANDSHAKE_DONE does.
    fn is_confirmed(&self) -> bool {
        false
    }

    /// When the channel must be called, even if nothing has arrived.
    fn wakes_at(&self) -> Option<Instant> {
        None
    }

    /// Adds to the outcome what is known only at the end of the connection.
    fn finish(&mut self, _: &mut Outcome) {}
}

/// What a completed handshake turned out to be.
pub(crate) struct Observed<'a> {
    pub negotiated: Negotiated<'a>,
    /// Whether there was a HelloRetryRequest. On TCP only a client can tell.
    pub retried: bool,
    /// How the address was validated. A client knows that it sent a token, but not that the server accepted it.
    pub validation: Validation,
    pub offered_a_token: bool,
}

impl From<Observed<'_>> for Negotiation {
    fn from(Observed { negotiated, retried, validation, .. }: Observed) -> Self {
        let [group, cipher, peer_signature, alpn] =
            [negotiated.group, negotiated.cipher, negotiated.peer_signature, negotiated.alpn]
                .map(|name| name.map(String::from));
        let Negotiated { resumed, early, .. } = negotiated;
        Self { group, cipher, peer_signature, alpn, resumed, early, retried, validation }
    }
}
