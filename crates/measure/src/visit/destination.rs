//! All that the visits to one server share.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::Method;
use mio::{Events, Poll, Token};
use pqshake_catalogue::{Catalogue, Scheme};
use pqshake_results::{Cell, EndStatus, Handshake, Http, Offer, Peer, Phase, Side, Sides};
use pqshake_tls::pki::Certificate;
use pqshake_tls::{Context, Error, Ticket, Trust, Visitor, VisitorConfig};

use super::{Tickets, Visit, faults};
use crate::channel::quic::{self, Quic};
use crate::channel::{Channel, Stream};
use crate::connection::{Attempt, Fault, Outcome, Wanted, offer, thread_cpu};
use crate::trial::refusal;
use crate::web::{self, Fetch, Http2, RECORD_BYTES, Requests, Talk};
use crate::worker::Job;

/// Each further request adds twice this to the default time limit, or twice a known round trip.
const REQUEST_TIME: Duration = Duration::from_millis(100);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Destination {
    pub address: SocketAddr,
    pub visitor: Visitor,
    /// `None` takes any handshake.
    pub wanted: Option<Wanted>,
    /// `None` is a handshake alone.
    pub requests: Option<Requests>,
    pub http: Http,
    /// A visit that resumes offers 0-RTT.
    pub is_early: bool,
    pub quic: Option<Arc<quic::Settings>>,
    pub tickets: Tickets,
    /// For the whole connection.
    pub timeout: Duration,
}

impl Destination {
    /// `validates_once` is that of [`VisitorConfig`].
    pub fn of(job: &Job, address: SocketAddr, algorithms: &Catalogue, validates_once: bool) -> Result<Self, EndStatus> {
        let (cell, chain) = (&job.cell, job.chain.as_deref());
        let (groups, key_shares) = match (cell.target(), cell.offer, cell.handshake) {
            // A target may accept any other share, so only an offer with none is sure to be retried.
            (Some(_), Offer::Single, Handshake::Retry) => (vec![&job.kex], 0),
            _ => offer(cell, &job.kex, algorithms),
        };
        let sigs: Vec<_> = match chain {
            Some(chain) => chain.signatures().collect(),
            None => algorithms.signatures.iter().filter(|sig| Visitor::verifies(sig)).collect(),
        };
        // A target's RSA key may sign with any hash, and a server that pqshake starts signs as in `run`.
        let schemes = match chain {
            Some(chain) => vec![chain.sig.scheme()],
            None => algorithms.sig(&cell.sig).map(|sig| sig.schemes()).unwrap_or_default(),
        };
        let wanted = Wanted {
            group: job.kex.about.tls_name.clone(),
            cipher: cell.cipher,
            signatures: Sides { client: Vec::new(), server: schemes.iter().map(|own| own.name.clone()).collect() },
            resumed: false,
            retried: !groups[..key_shares].contains(&&job.kex),
            early: cell.handshake == Handshake::Early,
            http: cell.http,
            validation: cell.validation,
        };
        wanted.check_possible(cell).map_err(refusal)?;
        let any_scheme = || Scheme::chrome_and_then(sigs.iter().copied(), cell.quic().is_some());
        let (name, host, path) = match cell.target() {
            Some(target) => (target.name.as_str(), target.host_header(), target.path.as_str()),
            None => (chain.and_then(|chain| chain.host.as_deref()).unwrap_or("127.0.0.1"), String::new(), "/page"),
        };
        let visitor = Visitor::new(&VisitorConfig {
            groups,
            key_shares,
            ciphers: &[cell.cipher],
            schemes: if schemes.is_empty() { any_scheme() } else { schemes },
            sigs,
            identity: job.client_chain.as_deref(),
            name,
            trust: if cell.insecure { Trust::Blind } else { chain.map_or(Trust::Roots(&job.roots), Trust::Chain) },
            validates_once,
            alpn: cell.http.alone(),
            early_data: wanted.early,
        });
        let visitor = visitor.map_err(refusal)?;
        // The first key share also seeds the random generator, which takes many times a handshake.
        visitor.endpoint(None).map_err(refusal)?;
        let rtt = Duration::from_secs_f64(cell.network.path().map_or(0.0, |path| path.rtt_ms / 1e3));
        Ok(Self {
            address,
            quic: quic::Settings::of_cell(&visitor, Side::Client, cell).map_err(refusal)?,
            visitor,
            http: cell.http,
            is_early: wanted.early,
            wanted: Some(wanted),
            requests: requests(
                Method::GET,
                if host.is_empty() { web::authority(name) } else { host },
                path,
                cell.requests,
            ),
            tickets: Tickets::new(cell.resumed_share()),
            timeout: job.timeout_s.map_or(
                DEFAULT_TIMEOUT.max(40 * rtt) + 2 * cell.requests.saturating_sub(1) * rtt.max(REQUEST_TIME),
                Duration::from_secs_f64,
            ),
        })
    }

