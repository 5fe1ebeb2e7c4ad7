//! Turns a configuration into an `SSL_CTX`.

use openssl::ssl::{
    AlpnError, Ssl, SslContext, SslContextBuilder, SslMethod, SslMode, SslOptions, SslSession, SslSessionCacheMode,
    SslVerifyMode, SslVersion, select_next_proto,
};
use openssl::x509::X509PurposeId;
use openssl::x509::verify::{X509CheckFlags, X509VerifyFlags};
use pqshake_catalogue::AlgorithmInfo;
use pqshake_crypto::Code;
use pqshake_provider::constants::{SSL_OP_NO_RX_CERTIFICATE_COMPRESSION, SSL_OP_NO_TX_CERTIFICATE_COMPRESSION};

use super::connection::Connection;
use super::ffi::{self, Library};
use super::missing;
use super::suite::Suite;
use crate::early::{self, MAX_EARLY_BYTES};
use crate::endpoint::MAX_SESSIONS;
use crate::pki::Chain;
use crate::{Config, Context, Endpoint, Error, Role, Ticket};

/// The most that a Certificate message can hold.
const MAX_CHAIN_BYTES: u32 = 1 << 24;

/// A user's own OpenSSL may have compression, and would then offer it.
const NO_CERTIFICATE_COMPRESSION: u64 = SSL_OP_NO_TX_CERTIFICATE_COMPRESSION | SSL_OP_NO_RX_CERTIFICATE_COMPRESSION;

pub(super) struct OpenSslContext {
    suite: &'static Suite,
    context: SslContext,
    role: Role,
    server_name: Option<String>,
    early_data: bool,
}

impl OpenSslContext {
    pub fn new(suite: &'static Suite, config: &Config) -> Result<Self, Error> {
        let library = &suite.library;
        let method = match config.role {
            Role::Client => SslMethod::tls_client(),
            Role::Server => SslMethod::tls_server(),
        };
        let mut builder = library.ssl_context(method, MAX_CHAIN_BYTES.into())?;
        builder.set_min_proto_version(Some(SslVersion::TLS1_3))?;
        builder.set_ciphersuites(config.cipher.name())?;
        builder.set_options(SslOptions::from_bits_retain(NO_CERTIFICATE_COMPRESSION));
        builder.set_mode(SslMode::ENABLE_PARTIAL_WRITE | SslMode::ACCEPT_MOVING_WRITE_BUFFER | SslMode::NO_AUTO_CHAIN);
        // One read for all that has arrived, as nginx does, in place of two for each record.
        builder.set_read_ahead(true);
        builder.set_session_cache_mode(SslSessionCacheMode::OFF);
        builder.set_session_id_context(b"pqshake")?;
        builder.set_num_tickets(1)?;
        if let Some(log) = config.key_log.clone() {
            builder.set_keylog_callback(move |_, line| log.push(line));
        }
        if [config.identity, config.peer].into_iter().flatten().any(|chain| chain.lenient) {
            builder.set_security_level(0);
        }

        if config.early_data && config.role == Role::Server {
            builder.set_max_early_data(MAX_EARLY_BYTES)?;
            builder.set_session_cache_mode(SslSessionCacheMode::SERVER);
            builder.set_session_cache_size(MAX_SESSIONS as i32);
        }

        set_algorithms(&mut builder, config)?;
        set_protocols(&mut builder, config)?;
        if let Some(chain) = config.identity {
            present(library, &mut builder, chain)?;
        }
        let server_name = config.peer.and_then(|chain| chain.host.clone()).filter(|_| config.role == Role::Client);
        if let Some(chain) = config.peer {
            demand(library, &mut builder, chain, server_name.as_deref())?;
        }
        // Server Name Indication carries no addresses.
        let server_name = server_name.filter(|name| name.parse::<std::net::IpAddr>().is_err());
        Ok(Self { suite, context: builder.build(), role: config.role, server_name, early_data: config.early_data })
    }
}

