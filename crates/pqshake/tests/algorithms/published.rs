//! The catalogue against the tables in the post-quantum appendix of wolfSSL's manual.

use pqshake_catalogue::Catalogue;

/// Name, code point, and the bytes of the public key, private key and ciphertext.
const KEMS: [(&str, u16, [u32; 3]); 13] = [
    ("KYBER_LEVEL1", 570, [800, 1632, 768]),
    ("KYBER_LEVEL3", 572, [1184, 2400, 1088]),
    ("KYBER_LEVEL5", 573, [1568, 3168, 1568]),
    ("KYBER_90S_LEVEL1", 574, [800, 1632, 768]),
    ("KYBER_90S_LEVEL3", 575, [1184, 2400, 1088]),
    ("KYBER_90S_LEVEL5", 576, [1568, 3168, 1568]),
    ("NTRU_HPS_LEVEL1", 532, [699, 935, 699]),
    ("NTRU_HPS_LEVEL3", 533, [930, 1234, 930]),
    ("NTRU_HPS_LEVEL5", 534, [1230, 1590, 1230]),
    ("NTRU_HRSS_LEVEL3", 535, [1138, 1450, 1138]),
    ("SABER_LEVEL1", 536, [672, 1568, 736]),
    ("SABER_LEVEL3", 537, [992, 2304, 1088]),
    ("SABER_LEVEL5", 538, [1312, 3040, 1472]),
];

/// Those of the same KEMs with the curve of their level.
const HYBRID_CODE_POINTS: [u16; 13] =
    [12090, 12092, 12093, 12094, 12095, 12096, 12052, 12053, 12054, 12055, 12056, 12057, 12058];

/// wolfSSL's name, the submission's, and the bytes of the public key, private key and signature.
const SIGNATURES: [(&str, &str, [u32; 3]); 14] = [
    ("FALCON_LEVEL1", "FALCON512", [897, 1281, 690]),
    ("FALCON_LEVEL5", "FALCON1024", [1793, 2305, 1330]),
    ("DILITHIUM_LEVEL2", "DILITHIUM2", [1312, 2528, 2420]),
    ("DILITHIUM_LEVEL3", "DILITHIUM3", [1952, 4000, 3293]),
    ("DILITHIUM_LEVEL5", "DILITHIUM5", [2592, 4864, 4595]),
    ("DILITHIUM_AES_LEVEL2", "DILITHIUM2_AES", [1312, 2528, 2420]),
    ("DILITHIUM_AES_LEVEL3", "DILITHIUM3_AES", [1952, 4000, 3293]),
    ("DILITHIUM_AES_LEVEL5", "DILITHIUM5_AES", [2592, 4864, 4595]),
    ("SPHINCS_FAST_LEVEL1", "SPHINCS+-SHAKE256-128f-simple", [32, 64, 17088]),
    ("SPHINCS_FAST_LEVEL3", "SPHINCS+-SHAKE256-192f-simple", [48, 96, 35664]),
    ("SPHINCS_FAST_LEVEL5", "SPHINCS+-SHAKE256-256f-simple", [64, 128, 49856]),
    ("SPHINCS_SMALL_LEVEL1", "SPHINCS+-SHAKE256-128s-simple", [32, 64, 7856]),
    ("SPHINCS_SMALL_LEVEL3", "SPHINCS+-SHAKE256-192s-simple", [48, 96, 16224]),
    ("SPHINCS_SMALL_LEVEL5", "SPHINCS+-SHAKE256-256s-simple", [64, 128, 29792]),
];

#[test]
fn kems_and_their_hybrids_have_the_published_names_code_points_and_sizes() {
    let catalogue = Catalogue::builtin();
    for ((name, code_point, sizes), hybrid_code_point) in KEMS.into_iter().zip(HYBRID_CODE_POINTS) {
        let kex = catalogue.kex(name).unwrap();
        let listed = [kex.client_share_bytes, kex.about.private_key_bytes.unwrap(), kex.server_share_bytes];
        assert_eq!((kex.about.code_point, listed, kex.secret_bytes), (code_point, sizes, 32), "{name}");
        let curve = ["P256", "P384", "P521"][usize::from(kex.about.level / 2)];
        assert_eq!(catalogue.kex(&format!("{curve}_{name}")).unwrap().about.code_point, hybrid_code_point, "{name}");
    }
}

#[test]
fn signatures_have_the_published_names_and_sizes() {
    let catalogue = Catalogue::builtin();
    for (name, submission, [public, private, signature]) in SIGNATURES {
        let sig = catalogue.sig(name).unwrap();
        assert_eq!(catalogue.sig(submission), Ok(sig));
        assert_eq!((sig.public_key_bytes, sig.about.private_key_bytes), (public, Some(private)), "{name}");
        // For Falcon the table has the longest signature, and the catalogue the commonest.
        assert!(sig.signature_bytes == signature || sig.length_varies && sig.signature_bytes < signature, "{name}");
    }
}

#[test]
fn dilithium_has_the_published_code_points_and_oids() {
    let catalogue = Catalogue::builtin();
    let code_points = [65184, 65187, 65189, 65191, 65194, 65196];
    let arcs = ["7.4.4", "7.6.5", "7.8.7", "11.4.4", "11.6.5", "11.8.7"];
    for (((name, ..), code_point), arcs) in SIGNATURES[2..].iter().zip(code_points).zip(arcs) {
        let sig = catalogue.sig(name).unwrap();
        assert_eq!((sig.about.code_point, &sig.oid), (code_point, &format!("1.3.6.1.4.1.2.267.{arcs}")));
    }
}