    /// Whether the next visit would lack the ticket or the token that it should have.
    pub fn lacks_credentials(&self) -> bool {
        self.tickets.are_lacking() || self.quic.as_ref().is_some_and(|quic| quic.has_fewer_tokens_than(1))
    }

    /// A server that closed after an early request would never issue the next ticket.
    pub(super) fn asks_to_close(&self) -> bool {
        self.requests.is_some() && self.http == Http::One && !self.is_early
    }

    pub(super) fn channel(&self, ticket: Option<Ticket>) -> Result<Box<dyn Channel + '_>, Error> {
        if let Some(settings) = &self.quic {
            return Ok(Box::new(Quic::client(settings.clone(), ticket, true, self.requests.clone())?));
        }
        let talk = self.requests.as_ref().map(|requests| -> Box<dyn Talk> {
            match self.http {
                Http::One => Box::new(Fetch::new(requests, self.asks_to_close())),
                _ => Box::new(Http2::client(requests.clone())),
            }
        });
        let is_early = self.is_early && ticket.is_some();
        Ok(Box::new(Stream { side: Side::Client, endpoint: self.visitor.endpoint(ticket)?, talk, is_early }))
    }

    /// Makes one visit and waits for it. `look` sees it when it is over, if it began.
    pub fn visit(&self, look: impl FnOnce(&Visit)) -> Attempt {
        let (poll, mut scratch) = (Poll::new(), vec![0; RECORD_BYTES]);
        let (cpu_began, start) = (thread_cpu(), Instant::now());
        let conclude = || {
            let mut poll = poll.map_err(|error| faults::of_io(Phase::Connect, &error))?;
            let (mut visit, mut events) = (Visit::open(self, None)?, Events::with_capacity(1));
            visit.advance(None, poll.registry(), Token(0), &mut scratch);
            while !visit.is_over() {
                match (start + self.timeout).checked_duration_since(Instant::now()) {
                    // An interrupted wait only means an early turn.
                    Some(left) => {
                        let timer = visit.wakes_at().map(|at| at.saturating_duration_since(Instant::now()));
                        drop(poll.poll(&mut events, Some(left.min(timer.unwrap_or(left)))));
                    }
                    None => visit.time_out(),
                }
                if !visit.is_over() && (!events.is_empty() || visit.wakes_at().is_some()) {
                    visit.advance(events.iter().next(), poll.registry(), Token(0), &mut scratch);
                }
                visit.outcome.cpu = thread_cpu() - cpu_began;
                if visit.outcome.handshake_at.is_some() && visit.outcome.handshake_cpu.is_zero() {
                    visit.outcome.handshake_cpu = visit.outcome.cpu;
                }
            }
            look(&visit);
            Ok::<_, Fault>(visit.outcome)
        };
        let (client, mut server) = (conclude().unwrap_or_else(Outcome::from), Outcome::default());
        server.meter.sent = client.meter.received;
        Attempt { start, outcomes: Sides { client, server } }
    }

    /// What a target has shown of itself. One RSA key signs under the same scheme as another, so only its chain
    /// can tell that it is not the cell's `sig`.
    pub fn peer(&self, cell: &Cell, algorithms: &Catalogue) -> Option<Result<Peer, EndStatus>> {
        let (sig, presented) = (&cell.sig, presented_tiers(&self.visitor.presented()?, algorithms));
        let client_certificate_unused = cell.client_chain.is_some() && !self.visitor.client_certificate_requested();
        Some(match sig.is_empty() || presented[0] == *sig {
            true => Ok(Peer { presented, client_certificate_unused, ..Peer::default() }),
            false => Err(EndStatus::failed(format!("the server's key is {}, and {sig} was asked for", presented[0]))),
        })
    }
}

/// The key algorithm of each certificate.
pub(crate) fn presented_tiers(chain: &[Vec<u8>], algorithms: &Catalogue) -> Vec<String> {
    let key = |der: &Vec<u8>| Certificate::from_der(der).map(|certificate| certificate.info(algorithms).key_algorithm);
    chain.iter().map(|der| key(der).unwrap_or_else(|_| "unknown".into())).collect()
}

pub(crate) fn requests(method: Method, host: String, path: &str, count: u32) -> Option<Requests> {
    (count > 0).then(|| Requests { method, host, path: path.into(), count, upload_bytes: 0, response_bytes: None })
}
