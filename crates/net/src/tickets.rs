//! Keeps a client's session tickets, and decides which of its connections resume.

use std::collections::VecDeque;
use std::sync::Mutex;

use pqshake_tls::Ticket;

use crate::lock;

/// Enough for many connections that start together, and a bound on memory.
const MAX_TICKETS: usize = 1024;

/// Which ticket a resuming connection takes.
#[derive(Clone, Copy, PartialEq)]
pub enum TicketOrder {
    /// The oldest, so that none waits long enough to expire.
    OldestFirst,
    /// The newest, because a remote server may have forgotten an old one.
    NewestFirst,
}

/// The session tickets of a client. Each is used once.
pub struct TicketCache {
    resumed_percent: f64,
    order: TicketOrder,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    tickets: VecDeque<Ticket>,
    /// By how much the resumed connections so far fall short of their share, in percent of one connection.
    deficit: f64,
}

impl TicketCache {
    /// An empty cache for a client that is to resume this share of its connections.
    pub fn new(resumed_percent: f64, order: TicketOrder) -> Self {
        Self { resumed_percent, order, state: Mutex::default() }
    }

    /// Whether any connection is to resume. If none is, the cache keeps no tickets.
    pub fn is_enabled(&self) -> bool {
        self.resumed_percent > 0.0
    }

    /// Whether tickets are needed, and there are fewer than `count`.
    pub fn has_fewer_than(&self, count: usize) -> bool {
        self.is_enabled() && lock(&self.state).tickets.len() < count
    }

    /// The ticket for the next connection, if that one is to resume and there is one.
    pub(crate) fn take(&self) -> Option<Ticket> {
        if !self.is_enabled() {
            return None;
        }
        let mut state = lock(&self.state);
        state.deficit += self.resumed_percent;
        let ticket = match self.order {
            _ if state.deficit < 100.0 => return None,
            TicketOrder::OldestFirst => state.tickets.pop_front()?,
            TicketOrder::NewestFirst => state.tickets.pop_back()?,
        };
        state.deficit -= 100.0;
        Some(ticket)
    }

    pub(crate) fn insert(&self, ticket: Ticket) {
        if self.is_enabled() {
            let tickets = &mut lock(&self.state).tickets;
            tickets.push_back(ticket);
            tickets.drain(..tickets.len().saturating_sub(MAX_TICKETS));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn filled(percent: f64, order: TicketOrder, tickets: u32) -> TicketCache {
        let cache = TicketCache::new(percent, order);
        for number in 0..tickets {
            cache.insert(Ticket(Box::new(number)));
        }
        cache
    }

    #[test]
    fn each_ticket_is_given_out_once_in_the_order_asked_for() {
        for (order, numbers) in [(TicketOrder::OldestFirst, [0, 1, 2]), (TicketOrder::NewestFirst, [2, 1, 0])] {
            let cache = filled(100.0, order, 3);
            let taken = std::iter::from_fn(|| cache.take()).map(|ticket| *ticket.0.downcast::<u32>().unwrap());
            assert_eq!(Vec::from_iter(taken), numbers);
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn of_a_hundred_connections_exactly_the_percentage_resume(percent in 0..=100usize) {
            let cache = filled(percent as f64, TicketOrder::NewestFirst, 100);
            prop_assert_eq!((0..100).filter_map(|_| cache.take()).count(), percent);
        }
    }
}
