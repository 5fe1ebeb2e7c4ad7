//! Decides which visits resume, and keeps the tickets for that. Each is used once.

use std::collections::VecDeque;
use std::sync::Mutex;

use pqshake_tls::Ticket;

use crate::sockets::lock;

/// Enough for a crowd of connections that start together, and a bound on memory.
const MAX_TICKETS: usize = 1024;

pub(crate) struct Tickets {
    percent: f64,
    stock: Mutex<Stock>,
}

#[derive(Default)]
struct Stock {
    tickets: VecDeque<Ticket>,
    /// By how much the visits so far fall short of the share, in percent of one visit.
    owed: f64,
}

impl Tickets {
    pub fn new(resumed_percent: f64) -> Self {
        Self { percent: resumed_percent, stock: Mutex::default() }
    }

    pub fn are_wanted(&self) -> bool {
        self.percent > 0.0
    }

    pub fn are_lacking(&self) -> bool {
        self.are_wanted() && lock(&self.stock).tickets.is_empty()
    }

    /// The newest, if it is this visit's turn to resume. A server may have forgotten an old one.
    pub(super) fn spend(&self) -> Option<Ticket> {
        let mut stock = self.are_wanted().then(|| lock(&self.stock))?;
        stock.owed += self.percent;
        let ticket = (stock.owed >= 100.0).then(|| stock.tickets.pop_back())??;
        stock.owed -= 100.0;
        Some(ticket)
    }

    pub(super) fn keep(&self, ticket: Ticket) {
        if self.are_wanted() {
            let tickets = &mut lock(&self.stock).tickets;
            tickets.push_back(ticket);
            tickets.drain(..tickets.len().saturating_sub(MAX_TICKETS));
        }
    }
}
