//! What the crate's tests share.

use std::sync::Arc;

use pqshake_catalogue::{Catalogue, Cipher, StandardisationStatus};
use pqshake_results::{Cell, ChainOrigin, ChainSpec, Handshake, Network, Offer, Sides, Transport};
use pqshake_tls::pki::{Blueprint, Keyring};
use proptest::test_runner::{Config, RngSeed};

use crate::handshakes::Fixture;

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn cell() -> Cell {
    Cell {
        step: None,
        kex: "X25519".into(),
        sig: "ECDSA-P256".into(),
        standing: StandardisationStatus::Standard,
        implementation: None,
        stacks: Sides::each(|_| "openssl".into()),
        chain: ChainSpec { origin: ChainOrigin::Generated, tiers: Vec::new(), intermediates: 1, scts: 0 },
        client_chain: None,
        transport: Transport::Tcp,
        http: Default::default(),
        validation: Default::default(),
        handshake: Handshake::Full,
        offer: Offer::Single,
        cipher: Cipher::default(),
        network: Network::Memory,
        requests: 1,
        response_bytes: 0,
        upload_bytes: 0,
        server: None,
        insecure: false,
        resumed_percent: None,
    }
}

/// Each call makes a new chain.
pub fn fixture(cell: Cell) -> Fixture {
    let catalogue = Catalogue::builtin();
    let sigs = [catalogue.sig(&cell.sig).unwrap(); 3];
    let chain = Arc::new(Keyring::default().build(&Blueprint::minimal(1).unwrap(), &sigs, 0).unwrap());
    let client_chain = cell.client_chain.as_ref().map(|_| chain.clone());
    Fixture {
        kex: catalogue.kex(&cell.kex).unwrap().clone(),
        chain,
        client_chain,
        cell,
        algorithms: Arc::new(catalogue),
    }
}
