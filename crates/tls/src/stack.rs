//! What a TLS library must offer to be measured.

use std::sync::Arc;

use pqshake_catalogue::{AlgorithmInfo, Compression, Kex, Sig};
use pqshake_crypto::{Implementation, ImplementationInfo, Kem, Signature};

use crate::quic::Quic;
use crate::remote::RemoteServer;
use crate::settings::Settings;
use crate::{ClientConfig, Config, Endpoint, Error, Ticket};

/// The adapter for one TLS library.
pub trait Stack: Sync {
    /// The name that `--stack` takes.
    fn name(&self) -> &'static str;

    /// The library's version, and how it was built.
    fn build(&self) -> Build;

    /// A key exchange for use outside TLS, in the implementation that a handshake would run. See
    /// [`Config::implementation`].
    fn kem(&self, kex: &Kex, implementation: Option<&str>) -> Result<Implementation<dyn Kem>, Error>;

    /// A signature algorithm for use outside TLS, in the implementation that a handshake would run.
    fn signature(&self, sig: &Sig, implementation: Option<&str>) -> Result<Implementation<dyn Signature>, Error>;

    /// Whether a client can offer this group.
    fn supports_group(&self, kex: &Kex) -> bool {
        kex.fits_in_tls() && self.kem(kex, None).is_ok()
    }

    /// Whether a client can offer the schemes of this algorithm, and verify a handshake that is signed with it.
    fn supports_signature(&self, sig: &Sig) -> bool {
        self.signature(sig, None).is_ok()
    }

    /// Whether a client with [`Trust::Insecure`](crate::Trust::Insecure) skips the signature in CertificateVerify too.
    /// Such a client can offer a scheme that it does not [support](Self::supports_signature).
    fn can_skip_handshake_signature(&self) -> bool {
        false
    }

    /// Whether a client can send the same key shares in every ClientHello.
    fn can_reuse_key_shares(&self) -> bool {
        false
    }

    /// Whether a client can send a ClientHello with no key share.
    fn can_omit_key_shares(&self) -> bool {
        true
    }

    /// Orders these groups for an offer with as few key shares as a client can send, and returns how many that is.
    fn fewest_key_shares<'a>(&self, groups: Vec<&'a Kex>) -> (Vec<&'a Kex>, usize) {
        (groups, usize::from(!self.can_omit_key_shares()))
    }

    /// Whether a server that asks for a client certificate issues session tickets.
    fn issues_tickets_with_mtls(&self) -> bool {
        true
    }

    /// Whether a client has all of certificate compression, OCSP stapling and ECH.
    fn has_optional_extensions(&self) -> bool {
        true
    }

    /// The usual length of the data of its GREASE ECH extension, if it picks one of several for each connection.
    fn usual_ech_grease_bytes(&self) -> Option<u64> {
        None
    }

    /// Whether a client verifies an intermediate that it holds in each handshake.
    fn verifies_held_intermediates(&self) -> bool {
        true
    }

    /// The size of the buffer through which it writes a flight: 0 if each record is a write, and `None` if all are one.
    fn write_buffer_bytes(&self) -> Option<u64> {
        None
    }

    /// Describes the default limit that a handshake message of this name and size exceeds, if the adapter lifts it.
    fn lifted_limit(&self, _message: &str, _bytes: u64) -> Option<String> {
        None
    }

    /// Does all the work that connections can share. Adapters implement this, and callers use the two methods below.
    fn context(&self, settings: &Settings) -> Result<Box<dyn Context>, Error>;

    /// Makes the context of a client or a server that knows its peer's chain.
    fn configure(&self, config: &Config) -> Result<Box<dyn Context>, Error> {
        self.context(&Settings::local(config))
    }

    /// Makes the context of a client of a server in another process.
    fn client(&self, config: &ClientConfig) -> Result<ClientContext, Error> {
        if config.savings.is_some_and(|savings| savings.reuses_key_shares) && !self.can_reuse_key_shares() {
            let reason = format!("{} cannot reuse a key share; add --client-stack rustls", self.name());
            return Err(Error::Unsupported(reason));
        }
        let server = Arc::new(RemoteServer::new(config)?);
        let settings = Settings::remote(config, server.clone());
        Ok(ClientContext { context: self.context(&settings)?, server, sends_sni: settings.sni().is_some() })
    }
}

/// The settings that many connections share, as an `SSL_CTX` holds them. Several threads may use one at once.
pub trait Context: Send + Sync {
    /// Makes one end of a new connection. A client that is given a ticket offers to resume with it.
    fn endpoint(&self, ticket: Option<Ticket>) -> Result<Box<dyn Endpoint>, Error>;

    /// Describes the implementation of an algorithm that its endpoints run.
    fn info(&self, algorithm: &AlgorithmInfo) -> ImplementationInfo;

    /// The same settings as the cryptography of QUIC connections.
    fn quic(&self) -> Result<Quic, Error> {
        Err(Error::Unsupported("pqshake's QUIC is quinn, which runs on rustls and OpenSSL; use --stack rustls".into()))
    }
}

/// The version and build of a TLS library, as results record them.
pub struct Build {
    /// The library's name and version, such as `rustls 0.23.49`.
    pub version: String,
    /// Whether pqshake compiled it, and did not link the user's own.
    pub vendored: bool,
    /// The compiler flags or build options.
    pub options: String,
    /// The CPU features that the library says it uses. Empty if it does not say.
    pub cpu_settings: String,
}

/// The context of a client of a server in another process, with what its connections have learnt of that server.
pub struct ClientContext {
    context: Box<dyn Context>,
    server: Arc<RemoteServer>,
    sends_sni: bool,
}

impl Context for ClientContext {
    fn endpoint(&self, ticket: Option<Ticket>) -> Result<Box<dyn Endpoint>, Error> {
        self.context.endpoint(ticket)
    }

    fn info(&self, algorithm: &AlgorithmInfo) -> ImplementationInfo {
        self.context.info(algorithm)
    }

    fn quic(&self) -> Result<Quic, Error> {
        self.context.quic()
    }
}

impl ClientContext {
    /// The first chain that the client accepted, as DER and as sent.
    pub fn server_chain(&self) -> Option<Vec<Vec<u8>>> {
        self.server.first_chain()
    }

    /// How the server first compressed its certificates, if it has.
    pub fn server_compression(&self) -> Compression {
        self.server.compression.get().copied().unwrap_or_default()
    }

    /// The first OCSP response that the server stapled, as DER.
    pub fn server_staple(&self) -> Option<&[u8]> {
        self.server.staple.get().map(Vec::as_slice)
    }

    /// Whether the server has sent a CertificateRequest, whether or not the client has a certificate. A resumed
    /// handshake has none.
    pub fn client_certificate_requested(&self) -> bool {
        self.server.client_auth.was_requested()
    }

    /// Whether the ClientHello has SNI, which it lacks when the server is named by an IP address.
    pub fn sends_sni(&self) -> bool {
        self.sends_sni
    }

    /// Whether a handshake failed because the CertificateRequest had no signature scheme for the client's key.
    pub fn client_key_was_unusable(&self) -> bool {
        self.server.client_auth.mismatch().is_some()
    }
}
