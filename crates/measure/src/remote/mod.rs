//! The client's side of connections to a server in another process: a target, or a server that `load` has started.

mod diagnosis;
mod lookup;
mod relay;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pqshake_catalogue::{Catalogue, Scheme};
use pqshake_net::http::{Requests, authority};
use pqshake_net::{
    Attempt, Client, Connection, ConnectionId, Driver, Fault, Options, Outcome, Recording, Relay, TicketCache,
    TicketOrder, Timeout, open_socket, thread_cpu,
};
use pqshake_results::{Cell, EndStatus, Http, Peer, Phase, Preamble, Side, Sides};
use pqshake_tls::pki::Certificate;
use pqshake_tls::{ClientConfig, ClientContext, Context, Savings, Trust};

pub(crate) use lookup::{addresses, resolve};
pub(crate) use relay::start_relay;

use crate::client_hello::ClientOffer;
use crate::job::Job;
use crate::tls_settings::{ClientNotes, expected_handshake, quic_settings, refusal};

/// Each further request adds twice this to the default time limit, or twice a known round trip.
const REQUEST_TIME: Duration = Duration::from_millis(100);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

const WITHOUT_STARTTLS: &str = "handshake times, round trips and bytes are those of TCP and TLS alone. They leave out \
                                the plaintext STARTTLS dialogue, and with it any wait for the server to accept the \
                                connection";
const WITHOUT_PROXY_HEADER: &str = "bytes leave out the PROXY protocol header";

/// A server in another process, with the settings of the client that connects to it.
pub(crate) struct RemoteServer {
    pub address: SocketAddr,
    /// What each connection begins with, before its ClientHello.
    pub preamble: Preamble,
    pub client: Arc<Client>,
    /// The client's TLS context, which remembers what the server has presented and asked for.
    pub tls: Arc<ClientContext>,
    /// The limit on a whole connection.
    pub timeout: Duration,
    pub notes: ClientNotes,
    /// What passes connections on to a target at the far end of an emulated path.
    pub relay: Option<Relay>,
}

/// A client for a remote server on TCP that makes only a full handshake, and accepts whatever that negotiates.
pub(crate) fn basic_client(tls: &Arc<ClientContext>) -> Client {
    Client {
        context: tls.clone(),
        quic: None,
        http: Http::One,
        requests: None,
        early_data: false,
        expected: None,
        tickets: ticket_cache(0.0),
        is_first_connection: false,
        is_remote: true,
    }
}

/// An empty ticket cache for a client that is to resume this share of its connections.
pub(crate) fn ticket_cache(resumed_percent: f64) -> Arc<TicketCache> {
    Arc::new(TicketCache::new(resumed_percent, TicketOrder::NewestFirst))
}

