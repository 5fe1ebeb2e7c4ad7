//! Fetches the chain of a server that has no TLS 1.3. Nothing else in pqshake speaks an older version.

use std::io::{Read, Write};
use std::net::IpAddr;

use openssl::ssl::{Ssl, SslContext, SslMethod, SslVersion};

/// The certificates, as DER, that the server sends for this name in a handshake of TLS 1.2; `None` if it completes
/// none. They are not verified.
pub fn tls12_chain(stream: impl Read + Write, name: &str) -> Option<Vec<Vec<u8>>> {
    let mut context = SslContext::builder(SslMethod::tls_client()).ok()?;
    context.set_max_proto_version(Some(SslVersion::TLS1_2)).ok()?;
    let mut ssl = Ssl::new(&context.build()).ok()?;
    if name.parse::<IpAddr>().is_err() {
        ssl.set_hostname(name).ok()?;
    }
    let connection = ssl.connect(stream).ok()?;
    connection.ssl().peer_cert_chain()?.iter().map(|certificate| certificate.to_der().ok()).collect()
}