impl Context for OpenSslContext {
    fn endpoint(&self, ticket: Option<Ticket>) -> Result<Box<dyn Endpoint>, Error> {
        let mut ssl = Ssl::new(&self.context)?;
        match self.role {
            Role::Client => ssl.set_connect_state(),
            Role::Server => ssl.set_accept_state(),
        }
        if let Some(name) = &self.server_name {
            ssl.set_hostname(name)?;
        }
        let session = ticket.and_then(|ticket| ticket.0.downcast::<SslSession>().ok());
        if let Some(session) = &session {
            ffi::offer_session(&mut ssl, session)?;
        }
        let is_early = self.early_data && (self.role == Role::Server || session.is_some());
        Ok(early::boxed(Connection::new(ssl, session.map(|session| *session))?, is_early.then_some(self.role)))
    }

    fn code(&self, algorithm: &AlgorithmInfo) -> Code {
        self.suite.code(algorithm)
    }
}

fn set_algorithms(builder: &mut SslContextBuilder, config: &Config) -> Result<(), Error> {
    // Each is tried alone first, because OpenSSL does not say which entry of a list it refused.
    let mut groups = Vec::new();
    for (index, kex) in config.groups.iter().enumerate() {
        builder.set_groups_list(&kex.about.tls_name).map_err(|_| missing(&kex.about, "TLS group"))?;
        groups.push(format!("{}{}", if index < config.key_shares { "*" } else { "" }, kex.about.tls_name));
    }
    builder.set_groups_list(&groups.join(":"))?;

    let mut schemes = Vec::new();
    for chain in [config.peer, config.identity].into_iter().flatten() {
        let about = &chain.sig.about;
        builder.set_sigalgs_list(&about.tls_name).map_err(|_| {
            let (lack, version) = (missing(about, "TLS signature scheme"), about.min_openssl_version());
            Error::Unsupported(format!("{lack}; that needs a full build of OpenSSL {version} or later"))
        })?;
        schemes.push(about.tls_name.as_str());
    }
    schemes.dedup();
    Ok(builder.set_sigalgs_list(&schemes.join(":"))?)
}

fn set_protocols(builder: &mut SslContextBuilder, config: &Config) -> Result<(), Error> {
    let list: Vec<u8> = config.alpn.iter().flat_map(|name| [&[name.len() as u8], name.as_bytes()].concat()).collect();
    match config.role {
        _ if list.is_empty() => {}
        Role::Client => builder.set_alpn_protos(&list)?,
        Role::Server => {
            let list = &*list.leak();
            builder.set_alpn_select_callback(|_, offer| select_next_proto(list, offer).ok_or(AlpnError::ALERT_FATAL));
        }
    }
    Ok(())
}

fn present(library: &'static Library, builder: &mut SslContextBuilder, chain: &Chain) -> Result<(), Error> {
    for (index, der) in chain.sent.iter().enumerate() {
        let certificate = library.certificate(der)?;
        match index {
            0 => builder.set_certificate(&certificate)?,
            _ => builder.add_extra_chain_cert(certificate)?,
        }
    }
    let key = library.private_key(&chain.key)?;
    Ok(builder.set_private_key(&key)?)
}

fn demand(
    library: &'static Library,
    builder: &mut SslContextBuilder,
    chain: &Chain,
    name: Option<&str>,
) -> Result<(), Error> {
    builder.set_verify(SslVerifyMode::PEER | SslVerifyMode::FAIL_IF_NO_PEER_CERT);
    builder.cert_store_mut().add_cert(library.certificate(&chain.anchor)?)?;
    let checks = builder.verify_param_mut();
    if let Some(name) = name {
        checks.set_hostflags(X509CheckFlags::NO_PARTIAL_WILDCARDS);
        match name.parse() {
            Ok(address) => checks.set_ip(address)?,
            Err(_) => checks.set_host(name)?,
        }
    }
    if chain.lenient {
        checks.set_flags(
            X509VerifyFlags::NO_CHECK_TIME | X509VerifyFlags::PARTIAL_CHAIN | X509VerifyFlags::IGNORE_CRITICAL,
        )?;
        checks.set_purpose(X509PurposeId::ANY)?;
    }
    // Nobody checks a root's own signature, but a self-signed leaf has no other.
    if chain.sent.first() == Some(&chain.anchor) {
        checks.set_flags(X509VerifyFlags::CHECK_SS_SIGNATURE)?;
    }
    Ok(())
}