impl RemoteServer {
    /// Sets up the client of a cell. A load generator's leaves out the work that [`Savings`] describes.
    pub fn of(job: &Job, address: SocketAddr, algorithms: &Catalogue, generates_load: bool) -> Result<Self, EndStatus> {
        let (cell, chain) = (&job.cell, job.chain.as_deref());
        let stack = crate::libssl::stack_of(cell, pqshake_results::Side::Client).map_err(EndStatus::unsupported)?;
        let sigs: Vec<_> = match chain {
            Some(chain) => chain.signatures().collect(),
            None => algorithms.signatures.iter().filter(|sig| stack.supports_signature(sig)).collect(),
        };
        // A target's RSA key may sign with any hash, and a server that pqshake starts signs as in `run`.
        let schemes = match chain {
            Some(chain) => chain.sig.schemes_allowed_by(cell.hello()),
            None => algorithms.sig(&cell.sig).map(|sig| sig.schemes()).unwrap_or_default(),
        };
        let offer = ClientOffer::of(cell, &job.kex, algorithms, job.ech_config()).map_err(refusal)?;
        let known_sigs =
            chain.map_or_else(|| Vec::from_iter(algorithms.sig(&cell.sig)), |chain| chain.signatures().collect());
        let mut notes = ClientNotes::of(cell, &job.kex, &offer, known_sigs.into_iter());
        let preamble = cell.preamble();
        notes.assumptions.extend(preamble.starttls.map(|_| WITHOUT_STARTTLS.into()));
        notes.assumptions.extend(preamble.proxy_protocol.map(|_| WITHOUT_PROXY_HEADER.into()));
        let names = Sides { client: Vec::new(), server: schemes.iter().map(|scheme| scheme.name.clone()).collect() };
        let expected = expected_handshake(cell, &job.kex, &offer, names).map_err(refusal)?;
        let any_scheme = || {
            let mut all = Scheme::chrome_extended_with(sigs.iter().copied(), cell.quic().is_some());
            all.retain(|scheme| cell.hello().is_none_or(|hello| hello.offers_scheme(scheme.code_point)));
            all
        };
        let (name, host, path) = match cell.target() {
            Some(target) => (target.name.as_str(), target.host_header(), target.path.as_str()),
            None => {
                let name = chain.and_then(|chain| chain.host.as_deref()).unwrap_or("127.0.0.1");
                (name, authority(name), "/page")
            }
        };
        let never_resumes = !expected.resumed && cell.resumed_share() == 0.0;
        let savings = Savings { never_resumes, reuses_key_shares: cell.reuse_shares };
        let tls = stack.client(&ClientConfig {
            groups: offer.groups,
            key_shares: offer.key_shares,
            ciphers: &[cell.cipher],
            schemes: if schemes.is_empty() { any_scheme() } else { schemes },
            sigs,
            identity: job.client_chain.as_deref(),
            name,
            trust: if cell.insecure { Trust::Insecure } else { chain.map_or(Trust::Roots(&job.roots), Trust::Chain) },
            savings: generates_load.then_some(savings),
            // `--impl` chooses the code of the built-in server alone.
            implementation: None,
            alpn: offer.alpn,
            extensions: offer.extensions,
            early_data: expected.early,
        });
        let tls: Arc<ClientContext> = tls.map_err(refusal)?.into();
        warm_up(&tls).map_err(refusal)?;
        // A server that closed after a 0-RTT request would never issue the next ticket.
        let asks_to_close = cell.http == Http::One && !expected.early;
        let requests = job.request.requests(cell, host, path).map(|requests| Requests { asks_to_close, ..requests });
        let client = Client {
            quic: quic_settings(&*tls, Side::Client, cell).map_err(refusal)?,
            http: cell.http,
            requests: requests.map(Arc::new),
            early_data: expected.early,
            expected: Some(expected),
            tickets: ticket_cache(cell.resumed_share()),
            ..basic_client(&tls)
        };
        let timeout = job.timeout_s.map_or(default_timeout(cell), Duration::from_secs_f64);
        Ok(Self { address, preamble, client: Arc::new(client), tls, timeout, notes, relay: None })
    }

    /// Starts a connection on a driver, from the address `local` if one is given.
    pub fn connect(&self, driver: &mut Driver, local: Option<SocketAddr>) -> Result<ConnectionId, Fault> {
        self.connect_recording(driver, local, Recording::Counts)
    }

    fn connect_recording(
        &self,
        driver: &mut Driver,
        local: Option<SocketAddr>,
        recording: Recording,
    ) -> Result<ConnectionId, Fault> {
        let failed = |error| Fault::of(Phase::Connect, error);
        let socket = open_socket(self.client.transport(), self.first_hop()).map_err(failed)?;
        if let Some(local) = local {
            socket.bind(&local.into()).map_err(failed)?;
        }
        let connection = Connection::client(self.client.clone(), recording);
        // A relay sends the PROXY protocol header itself, as a load balancer beside the server does.
        let preamble =
            Preamble { proxy_protocol: self.preamble.proxy_protocol.filter(|_| self.relay.is_none()), ..self.preamble };
        Ok(driver.connect_with(preamble, connection, socket, self.first_hop(), Timeout::Total(self.timeout)))
    }

    /// Rewrites the fault of an outcome, if it has one, to name the likely cause and the remedy. `port` is the client's on
    /// an emulated path.
    pub fn diagnose(&self, outcome: &mut Outcome, port: Option<u16>) {
        if let Some(port) = port {
            self.adopt_relays_error(outcome, port);
        }
        if let Some(fault) = outcome.fault.take() {
            outcome.fault =
                Some(diagnosis::diagnose(fault, outcome, &self.tls, self.client.transport(), self.preamble));
        }
    }

