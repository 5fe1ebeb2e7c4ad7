//! All that the connections of one cell share. None of it is timed.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pqshake_catalogue::{AlgorithmInfo, Catalogue, Kex};
use pqshake_crypto::Code;
use pqshake_results::{Cell, Handshake, Http, Offer, Side, Sides, Validation};
use pqshake_tls::pki::Chain;
use pqshake_tls::{Config, Context, Error, KeyLog, Role, Ticket};

use super::wanted::Wanted;
use crate::channel::quic::{self, Quic};
use crate::channel::{Channel, Stream};
use crate::web::{self, Http2, Message, Pages, Requests, Talk, Turns};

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
    requests: Requests,
    /// Of HTTP/1.1.
    messages: Arc<Sides<Message>>,
    quic: Option<Sides<Arc<quic::Settings>>>,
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
            alpn: self.cell.http.alone(),
            early_data: self.cell.handshake == Handshake::Early,
        })
    }
}

impl Setup {
    pub fn new(materials: &Materials, key_log: Option<&KeyLog>) -> Result<Self, Error> {
        let server = materials.context(Side::Server, key_log)?.into();
        let setup = Self::with(Sides { client: materials.context(Side::Client, key_log)?.into(), server }, materials)?;
        setup.wanted.check_possible(&materials.cell).map(|()| setup)
    }

    /// For another cell with the same TLS settings.
    pub fn for_cell(&self, materials: &Materials) -> Result<Self, Error> {
        Self::with(self.contexts.clone(), materials)
    }

    fn with(contexts: Sides<Arc<dyn Context>>, materials: &Materials) -> Result<Self, Error> {
        let (cell, host) = (&materials.cell, materials.chain.host.as_deref().unwrap_or("localhost"));
        let quic = |side| quic::Settings::of_cell(&*contexts[side], side, cell);
        Ok(Self {
            quic: quic(Side::Client)?.zip(quic(Side::Server)?).map(|(client, server)| Sides { client, server }),
            contexts,
            wanted: Wanted {
                group: materials.kex.about.tls_name.clone(),
                cipher: cell.cipher,
                signatures: Sides::each(|side| {
                    Vec::from_iter(materials.chain_of(side).map(|chain| chain.sig.scheme().name))
                }),
                resumed: cell.handshake.resumes(),
                retried: materials.retries(),
                early: cell.handshake == Handshake::Early,
                http: cell.http,
                validation: cell.validation,
            },
            requests: Requests {
                method: if cell.upload_bytes > 0 { http::Method::POST } else { http::Method::GET },
                host: web::authority(host),
                path: "/".into(),
                count: cell.requests,
                upload_bytes: cell.upload_bytes,
                response_bytes: Some(cell.response_bytes),
            },
            messages: Arc::new(web::messages(cell, host)),
            tickets: cell.handshake.resumes().then(Arc::default),
        })
    }

    pub fn code(&self, side: Side, algorithm: &AlgorithmInfo) -> Code {
        self.contexts[side].code(algorithm)
    }

    pub fn without_requests(&self) -> Self {
        Self { requests: Requests { count: 0, ..self.requests.clone() }, ..self.clone() }
    }

    /// A full handshake that earns this cell a ticket and a token.
    pub(super) fn first_visit(&self) -> Self {
        let validation = Some(self.wanted.validation).filter(|&how| how != Validation::Token).unwrap_or_default();
        Self { wanted: Wanted { resumed: false, validation, ..self.wanted.clone() }, ..self.without_requests() }
    }

    pub fn is_quic(&self) -> bool {
        self.quic.is_some()
    }

    /// Whether the server goes on until it is told that the client is done.
    pub fn server_lingers(&self) -> bool {
        self.is_quic() || self.wanted.http == Http::Two && self.requests.count > 0
    }

    pub fn wrapped(&self, wrap: impl Fn(Side, Arc<dyn Context>) -> Arc<dyn Context>) -> Self {
        Self { contexts: Sides::each(|side| wrap(side, self.contexts[side].clone())), ..self.clone() }
    }

    pub(super) fn channel(&self, side: Side, ticket: Option<Ticket>) -> Result<Box<dyn Channel>, Error> {
        let (count, pages) = (self.requests.count, Pages(self.requests.response_bytes.unwrap_or_default()));
        if let Some(settings) = self.quic.as_ref().map(|quic| quic[side].clone()) {
            let returns = self.wanted.validation == Validation::Token;
            return Ok(Box::new(match side {
                Side::Client => Quic::client(settings, ticket, returns, (count > 0).then(|| self.requests.clone()))?,
                Side::Server => Quic::server(settings, (count > 0).then_some(pages)),
            }));
        }
        let talk = (count > 0).then(|| -> Box<dyn Talk> {
            match (self.wanted.http, side) {
                (Http::One, _) => Box::new(Turns::new(side, self.messages.clone(), count)),
                (_, Side::Client) => Box::new(Http2::client(self.requests.clone())),
                (_, Side::Server) => Box::new(Http2::server(pages)),
            }
        });
        let is_early = self.wanted.early && self.wanted.resumed;
        Ok(Box::new(Stream { side, endpoint: self.contexts[side].endpoint(ticket)?, talk, is_early }))
    }

    fn tickets(&self) -> Option<MutexGuard<'_, VecDeque<Ticket>>> {
        Some(self.tickets.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Or fewer tokens. Never true of a cell that needs neither.
    pub fn has_fewer_tickets_than(&self, count: usize) -> bool {
        self.tickets().is_some_and(|tickets| tickets.len() < count)
            || self.quic.as_ref().is_some_and(|quic| quic.client.has_fewer_tokens_than(count))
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
