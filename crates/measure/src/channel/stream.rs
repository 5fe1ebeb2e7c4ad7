//! TLS over a byte stream.

use std::task::Poll;
use std::time::Instant;

use pqshake_results::{Phase, Side, Validation};
use pqshake_tls::{Endpoint, Ticket, dissect};

use super::{Channel, Progress, Seen, Turn};
use crate::connection::{Keep, Metered, Outcome};
use crate::web::{Line, Step, Talk};

pub(crate) struct Stream<'a> {
    pub side: Side,
    pub endpoint: Box<dyn Endpoint>,
    /// `None` once it is through.
    pub talk: Option<Box<dyn Talk + 'a>>,
    /// The endpoint offers 0-RTT, or may accept it.
    pub is_early: bool,
}

impl Stream<'_> {
    /// Whether it sent any.
    fn talk_early(&mut self, turn: &mut Turn) -> Result<bool, crate::web::Trouble> {
        let before = turn.outcome.meter.sent;
        let _ = self.exchange(turn)?;
        let meter = &mut turn.outcome.meter;
        if meter.sent > before {
            meter.early = if meter.early.is_empty() { before } else { meter.early.start }..meter.sent;
        }
        Ok(meter.sent > before)
    }
}

impl Channel for Stream<'_> {
    fn handshake(&mut self, turn: &mut Turn) -> Progress {
        let is_client = self.side == Side::Client;
        while self
            .endpoint
            .handshake(&mut Metered { meter: &mut turn.outcome.meter, transport: turn.transport })?
            .is_pending()
        {
            let may_talk = self.is_early && (is_client || self.endpoint.negotiated().early);
            // A server's handshake stands still while a response is half written.
            if !may_talk || !self.talk_early(turn)? || is_client {
                return Ok(Poll::Pending);
            }
        }
        let (outcome, now) = (&mut *turn.outcome, Instant::now());
        let meter = &mut outcome.meter;
        // The client's time ends as it hands over Finished. Once that write has woken the
        // server, the server may take the client's core, and its work would count.
        outcome.handshake_at = meter.last_write_began.filter(|_| is_client).or(Some(now));
        outcome.handshake_sent = meter.sent - (meter.early.end - meter.early.start);
        outcome.handshake_received = meter.received;
        if meter.keep == Keep::Bytes {
            meter.keep = Keep::Writes;
        }
        Ok(Poll::Ready(()))
    }

    fn exchange(&mut self, turn: &mut Turn) -> Progress {
        let Some(talk) = &mut self.talk else { return Ok(Poll::Ready(())) };
        let transport = &mut Metered { meter: &mut turn.outcome.meter, transport: turn.transport };
        let line = &mut Line { endpoint: &mut *self.endpoint, transport, scratch: turn.scratch };
        let mut step = Ok(Step::Moved);
        while matches!(step, Ok(Step::Moved)) {
            step = talk.step(line);
        }
        turn.outcome.course = talk.course();
        if step? == Step::Blocked {
            return Ok(Poll::Pending);
        }
        self.talk = None;
        Ok(Poll::Ready(()))
    }

    fn listen(&mut self, turn: &mut Turn) -> Progress {
        let transport = &mut Metered { meter: &mut turn.outcome.meter, transport: turn.transport };
        Ok(self.endpoint.read(transport, turn.scratch)?.map(drop))
    }

    fn close(&mut self, turn: &mut Turn) {
        self.endpoint.close(&mut Metered { meter: &mut turn.outcome.meter, transport: turn.transport });
    }

    fn seen(&self, outcome: &Outcome) -> Seen<'_> {
        let retried = dissect::is_retry(&outcome.meter.first_received);
        Seen { negotiated: self.endpoint.negotiated(), retried, validation: Validation::None, offered_a_token: false }
    }

    fn take_ticket(&mut self) -> Option<Ticket> {
        self.endpoint.take_ticket()
    }

    fn phase(&self) -> Phase {
        self.talk.as_ref().map_or(Phase::Response, |talk| talk.phase())
    }
}
