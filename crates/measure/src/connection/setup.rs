//! All that the connections of one cell share. None of it is timed.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pqshake_catalogue::{About, Catalogue, Kex};
use pqshake_crypto::Code;
use pqshake_results::{Cell, Handshake, Offer, Side, Sides};
use pqshake_tls::pki::Chain;
use pqshake_tls::{Config, Context, Endpoint, Error, KeyLog, Role, Ticket};

use super::http::{self, Message};
use super::wanted::Wanted;

/// The groups that browsers list. They send a key share for the first two.
pub(crate) const BROWSER_GROUPS: [&str; 4] = ["X25519MLKEM768", "X25519", "P-256", "P-384"];
pub(crate) const BROWSER_SHARES: usize = 2;

/// A cell with its algorithm and chains at hand.
#[derive(Clone)]
pub(crate) struct Materials {
    pub cell: Cell,
    pub kex: Kex,
    pub chain: Arc<Chain>,
    pub client_chain: Option<Arc<Chain>>,
    /// Describes all that the handshake may hold.
    pub algorithms: Arc<Catalogue>,
}

/// Copies share their contexts and tickets.
#[derive(Clone)]
pub(crate) struct Setup {
    contexts: Sides<Arc<dyn Context>>,
    pub(super) wanted: Wanted,
    pub(super) requests: u32,
    pub(super) messages: Sides<Message>,
    /// Of a cell that resumes. Each connection spends the oldest and earns a new one.
    tickets: Option<Arc<Mutex<VecDeque<Ticket>>>>,
}

/// The groups that the client lists, and for how many of the first it sends a key share.
pub(crate) fn offer<'a>(cell: &Cell, kex: &'a Kex, algorithms: &'a Catalogue) -> (Vec<&'a Kex>, usize) {
    let named = |name: &str| algorithms.kex(name).expect("it is a standard group");
    let (mut groups, shares) = match (cell.offer, cell.handshake) {
        (Offer::Browser, _) => (BROWSER_GROUPS.map(named).into(), BROWSER_SHARES),
        (Offer::Single, Handshake::Retry) => (vec![named(if cell.kex == "X25519" { "P-256" } else { "X25519" })], 1),
        (Offer::Single, _) => (Vec::new(), 1),
    };
    if !groups.iter().any(|group| group.about.name == cell.kex) {
        groups.push(kex);
    }
    (groups, shares)
}

impl Materials {
    pub fn chain_of(&self, side: Side) -> Option<&Chain> {
        match side {
            Side::Client => self.client_chain.as_deref(),
            Side::Server => Some(&self.chain),
        }
    }

    fn offer(&self) -> (Vec<&Kex>, usize) {
        offer(&self.cell, &self.kex, &self.algorithms)
    }

    /// Whether the server has to ask for another key share.
    pub fn retries(&self) -> bool {
        let (groups, shares) = self.offer();
        !groups[..shares].iter().any(|group| group.about.name == self.cell.kex)
    }

    fn context(&self, side: Side, key_log: Option<&KeyLog>) -> Result<Box<dyn Context>, Error> {
        let (role, (groups, key_shares)) = match side {
            Side::Client => (Role::Client, self.offer()),
            Side::Server => (Role::Server, (vec![&self.kex], 0)),
        };
        let stack = pqshake_tls::stack(&self.cell.stacks[side]).map_err(Error::Unsupported)?;
        stack.configure(&Config {
            role,
            groups,
            key_shares,
            cipher: self.cell.cipher,
            identity: self.chain_of(side),
            peer: self.chain_of(side.peer()),
            implementation: self.cell.implementation.as_deref(),
            key_log: key_log.filter(|_| side == Side::Client).cloned(),
        })
    }
}

impl Setup {
    pub fn new(materials: &Materials, key_log: Option<&KeyLog>) -> Result<Self, Error> {
        let server = materials.context(Side::Server, key_log)?.into();
        let setup = Self::with(Sides { client: materials.context(Side::Client, key_log)?.into(), server }, materials);
        setup.wanted.check_possible(&materials.cell).map(|()| setup)
    }

    /// For another cell with the same TLS settings.
    pub fn for_cell(&self, materials: &Materials) -> Self {
        Self::with(self.contexts.clone(), materials)
    }

    fn with(contexts: Sides<Arc<dyn Context>>, materials: &Materials) -> Self {
        let cell = &materials.cell;
        Self {
            contexts,
            wanted: Wanted {
                group: materials.kex.about.tls_name.clone(),
                cipher: cell.cipher,
                signatures: Sides::each(|side| Some(materials.chain_of(side)?.sig.about.tls_name.clone())),
                resumed: cell.handshake == Handshake::Resumed,
                retried: materials.retries(),
            },
            requests: cell.requests,
            messages: http::messages(cell, materials.chain.host.as_deref().unwrap_or("localhost")),
            tickets: (cell.handshake == Handshake::Resumed).then(Arc::default),
        }
    }

    pub fn code(&self, side: Side, algorithm: &About) -> Code {
        self.contexts[side].code(algorithm)
    }

    /// A full handshake that earns this cell a ticket.
    pub(super) fn first_visit(&self) -> Self {
        Self { wanted: Wanted { resumed: false, ..self.wanted.clone() }, requests: 0, ..self.clone() }
    }

    pub fn wrapped(&self, wrap: impl Fn(Side, Arc<dyn Context>) -> Arc<dyn Context>) -> Self {
        Self { contexts: Sides::each(|side| wrap(side, self.contexts[side].clone())), ..self.clone() }
    }

    pub(super) fn endpoint(&self, side: Side, ticket: Option<Ticket>) -> Result<Box<dyn Endpoint>, Error> {
        self.contexts[side].endpoint(ticket)
    }

    fn tickets(&self) -> Option<MutexGuard<'_, VecDeque<Ticket>>> {
        Some(self.tickets.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Never true of a cell that does not resume.
    pub fn has_fewer_tickets_than(&self, count: usize) -> bool {
        self.tickets().is_some_and(|tickets| tickets.len() < count)
    }

    pub(super) fn spend_ticket(&self) -> Option<Ticket> {
        self.tickets().filter(|_| self.wanted.resumed)?.pop_front()
    }

    pub(super) fn keep_ticket(&self, ticket: Ticket) {
        if let Some(mut tickets) = self.tickets() {
            tickets.push_back(ticket);
        }
    }
}

#[cfg(test)]
#[path = "setup_tests.rs"]
mod tests;
