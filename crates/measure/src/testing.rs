//! What the crate's tests share.

use std::sync::Arc;

use pqshake_catalogue::Catalogue;
use pqshake_results::Cell;
use pqshake_tls::pki::{ChainBuilder, ChainTemplate};
use proptest::test_runner::{Config, RngSeed};

use crate::handshakes::Fixture;

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Each call makes a new chain.
pub fn fixture(cell: Cell) -> Fixture {
    let catalogue = Catalogue::builtin();
    let sigs = [catalogue.sig(&cell.sig).unwrap(); 3];
    let chain = Arc::new(
        ChainBuilder::default().build(&ChainTemplate::minimal(1).unwrap(), &sigs, Default::default()).unwrap(),
    );
    let client_chain = cell.client_chain.as_ref().map(|_| chain.clone());
    Fixture {
        ech_key: None,
        request: Default::default(),
        kex: catalogue.kex(&cell.kex).unwrap().clone(),
        chain,
        client_chain,
        cell,
        algorithms: Arc::new(catalogue),
    }
}
