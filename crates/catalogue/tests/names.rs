use std::collections::HashSet;

use pqshake_catalogue::{Catalogue, Cipher, normalize};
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
fn a_real_algorithm_that_is_missing_is_named_with_provider_as_the_way() {
    let catalogue = Catalogue::builtin();
    for (typed, what) in [
        ("bikel1", "BIKE"),
        ("BIKE-L3", "BIKE"),
        ("x25519_bikel1", "a hybrid of BIKE"),
        ("Classic-McEliece-348864", "Classic McEliece"),
        ("sntrup761", "NTRU Prime"),
        ("p256_efrodo640aes", "a hybrid of eFrodoKEM"),
        ("x25519_frodo640aes", "this hybrid of FrodoKEM-640-AES"),
        ("bp256_mlkem512", "this hybrid of ML-KEM-512"),
        ("mayo1", "MAYO"),
        ("p521_mayo5", "a hybrid of MAYO"),
        ("CROSSrsdp128balanced", "CROSS"),
        ("OV_Ip_pkc", "UOV"),
        ("p521_OV_V", "a hybrid of UOV"),
        ("snova2454", "SNOVA"),
        ("FAEST-128s", "FAEST"),
        ("rsa3072_mldsa44", "this hybrid of ML-DSA-44"),
        ("MLDSA44-ECDSA-P256-SHA256", "this hybrid of ML-DSA-44"),
    ] {
        for error in [catalogue.kex(typed).err(), catalogue.sig(typed).err(), catalogue.algorithm(typed).err()] {
            let error = error.unwrap().to_string();
            assert!(error.contains(&format!("pqshake does not include {what}.")), "{error}");
            assert!(error.contains("--provider") && !error.contains("did you mean"), "{error}");
        }
    }
}

#[test]
fn a_typo_in_a_hybrid_or_in_a_family_that_a_provider_added_is_still_a_typo() {
    let mut catalogue = Catalogue::builtin();
    let mut added = catalogue.kex("HQC-128").unwrap().clone();
    added.about.name = "bikel1".into();
    catalogue.add_kex(&added);
    for (typed, meant) in [("bikel2", "bikel1"), ("X25519MLKEM786", "X25519MLKEM768")] {
        let error = catalogue.kex(typed).unwrap_err().to_string();
        assert!(error.contains(&format!("did you mean {meant}?")), "{error}");
    }
}

#[test]
fn an_algorithm_of_the_other_kind_is_named_as_that() {
    let catalogue = Catalogue::builtin();
    assert!(catalogue.kex("mldsa44").unwrap_err().to_string().contains("ML-DSA-44 is a signature algorithm"));
    assert!(catalogue.sig("0x11ec").unwrap_err().to_string().contains("X25519MLKEM768 is a key exchange"));
}

/// The numbers are those of IANA's TLS registries.
#[test]
fn a_code_point_is_a_name() {
    let catalogue = Catalogue::builtin();
    for (typed, name) in [("0x11ec", "X25519MLKEM768"), ("0X11EC", "X25519MLKEM768"), (" 0x1d", "X25519")] {
        assert_eq!(catalogue.kex(typed).unwrap().about.name, name);
    }
    for (typed, name) in [("0x0403", "ECDSA-P256"), ("0x0804", "RSA-2048"), ("0x0905", "ML-DSA-65")] {
        assert_eq!(catalogue.sig(typed).unwrap().about.name, name);
        assert_eq!(catalogue.algorithm(typed).unwrap().about().name, name);
    }
    assert_eq!(Cipher::named("0x1303"), Ok(Cipher::ChaCha20Poly1305));
    assert!(catalogue.kex("0xfe10").unwrap_err().to_string().contains("nothing with that code point"));
    assert!(catalogue.kex("256").is_err());
}

#[test]
fn a_chain_takes_every_rsa_key_by_the_name_that_results_give_it() {
    let catalogue = Catalogue::builtin();
    for (typed, name) in [
        ("rsa:8192", "RSA-8192"),
        ("rsa-pss-3072", "RSA-PSS-3072"),
        ("RSA-PSS-4096-SHA512", "RSA-PSS-4096-SHA512"),
        ("rsa_pss_pss_sha256", "RSA-PSS-2048"),
        ("0x080a", "RSA-PSS-2048-SHA384"),
    ] {
        assert_eq!(catalogue.sig_for_a_chain(typed).unwrap().about.name, name);
    }
    let refusal = |typed| catalogue.sig_for_a_chain(typed).unwrap_err().to_string();
    assert!(refusal("RSA-2084").contains("did you mean RSA-2048?"));
    assert!(refusal("0x0805").contains("rsa_pss_rsae_sha384 is one of the schemes of an RSA key"));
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
        for spelling in kex.about.spellings().map(normalize).collect::<HashSet<_>>() {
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
