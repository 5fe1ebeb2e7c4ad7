//! What a caller asks of a TLS client or server.

use pqshake_catalogue::{Cipher, Kex, Scheme, Sig};

use crate::pki::Chain;
use crate::{Extensions, KeyLog, Role};

/// The settings of a client or a server that knows its peer's chain.
///
/// Every stack also speaks TLS 1.3 alone, and issues one ticket.
#[derive(Clone)]
pub struct Config<'a> {
    /// Whether the endpoints are clients or servers.
    pub role: Role,
    /// The key exchange groups, the preferred first.
    pub groups: Vec<&'a Kex>,
    /// The client sends a key share for this many of the first groups.
    pub key_shares: usize,
    /// The one cipher suite.
    pub cipher: Cipher,
    /// The chain that this side presents.
    pub identity: Option<&'a Chain>,
    /// The chain that the peer must present.
    pub peer: Option<&'a Chain>,
    /// Which implementation runs the algorithms: [`PORTABLE`](crate::PORTABLE), [`OPTIMIZED`](crate::OPTIMIZED) or an
    /// external provider's name. `None` prefers the stack's own, then pqshake's fastest, then a provider's.
    pub implementation: Option<&'a str>,
    /// Receives the secrets of every connection.
    pub key_log: Option<KeyLog>,
    /// The protocols for ALPN, the preferred first. With none, the extension is neither sent nor answered.
    pub alpn: Vec<&'static str>,
    /// A client with a ticket offers 0-RTT. A server accepts it, and caches its sessions to make each ticket
    /// single-use.
    pub early_data: bool,
    /// Certificate compression, stapling, ECH, and the client to imitate.
    pub extensions: Extensions<'a>,
}

/// The settings of a client of a server in another process, whose chain may not be known beforehand.
///
/// Its errors give a cause and a remedy in terms of the server and of pqshake's flags.
#[derive(Clone)]
pub struct ClientConfig<'a> {
    /// The key exchange groups, the preferred first.
    pub groups: Vec<&'a Kex>,
    /// The client sends a key share for this many of the first groups. Zero forces a HelloRetryRequest, on a stack
    /// that [can omit them](crate::Stack::can_omit_key_shares).
    pub key_shares: usize,
    /// The cipher suites, the preferred first.
    pub ciphers: &'a [Cipher],
    /// The server may sign the handshake with these. The ClientHello lists them in this order, and then the
    /// `rsa_pkcs1_*` schemes, which serve certificates alone.
    pub schemes: Vec<Scheme>,
    /// The algorithms that the client must be able to verify, in the handshake and the chain, besides the stack's own.
    pub sigs: Vec<&'a Sig>,
    /// The chain to present if the server asks for one (mTLS).
    pub identity: Option<&'a Chain>,
    /// The host name or IP address that the server's certificate must be valid for. A host name is also sent as SNI.
    pub name: &'a str,
    /// Which chains the client accepts.
    pub trust: Trust<'a>,
    /// What a load generator leaves out. Any other client has `None`, and does all that its library usually does.
    pub savings: Option<Savings>,
    /// Which implementation runs the algorithms, as in [`Config::implementation`].
    pub implementation: Option<&'a str>,
    /// The protocols for ALPN, the preferred first. With none, the extension is not sent.
    pub alpn: Vec<&'static str>,
    /// A connection with a ticket offers 0-RTT, if the ticket allows it.
    pub early_data: bool,
    /// Certificate compression, stapling, ECH, and the client to imitate.
    pub extensions: Extensions<'a>,
}

/// The work that a load generator's client leaves out, none of which changes the server's.
///
/// A chain that was validated is not validated again, though each handshake's own signature is still checked. On rustls,
/// the secrets that no connection uses are not derived.
#[derive(Clone, Copy, Debug, Default)]
pub struct Savings {
    /// No connection will resume, so the client needs no valid tickets.
    pub never_resumes: bool,
    /// Every ClientHello has the same key shares, on a stack that [can do that](crate::Stack::can_reuse_key_shares).
    pub reuses_key_shares: bool,
}

/// Which chains an endpoint accepts from its peer.
#[derive(Clone, Copy)]
pub enum Trust<'a> {
    /// Any chain, for any name. rustls skips the handshake's own signature too, which the other stacks cannot.
    Insecure,
    /// A chain under one of these roots, which are DER. A server may also present one of them as its leaf.
    Roots(&'a [Vec<u8>]),
    /// A chain under the root of this one, which the peer was given.
    Chain(&'a Chain),
}

/// The roots that this system trusts, as DER.
pub fn system_roots() -> Vec<Vec<u8>> {
    rustls_native_certs::load_native_certs().certs.iter().map(|root| root.to_vec()).collect()
}
