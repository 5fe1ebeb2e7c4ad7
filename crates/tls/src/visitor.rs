//! A client for servers whose chain is not known beforehand. It runs on rustls, the fastest stack here.

use pqshake_catalogue::{Cipher, Kex, Scheme, Sig};

use crate::Error;
use crate::pki::Chain;

#[derive(Clone)]
pub struct VisitorConfig<'a> {
    pub groups: Vec<&'a Kex>,
    /// It sends a key share for this many of the first groups, which may be none.
    pub key_shares: usize,
    pub ciphers: &'a [Cipher],
    /// The server may sign the handshake with these. The ClientHello lists them in this order.
    pub schemes: Vec<Scheme>,
    /// It checks signatures of these algorithms, in the handshake and the chain, besides those that rustls has.
    pub sigs: Vec<&'a Sig>,
    pub identity: Option<&'a Chain>,
    /// A host name or an address.
    pub name: &'a str,
    pub trust: Trust<'a>,
    /// A chain that was validated is not validated again. Each handshake's own signature is still checked.
    pub validates_once: bool,
    /// These two are as in [`crate::Config`].
    pub alpn: Vec<&'static str>,
    pub early_data: bool,
}

#[derive(Clone, Copy)]
pub enum Trust<'a> {
    /// No chain, name or signature is checked.
    Blind,
    /// As DER. A server may also present one of them as its leaf.
    Roots(&'a [Vec<u8>]),
    /// The one that the server was given.
    Chain(&'a Chain),
}

/// As DER.
pub fn system_roots() -> Vec<Vec<u8>> {
    rustls_native_certs::load_native_certs().certs.iter().map(|root| root.to_vec()).collect()
}

pub fn check_name(name: &str) -> Result<(), Error> {
    crate::rustls::server_name(name).map(drop)
}
