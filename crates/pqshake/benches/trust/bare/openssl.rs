//! A loop that only calls OpenSSL.

use std::time::Instant;

use openssl::ssl::{
    Ssl, SslContext, SslFiletype, SslMethod, SslMode, SslOptions, SslSessionCacheMode, SslStream, SslVerifyMode,
    SslVersion,
};
use pqshake_catalogue::{Kex, Sig};
use pqshake_provider::constants::SSL_OP_NO_RX_CERTIFICATE_COMPRESSION;

use super::Handshake;
use crate::pipes::Wire;
use crate::support::Folder;

pub fn prepare(folder: &Folder, kex: &Kex, sig: &Sig) -> Handshake {
    let [client, server] = contexts(folder, &kex.about.tls_name, &sig.about.tls_name);
    Box::new(move || {
        let wire = Wire::default();
        let ([up, down], start) = (wire.ends(), Instant::now());
        let mut client = SslStream::new(Ssl::new(&client).unwrap(), up).unwrap();
        let mut server = SslStream::new(Ssl::new(&server).unwrap(), down).unwrap();
        assert!(client.connect().is_err() && server.accept().is_err(), "each waits for the other");
        client.connect().unwrap();
        let time = start.elapsed();
        server.accept().unwrap();
        time
    })
}

/// The client's and the server's, with pqshake's default settings.
fn contexts(folder: &Folder, kex: &str, sig: &str) -> [SslContext; 2] {
    let [mut client, mut server] = [SslMethod::tls_client(), SslMethod::tls_server()].map(|method| {
        let mut builder = SslContext::builder(method).unwrap();
        builder.set_min_proto_version(Some(SslVersion::TLS1_3)).unwrap();
        builder.set_ciphersuites("TLS_AES_256_GCM_SHA384").unwrap();
        builder.set_groups_list(kex).and(builder.set_sigalgs_list(sig)).and(builder.set_num_tickets(1)).unwrap();
        builder.set_session_cache_mode(SslSessionCacheMode::OFF);
        builder.set_mode(SslMode::NO_AUTO_CHAIN);
        builder.set_read_ahead(true);
        builder
    });
    client.set_options(SslOptions::from_bits_retain(SSL_OP_NO_RX_CERTIFICATE_COMPRESSION));
    client.set_verify(SslVerifyMode::PEER);
    client.set_ca_file(folder.path("ca.pem")).and(client.verify_param_mut().set_host("localhost")).unwrap();
    server.set_certificate_chain_file(folder.path("chain.pem")).unwrap();
    server.set_private_key_file(folder.path("key.pem"), SslFiletype::PEM).unwrap();
    [client.build(), server.build()]
}
