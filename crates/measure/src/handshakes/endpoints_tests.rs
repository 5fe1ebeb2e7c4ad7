//! A peer that does something else than the cell asks for must fail the sample.

use std::task::Poll;

use pqshake_catalogue::{AlgorithmInfo, Cipher, Compression, Ech};
use pqshake_crypto::ImplementationInfo;
use pqshake_results::{Cause, ChainSpec, Failure, Offer, Phase, Sample};
use pqshake_tls::{Endpoint, Negotiated, Ticket, Transport};

use super::*;
use crate::handshakes::sample::sample;
use crate::testing::fixture;

fn connect(endpoints: &Endpoints) -> Sample {
    sample(&endpoints.connect(&mut MemoryLink::default(), Recording::Counts), None)
}

/// The failure when a cell's checks meet the endpoints of another cell.
fn failure(asked: Cell, actual: Cell) -> Failure {
    let (asked, actual) = (fixture(asked), Endpoints::new(&fixture(actual), None).unwrap());
    let expected = Endpoints::new(&asked, None).unwrap().expected().clone();
    let contexts = Sides::each(|side| actual.context(side).clone());
    let sample = connect(&Endpoints::with_contexts(contexts, expected, actual.notes, &asked).unwrap());
    assert_eq!(sample.handshake_ns, None);
    *sample.failure.unwrap()
}

#[test]
fn a_server_that_quietly_picks_x25519_fails_the_sample_and_both_groups_are_named() {
    let browser = Cell { offer: Offer::Browser, ..Cell::default() };
    let failure = failure(Cell { kex: "X25519MLKEM768".into(), ..browser.clone() }, browser);
    assert_eq!(failure.cause, Cause::Mismatch);
    assert_eq!(failure.detail, "the group was x25519, and X25519MLKEM768 was asked for");
}

#[test]
fn another_signature_cipher_extension_or_kind_of_handshake_fails_the_sample() {
    let with_chain = |chain| Cell { chain, ..Cell::default() };
    let cases = [
        (with_chain(ChainSpec { compression: Compression::Zstd, ..ChainSpec::default() }), "was none, and zstd"),
        (with_chain(ChainSpec { ocsp: true, ..ChainSpec::default() }), "stapled no OCSP response"),
        (Cell { ech: Some(Ech::Grease), ..Cell::default() }, "ECH was off, and grease"),
        (Cell { sig: "Ed25519".into(), ..Cell::default() }, "signature scheme was ecdsa_secp256r1_sha256, and ed25519"),
        (Cell { cipher: Cipher::Aes128Gcm, ..Cell::default() }, "cipher suite was TLS_AES_256_GCM_SHA384"),
        (Cell { handshake: Handshake::Resumed, ..Cell::default() }, "handshake was full, and resumed"),
        (Cell { handshake: Handshake::Retry, ..Cell::default() }, "retry was none, and HelloRetryRequest"),
        (Cell { client_chain: Some(Cell::default().chain), ..Cell::default() }, "signature scheme was none"),
    ];
    for (asked, words) in cases {
        let failure = failure(asked, Cell::default());
        assert!(failure.cause == Cause::Mismatch && failure.detail.contains(words), "{failure:?}");
    }
}

#[test]
fn a_chain_under_another_root_or_for_another_name_is_refused() {
    let honest = fixture(Cell::default());
    let stranger = fixture(Cell::default()).chain.anchor.clone();
    let changes = [
        (Chain { anchor: stranger, ..(*honest.chain).clone() }, "issuer"),
        (Chain { host: Some("other.example".into()), ..(*honest.chain).clone() }, "hostname mismatch"),
    ];
    for (chain, words) in changes {
        let endpoints = Endpoints::new(&Fixture { chain: Arc::new(chain), ..honest.clone() }, None).unwrap();
        let failure = connect(&endpoints).failure.unwrap();
        assert!(failure.cause == Cause::Certificate && failure.detail.contains(words), "{failure:?}");
    }
}

/// A client as it is when its server issues no ticket.
struct Ticketless<T>(T);

impl Context for Ticketless<Box<dyn Context>> {
    fn endpoint(&self, ticket: Option<Ticket>) -> Result<Box<dyn Endpoint>, Error> {
        Ok(Box::new(Ticketless(self.0.endpoint(ticket)?)))
    }

    fn info(&self, algorithm: &AlgorithmInfo) -> ImplementationInfo {
        self.0.info(algorithm)
    }
}

impl Endpoint for Ticketless<Box<dyn Endpoint>> {
    fn handshake(&mut self, transport: &mut dyn Transport) -> Result<Poll<()>, Error> {
        self.0.handshake(transport)
    }

    fn read(&mut self, transport: &mut dyn Transport, buffer: &mut [u8]) -> Result<Poll<usize>, Error> {
        self.0.read(transport, buffer)
    }

    fn write(&mut self, transport: &mut dyn Transport, bytes: &[u8]) -> Result<Poll<usize>, Error> {
        self.0.write(transport, bytes)
    }

    fn close(&mut self, transport: &mut dyn Transport) {
        self.0.close(transport);
    }

    fn negotiated(&self) -> Negotiated<'_> {
        self.0.negotiated()
    }

    fn take_ticket(&mut self) -> Option<Ticket> {
        None
    }
}

#[test]
fn resumed_cell_fails_when_no_ticket_arrives() {
    let fixture = fixture(Cell { handshake: Handshake::Resumed, ..Cell::default() });
    let honest = Endpoints::new(&fixture, None).unwrap();
    let context = |side| fixture.context(side, &fixture.offer().unwrap(), None).unwrap();
    let client: Arc<dyn Context> = Arc::new(Ticketless(context(Side::Client)));
    let endpoints = Endpoints::with_contexts(
        Sides { client, server: context(Side::Server).into() },
        honest.expected().clone(),
        honest.notes,
        &fixture,
    )
    .unwrap();
    let first_connection =
        endpoints.collect_credentials(1, &mut MemoryLink::default()).expect_err("there is nothing to resume with");
    assert_eq!(sample(&first_connection, None).failure.unwrap().phase, Phase::Ticket);
}

#[test]
fn a_group_that_the_stack_lacks_is_unsupported_before_any_handshake() {
    let mut fixture = fixture(Cell::default());
    fixture.kex.about.tls_name = "sm4-is-a-cipher".into();
    let error = Endpoints::new(&fixture, None).err().unwrap();
    assert!(matches!(&error, Error::Unsupported(reason) if reason.contains("has no TLS group")), "{error}");
}
