//! wolfSSL's contexts and connections as ours.

use std::sync::Arc;
use std::task::Poll;

use pqshake_catalogue::AlgorithmInfo;
use pqshake_crypto::Code;
use pqshake_wolf as wolf;

use super::{code, missing, wolfcrypt};
use crate::early::{self, EarlyCalls};
use crate::endpoint::{Names, unless_blocked};
use crate::{Config, Context, Endpoint, Error, Negotiated, Role, Ticket, Transport};

const NO_EARLY_SERVER: &str = "a wolfSSL server accepts 0-RTT only from its session cache, which this build keeps at one entry; \
                               use wolfSSL as the client alone";

pub(super) struct WolfContext {
    context: wolf::Context,
    names: Arc<Names>,
    lenient: bool,
    early_data: bool,
}

struct Connection {
    tls: wolf::Connection,
    names: Arc<Names>,
    lenient: bool,
}

fn refused(what: &'static str) -> impl Fn(wolf::Error) -> Error {
    move |error| Error::Unsupported(format!("wolfSSL does not take {what}: {error}"))
}

impl WolfContext {
    pub fn new(config: &Config) -> Result<Self, Error> {
        if let Some(sig) = config.signatures().find(|sig| wolfcrypt::signature(sig).is_none()) {
            return Err(missing(&sig.about));
        }
        if config.early_data && config.role == Role::Server {
            return Err(Error::Unsupported(NO_EARLY_SERVER.into()));
        }
        let mut context = wolf::Context::new(config.role == Role::Server).map_err(refused("its settings"))?;
        // Each is tried alone first, because wolfSSL does not say which entry of a list it refused.
        for kex in &config.groups {
            context.set_groups(&[kex.about.code_point], 0).map_err(|_| missing(&kex.about))?;
        }
        let groups: Vec<_> = config.groups.iter().map(|kex| kex.about.code_point).collect();
        context.set_groups(&groups, config.key_shares).map_err(refused("these groups"))?;

        if let Some(chain) = config.identity {
            context.present(&chain.sent.concat(), &chain.key).map_err(refused("this chain and key"))?;
        }
        if let Some(chain) = config.peer {
            context.demand(&chain.anchor, chain.lenient).map_err(refused("this root"))?;
            if let Some(host) = chain.host.as_ref().filter(|_| config.role == Role::Client) {
                context.set_host(host).map_err(refused("this host name"))?;
            }
        }
        let chains = [config.peer, config.identity].into_iter().flatten();
        let mut schemes: Vec<_> = chains.map(|chain| chain.sig.about.code_point).collect();
        schemes.dedup();
        context.set_suite(config.cipher.name(), &schemes).map_err(refused("this cipher suite"))?;
        if let Some(log) = config.key_log.clone() {
            context.secret_log = Some(Arc::new(move |label, random, secret| log.add(label, random, secret)));
        }
        context.alpn = config.alpn.join(",");
        let lenient = config.peer.is_some_and(|chain| chain.lenient);
        Ok(Self { context, names: Arc::new(Names::of(config)), lenient, early_data: config.early_data })
    }
}

impl Context for WolfContext {
    fn endpoint(&self, ticket: Option<Ticket>) -> Result<Box<dyn Endpoint>, Error> {
        let session = ticket.as_ref().and_then(|ticket| ticket.0.downcast_ref());
        let tls = wolf::Connection::new(&self.context, session).map_err(|error| Error::Protocol(error.to_string()))?;
        let is_early = self.early_data && session.is_some();
        let connection = Connection { tls, names: self.names.clone(), lenient: self.lenient };
        Ok(early::boxed(connection, is_early.then_some(Role::Client)))
    }

    fn code(&self, algorithm: &AlgorithmInfo) -> Code {
        code(algorithm)
    }
}

impl Connection {
    fn outcome<T>(&self, result: Result<T, wolf::Error>) -> Result<Poll<T>, Error> {
        Err(match result {
            Ok(value) => return Ok(Poll::Ready(value)),
            Err(wolf::Error::Io(error)) => return Ok(unless_blocked(Err(error))?),
            Err(wolf::Error::Closed) => Error::closed(),
            Err(wolf::Error::Limit(limit)) => Error::Limit(limit),
            Err(error @ wolf::Error::Chain(_)) if self.lenient => Error::own_chain(error),
            Err(error @ (wolf::Error::Chain(_) | wolf::Error::Forged(_))) => Error::Certificate(error.to_string()),
            Err(error @ wolf::Error::Other(_)) => Error::Protocol(error.to_string()),
        })
    }
}

impl Endpoint for Connection {
    fn handshake(&mut self, mut transport: &mut dyn Transport) -> Result<Poll<()>, Error> {
        let result = self.tls.handshake(&mut transport);
        self.outcome(result)
    }

    fn read(&mut self, mut transport: &mut dyn Transport, buffer: &mut [u8]) -> Result<Poll<usize>, Error> {
        let result = self.tls.read(&mut transport, buffer);
        self.outcome(result)
    }

    fn write(&mut self, mut transport: &mut dyn Transport, bytes: &[u8]) -> Result<Poll<usize>, Error> {
        let result = self.tls.write(&mut transport, bytes);
        self.outcome(result)
    }

    fn close(&mut self, mut transport: &mut dyn Transport) {
        let _ = self.tls.shut_down(&mut transport);
    }

    fn negotiated(&self) -> Negotiated<'_> {
        let [group, cipher, peer_scheme] = self.tls.code_points();
        let named = self.names.negotiated(group, cipher, peer_scheme, self.tls.resumed());
        Negotiated { alpn: self.names.protocol(self.tls.alpn()), early: self.tls.accepted_early_data(), ..named }
    }

    fn take_ticket(&mut self) -> Option<Ticket> {
        Some(Ticket(Box::new(self.tls.take_session()?)))
    }
}

impl EarlyCalls for Connection {
    fn write_early(&mut self, mut transport: &mut dyn Transport, bytes: &[u8]) -> Result<Poll<usize>, Error> {
        let result = self.tls.write_early(&mut transport, bytes);
        self.outcome(result)
    }

    fn read_early(&mut self, _: &mut dyn Transport, _: &mut [u8]) -> Result<Poll<usize>, Error> {
        Err(Error::Unsupported(NO_EARLY_SERVER.into()))
    }
}
