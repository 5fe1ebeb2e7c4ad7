//! A loop that only calls rustls, with its own verifier.

use std::sync::Arc;
use std::time::Instant;

use pqshake_catalogue::{Kex, Sig};
use rustls::client::Resumption;
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, ClientConnection, Connection, RootCertStore, ServerConfig, ServerConnection};

use super::Handshake;
use crate::pipes::{Pipes, Wire};
use crate::support::Folder;

pub fn prepare(folder: &Folder, kex: &Kex, _: &Sig) -> Handshake {
    let groups = aws_lc_rs::ALL_KX_GROUPS.iter().filter(|group| u16::from(group.name()) == kex.about.code_point);
    let provider = Arc::new(CryptoProvider {
        cipher_suites: vec![aws_lc_rs::cipher_suite::TLS13_AES_256_GCM_SHA384],
        kx_groups: groups.copied().collect(),
        ..aws_lc_rs::default_provider()
    });
    let read = |name| CertificateDer::pem_file_iter(folder.path(name)).unwrap().map(Result::unwrap);
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(read("ca.pem"));
    let client = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions().unwrap();
    let mut client = client.with_root_certificates(roots).with_no_client_auth();
    client.resumption = Resumption::disabled();
    client.cert_decompressors.clear();
    let server = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let key = PrivateKeyDer::from_pem_file(folder.path("key.pem")).unwrap();
    let mut server = server.with_no_client_auth().with_single_cert(read("chain.pem").collect(), key).unwrap();
    (server.ticketer, server.send_tls13_tickets) = (aws_lc_rs::Ticketer::new().unwrap(), 1);

    let (client, server) = (Arc::new(client), Arc::new(server));
    Box::new(move || {
        let wire = Wire::default();
        let ([up, down], start) = (&mut wire.ends(), Instant::now());
        let mut client = ClientConnection::new(client.clone(), "localhost".try_into().unwrap()).unwrap().into();
        let mut server = ServerConnection::new(server.clone()).unwrap().into();
        assert!(!turn(&mut client, up) && !turn(&mut server, down) && turn(&mut client, up));
        let time = start.elapsed();
        assert!(turn(&mut server, down));
        time
    })
}

/// Whether the handshake is complete.
fn turn(connection: &mut Connection, pipes: &mut Pipes) -> bool {
    while connection.read_tls(pipes).is_ok() {
        connection.process_new_packets().unwrap();
    }
    while connection.wants_write() {
        connection.write_tls(pipes).unwrap();
    }
    !connection.is_handshaking()
}
