//! One end of one secure connection with its HTTP, on TCP or on QUIC. It never blocks.

pub(crate) mod quic;
mod stream;

use std::task::Poll;
use std::time::Instant;

use pqshake_results::{Phase, Validation};
use pqshake_tls::{Negotiated, Ticket, Transport};

pub(crate) use stream::Stream;

use crate::connection::Outcome;
use crate::web::Trouble;

/// `Pending` means that it waits for the transport, or until [`Channel::wakes_at`].
pub(crate) type Progress = Result<Poll<()>, Trouble>;

/// What a channel is lent for one call.
pub(crate) struct Turn<'a> {
    /// For QUIC, each read and each write is one datagram.
    pub transport: &'a mut dyn Transport,
    pub scratch: &'a mut [u8],
    pub outcome: &'a mut Outcome,
}

pub(crate) trait Channel {
    /// Notes the handshake's time and bytes. Early data moves meanwhile.
    fn handshake(&mut self, turn: &mut Turn) -> Progress;

    /// Ready when this side's requests or responses are through.
    fn exchange(&mut self, turn: &mut Turn) -> Progress;

    /// Takes in what follows, such as a ticket. After `Ready` there may be more.
    fn listen(&mut self, turn: &mut Turn) -> Progress;

    fn close(&mut self, turn: &mut Turn);

    /// Of a completed handshake.
    fn seen(&self, outcome: &Outcome) -> Seen<'_>;

    fn take_ticket(&mut self) -> Option<Ticket>;

    /// Of the exchange.
    fn phase(&self) -> Phase {
        Phase::Response
    }

    /// Whether the server has said in so many words that the handshake is done.
    fn is_confirmed(&self) -> bool {
        false
    }

    fn wakes_at(&self) -> Option<Instant> {
        None
    }

    /// Adds what is known only at the end.
    fn sum_up(&mut self, _: &mut Outcome) {}
}

pub(crate) struct Seen<'a> {
    pub negotiated: Negotiated<'a>,
    /// With a HelloRetryRequest. Only a client looks.
    pub retried: bool,
    /// A client knows that it sent a token, but not that the server took it.
    pub validation: Validation,
    pub offered_a_token: bool,
}
