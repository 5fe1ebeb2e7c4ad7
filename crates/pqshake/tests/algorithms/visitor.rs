//! The client for other people's servers, against each stack's server.

use pqshake_catalogue::{Catalogue, Cipher};
use pqshake_tls::pki::{Blueprint, Chain, Keyring};
use pqshake_tls::{Config, Context, Role, Stack, Trust, Visitor, VisitorConfig, stacks};

use crate::pipes::Wire;

/// Whether the visitor says that it was asked for a certificate, once it has sent its Finished.
fn is_asked(stack: &dyn Stack, chain: &Chain, server_asks: bool, client_has_one: bool) -> bool {
    let catalogue = Catalogue::builtin();
    let groups = vec![catalogue.kex("X25519").unwrap()];
    let server = stack.configure(&Config {
        role: Role::Server,
        groups: groups.clone(),
        key_shares: 0,
        cipher: Cipher::default(),
        identity: Some(chain),
        peer: server_asks.then_some(chain),
        implementation: None,
        key_log: None,
        alpn: Vec::new(),
        early_data: false,
    });
    let visitor = Visitor::new(&VisitorConfig {
        groups,
        key_shares: 1,
        ciphers: &Cipher::ALL,
        schemes: chain.sig.schemes(),
        sigs: Vec::new(),
        identity: client_has_one.then_some(chain),
        name: "localhost",
        trust: Trust::Chain(chain),
        validates_once: false,
        alpn: Vec::new(),
        early_data: false,
    });
    let (visitor, server, wire) = (visitor.unwrap(), server.unwrap(), Wire::default());
    let [mut client, mut server] = [visitor.endpoint(None).unwrap(), server.endpoint(None).unwrap()];
    let [up, down] = &mut wire.ends();
    assert!(client.handshake(up).unwrap().is_pending() && server.handshake(down).unwrap().is_pending());
    assert!(!visitor.client_certificate_requested());
    assert!(client.handshake(up).unwrap().is_ready());
    visitor.client_certificate_requested()
}

#[test]
fn a_certificate_request_is_noticed_whether_or_not_the_client_has_a_certificate() {
    let catalogue = Catalogue::builtin();
    let sigs = [catalogue.sig("ECDSA-P256").unwrap(); 2];
    let chain = Keyring::default().build(&Blueprint::minimal(0).unwrap(), &sigs, 0).unwrap();
    for &stack in stacks() {
        for (server_asks, client_has_one) in [(false, false), (false, true), (true, false), (true, true)] {
            assert_eq!(is_asked(stack, &chain, server_asks, client_has_one), server_asks, "{}", stack.name());
        }
    }
}
