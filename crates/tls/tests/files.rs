//! Chains as people save them, and as accidents leave them.

use std::path::Path as FilePath;
use std::sync::LazyLock;

use pqshake_catalogue::Catalogue;
use pqshake_tls::pki::{CertPath, Certificate, Chain, ChainBuilder, ChainTemplate, FileContents, Passphrases};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

static CHAIN: LazyLock<Chain> = LazyLock::new(|| {
    let catalogue = Catalogue::builtin();
    ChainBuilder::default()
        .build(
            &ChainTemplate::minimal(3).unwrap(),
            &[catalogue.sig("Ed25519").unwrap(); 5],
            pqshake_tls::pki::Scts { count: 2, sig: None },
        )
        .unwrap()
});

fn certificates() -> Vec<Vec<u8>> {
    CHAIN.sent.iter().chain([&CHAIN.anchor]).cloned().collect()
}

#[test]
fn a_key_is_made_once_for_all_chains() {
    let (catalogue, builder) = (Catalogue::builtin(), ChainBuilder::default());
    let sig = catalogue.sig("ML-DSA-44").unwrap();
    let [short, long] = [0, 2].map(|count| {
        builder.build(&ChainTemplate::minimal(count).unwrap(), &vec![sig; count + 2], Default::default()).unwrap()
    });
    assert_eq!(short.key, long.key);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn order_line_ends_indentation_and_text_between_blocks_change_nothing(
        shuffled in Just(certificates()).prop_shuffle(),
        mark in "\u{feff}?",
        line_end in " {0,2}\r?\n[ \t]{0,2}",
        between in "[a-zA-Z0-9 =:#\n]{0,40}\n",
    ) {
        let blocks: Vec<_> = shuffled.into_iter().map(|der| pem::encode(&pem::Pem::new("CERTIFICATE", der))).collect();
        let text = mark + &blocks.join(&between).replace("\r\n", &line_end);
        let mut contents = FileContents::default();
        contents.add_file(FilePath::new("chain.pem"), text.as_bytes(), &mut Passphrases::default()).unwrap();
        let path = CertPath::build(&contents.certificates, &[], |_| false).unwrap();
        prop_assert_eq!(path.certificates().map(Certificate::der).collect::<Vec<_>>(), certificates());
    }

    #[test]
    fn a_damaged_certificate_is_described_as_it_is_or_refused_by_name(place: Index, byte: u8, cut: bool) {
        let mut der = CHAIN.sent[0].clone();
        let place = place.index(der.len());
        if cut { der.truncate(place) } else { der[place] = byte }
        let mut contents = FileContents::default();
        match contents.add_file(FilePath::new("leaf.der"), &der, &mut Passphrases::default()) {
            Ok(()) => prop_assert_eq!(contents.certificates[0].info(&Catalogue::builtin()).bytes, der.len() as u64),
            Err(error) => prop_assert!(error.to_string().contains("leaf.der")),
        }
    }
}
