use std::collections::HashSet;

use pqshake_catalogue::{Catalogue, Cipher, fold};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

#[test]
fn the_spellings_of_other_libraries_find_the_standard_name() {
    let catalogue = Catalogue::builtin();
    for (typed, name) in [
        ("mlkem768", "ML-KEM-768"),
        ("WOLFSSL_ML_KEM_768", "ML-KEM-768"),
        ("CurveP256", "P-256"),
        ("prime256v1", "P-256"),
        (" x25519_mlkem768 ", "X25519MLKEM768"),
    ] {
        assert_eq!(catalogue.kex(typed).unwrap().about.name, name);
    }
    for (typed, name) in [("mldsa65", "ML-DSA-65"), ("rsa:3072", "RSA-3072"), ("ECDSAWithP384AndSHA384", "ECDSA-P384")]
    {
        assert_eq!(catalogue.sig(typed).unwrap().about.name, name);
    }
}

#[test]
fn a_typo_is_answered_with_the_nearest_name() {
    let error = Catalogue::builtin().kex("mlkem786").unwrap_err().to_string();
    assert_eq!(error, r#"unknown key exchange "mlkem786"; did you mean ML-KEM-768? See "pqshake list"."#);
    assert!(Cipher::named("chacha").unwrap_err().to_string().contains("did you mean TLS_CHACHA20_POLY1305_SHA256?"));
}

#[test]
fn a_candidate_is_not_taken_for_the_standard_that_came_of_it() {
    let catalogue = Catalogue::builtin();
    assert_ne!(catalogue.kex("kyber768").ok(), catalogue.kex("mlkem768").ok());
    assert_ne!(catalogue.sig("dilithium3").ok(), catalogue.sig("mldsa65").ok());
}

#[test]
fn no_two_key_exchanges_share_a_spelling_or_a_code_point() {
    let (mut spellings, mut code_points) = (HashSet::new(), HashSet::new());
    for kex in Catalogue::builtin().key_exchanges {
        assert!(code_points.insert(kex.about.code_point), "{}", kex.about.name);
        for spelling in kex.about.spellings().map(fold).collect::<HashSet<_>>() {
            assert!(spellings.insert(spelling), "{}", kex.about.name);
        }
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn letter_case_and_separators_never_change_what_is_found(
        sig in prop::sample::select(Catalogue::builtin().signatures),
        styles in prop::collection::vec((any::<bool>(), "[-_ ]?"), 40),
    ) {
        let restyle = |(letter, (upper, gap)): (char, &(bool, String))| {
            format!("{}{gap}", if *upper { letter.to_ascii_uppercase() } else { letter.to_ascii_lowercase() })
        };
        let typed: String = sig.about.name.chars().zip(&styles).map(restyle).collect();
        let catalogue = Catalogue::builtin();
        prop_assert_eq!(catalogue.sig(&typed), Ok(&sig));
    }
}
