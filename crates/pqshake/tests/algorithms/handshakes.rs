//! A verified handshake for each algorithm, with both ends in this process.

use pqshake_catalogue::{Catalogue, Cipher, Kex, Sig, Source};
use pqshake_tls::pki::{Chain, ChainBuilder, ChainTemplate};
use pqshake_tls::{Config, Error, OPTIMIZED, PORTABLE, Role};

use crate::pipes::Wire;
use crate::{flipped, openssl, signatures};

/// The client runs portable code, and the server the fastest.
fn shake_hands(kex: &Kex, chain: &Chain) -> Result<(), Error> {
    let endpoint = |role, implementation| {
        let is_client = role == Role::Client;
        let config = Config {
            role,
            groups: vec![kex],
            key_shares: is_client.into(),
            cipher: Cipher::default(),
            identity: (!is_client).then_some(chain),
            peer: is_client.then_some(chain),
            implementation: Some(implementation),
            key_log: None,
            alpn: Vec::new(),
            early_data: false,
            extensions: Default::default(),
        };
        openssl().configure(&config)?.endpoint(None)
    };
    let (mut client, mut server) = (endpoint(Role::Client, PORTABLE)?, endpoint(Role::Server, OPTIMIZED)?);
    let wire = Wire::default();
    let [up, down] = &mut wire.ends();
    for last in [false, true] {
        assert_eq!(client.handshake(up)?.is_ready(), last);
        assert_eq!(server.handshake(down)?.is_ready(), last);
    }
    let negotiated = client.negotiated();
    assert_eq!(negotiated.group, Some(kex.about.tls_name.as_str()));
    assert_eq!(negotiated.peer_signature, Some(chain.sig.about.tls_name.as_str()));
    Ok(())
}

#[test]
fn every_key_exchange_completes() {
    let catalogue = Catalogue::builtin();
    let sigs = [catalogue.sig("Ed25519").unwrap(); 2];
    let chain = ChainBuilder::default().build(&ChainTemplate::minimal(0).unwrap(), &sigs, Default::default()).unwrap();
    for kex in catalogue.key_exchanges.iter().filter(|kex| kex.fits_in_tls()) {
        shake_hands(kex, &chain).unwrap_or_else(|error| panic!("{}: {error}", kex.about.name));
    }
}

fn check_signatures(sigs: impl Iterator<Item = Sig>) {
    let (catalogue, template, builder) =
        (Catalogue::builtin(), ChainTemplate::minimal(0).unwrap(), ChainBuilder::default());
    let (kex, other) = (catalogue.kex("X25519").unwrap(), catalogue.sig("Ed25519").unwrap());
    for sig in sigs {
        let [as_leaf, mut as_root] =
            [[&sig, other], [other, &sig]].map(|sigs| builder.build(&template, &sigs, Default::default()).unwrap());
        for chain in [&as_leaf, &as_root] {
            shake_hands(kex, chain).unwrap_or_else(|error| panic!("{}: {error}", sig.about.name));
        }
        // A certificate ends with its signature.
        as_root.sent[0] = flipped(&as_root.sent[0], as_root.sent[0].len() - sig.signature_bytes as usize / 4);
        let refusal = shake_hands(kex, &as_root).unwrap_err().to_string();
        let cause = match sig.about.source {
            Source::Composite => "half of the composite signature is not valid",
            _ => "certificate signature failure",
        };
        assert!(refusal.contains(cause), "{}: {refusal}", sig.about.name);
    }
}

#[test]
fn every_signature_completes_and_a_corrupted_one_is_refused() {
    check_signatures(signatures(false));
}

#[test]
fn every_slow_signature_completes_and_a_corrupted_one_is_refused() {
    check_signatures(signatures(true));
}