    /// Makes one connection and waits for it. The calling thread's CPU time counts as the client's, until the socket
    /// is to be closed and the TLS state freed.
    pub fn connect_once(&self) -> Attempt {
        self.connect_once_from(None)
    }

    /// Like [`Self::connect_once`]. A connection from an address on an emulated path records its writes.
    pub fn connect_once_from(&self, local: Option<SocketAddr>) -> Attempt {
        let recording = if local.is_some() { Recording::Writes } else { Recording::Counts };
        let driver = Driver::new(Options { batches_io: true, keeps_sockets: true, has_precise_timers: false });
        let (cpu_began, start) = (thread_cpu(), Instant::now());
        let run = || {
            let failed = |error| Fault::of(Phase::Connect, error);
            let mut driver = driver.map_err(failed)?;
            let (id, mut handshake_cpu) = (self.connect_recording(&mut driver, local, recording)?, None);
            loop {
                let (ended, cpu) = (driver.turn(None).map_err(failed)?.pop(), thread_cpu() - cpu_began);
                let outcome = ended.as_ref().map(|ended| &ended.outcome).or(driver.outcome(id));
                if outcome.is_some_and(|outcome| outcome.handshake_at.is_some()) {
                    handshake_cpu.get_or_insert(cpu);
                }
                if let Some(ended) = ended {
                    let starttls_cpu = ended.outcome.starttls.unwrap_or_default().thread_cpu;
                    return Ok::<_, Fault>(Outcome {
                        cpu: cpu - starttls_cpu,
                        handshake_cpu: handshake_cpu.map_or(Duration::ZERO, |cpu| cpu - starttls_cpu),
                        ..ended.outcome
                    });
                }
            }
        };
        let (mut client, mut server) = (run().unwrap_or_else(Outcome::from), Outcome::default());
        self.diagnose(&mut client, local.map(|local| local.port()));
        server.meter.sent = client.meter.received;
        Attempt { start, outcomes: Sides { client, server } }
    }

    /// What is `known` of the server, with the notes on its client and what its connections have shown. `None` until
    /// a target has presented a chain. One RSA key signs under the same scheme as another, so only its chain can tell
    /// that it is not the cell's `sig`.
    pub fn peer(&self, known: &Peer, cell: &Cell, algorithms: &Catalogue) -> Option<Result<Peer, EndStatus>> {
        let (compression, stapled) = (self.tls.server_compression(), self.tls.server_staple().is_some());
        let mut peer = Peer { compression, stapled, ..known.clone() };
        peer.assumptions.extend_from_slice(&self.notes.assumptions);
        peer.warnings.extend_from_slice(&self.notes.warnings);
        if cell.target().is_some() {
            peer.presented = key_algorithms(&self.tls.server_chain()?, algorithms);
            peer.client_certificate_unused = cell.client_chain.is_some() && !self.tls.client_certificate_requested();
        }
        Some(match (&cell.sig, peer.presented.first()) {
            (sig, Some(key)) if !sig.is_empty() && key != sig => {
                Err(EndStatus::failed(format!("the server's key is {key}, and {sig} was asked for")))
            }
            _ => Ok(peer),
        })
    }
}

/// Makes one ClientHello. The first key share also seeds the random generator, which takes many times a handshake.
fn warm_up(tls: &ClientContext) -> Result<(), pqshake_tls::Error> {
    // With nothing to read, the handshake ends in an error.
    let _ = tls.endpoint(None)?.handshake(&mut std::io::empty());
    Ok(())
}

fn default_timeout(cell: &Cell) -> Duration {
    let rtt = Duration::from_secs_f64(cell.network.path().map_or(0.0, |path| path.rtt_ms / 1e3));
    DEFAULT_TIMEOUT.max(40 * rtt) + 2 * cell.requests.saturating_sub(1) * rtt.max(REQUEST_TIME)
}

/// The key algorithm of each certificate of a chain in DER.
pub(crate) fn key_algorithms(chain: &[Vec<u8>], algorithms: &Catalogue) -> Vec<String> {
    let key = |der: &Vec<u8>| Certificate::from_der(der).map(|certificate| certificate.info(algorithms).key_algorithm);
    chain.iter().map(|der| key(der).unwrap_or_else(|_| "unknown".into())).collect()
}
