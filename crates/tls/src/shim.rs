//! SHIM
use pqshake_catalogue::{AlgorithmInfo, Cipher, Kex, Scheme, Sig};

use crate::{ClientConfig, ClientContext, Context, Endpoint, Error, Stack, Ticket, Trust, pki::Chain, rustls::Rustls};

#[derive(Clone)]
pub struct VisitorConfig<'a> {
    pub groups: Vec<&'a Kex>,
    pub key_shares: usize,
    pub ciphers: &'a [Cipher],
    pub schemes: Vec<Scheme>,
    pub sigs: Vec<&'a Sig>,
    pub identity: Option<&'a Chain>,
    pub name: &'a str,
    pub trust: Trust<'a>,
    pub validates_once: bool,
    pub alpn: Vec<&'static str>,
    pub early_data: bool,
}

pub struct Visitor(Box<dyn ClientContext>);

impl Visitor {
    pub fn new(config: &VisitorConfig) -> Result<Self, Error> {
        let VisitorConfig {
            groups,
            key_shares,
            ciphers,
            schemes,
            sigs,
            identity,
            name,
            trust,
            validates_once,
            alpn,
            early_data,
        } = config.clone();
        let implementation = None;
        Rustls
            .client(&ClientConfig {
                groups,
                key_shares,
                ciphers,
                schemes,
                sigs,
                identity,
                name,
                trust,
                validates_once,
                implementation,
                alpn,
                early_data,
            })
            .map(Self)
    }
    pub fn exchanges(kex: &Kex) -> bool {
        Rustls.supports_group(kex)
    }
    pub fn verifies(sig: &Sig) -> bool {
        Rustls.supports_signature(sig)
    }
}

impl std::ops::Deref for Visitor {
    type Target = dyn ClientContext;
    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl Context for Visitor {
    fn endpoint(&self, ticket: Option<Ticket>) -> Result<Box<dyn Endpoint>, Error> {
        self.0.endpoint(ticket)
    }
    fn code(&self, algorithm: &AlgorithmInfo) -> pqshake_crypto::Code {
        self.0.code(algorithm)
    }
    fn quic(&self) -> Result<crate::quic::Quic, Error> {
        self.0.quic()
    }
}
