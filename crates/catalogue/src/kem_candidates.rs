//! The KEMs that OpenSSL lacks. Code points are the last that Open Quantum Safe published for each.

use crate::StandardisationStatus::{Broken, IsoStandard, NonStandard, Retired, Selected};
use crate::{AlgorithmInfo, Kex, Kind, Source, StandardisationStatus};

/// Name, TLS name, other spellings, code point, level; the bytes of the public key, private key,
/// ciphertext and secret; rough cost in microseconds.
type Row = (&'static str, &'static str, &'static [&'static str], u16, u8, [u32; 4], u32);

#[rustfmt::skip]
const FAMILIES: &[(StandardisationStatus, &str, &[Row])] = &[
    (Selected, "2025-08-22", &[
        ("HQC-128", "hqc1", &[], 65075, 1, [2_241, 2_321, 4_433, 32], 1_500),
        ("HQC-192", "hqc3", &[], 65078, 3, [4_514, 4_602, 8_978, 32], 4_000),
        ("HQC-256", "hqc5", &[], 65081, 5, [7_237, 7_333, 14_421, 32], 8_000),
    ]),
    // The revision of HQC that has AVX2 code. RMRS stands for its Reed-Muller and Reed-Solomon codes.
    (Retired, "NIST round 3, 2020-10-01", &[
        ("HQC-RMRS-128", "hqcrmrs128", &[], 0x022c, 1, [2_249, 2_289, 4_481, 64], 400),
        ("HQC-RMRS-192", "hqcrmrs192", &[], 0x022d, 3, [4_522, 4_562, 9_026, 64], 900),
        ("HQC-RMRS-256", "hqcrmrs256", &[], 0x022e, 5, [7_245, 7_285, 14_469, 64], 1_600),
    ]),
    // ISO left the smallest parameter sets out.
    (NonStandard, "draft-longa-cfrg-frodokem, salted", &[
        ("FrodoKEM-640-AES", "frodo640aes", &[], 65059, 1, [9_616, 19_888, 9_752, 16], 2_500),
        ("FrodoKEM-640-SHAKE", "frodo640shake", &[], 65062, 1, [9_616, 19_888, 9_752, 16], 6_000),
    ]),
    (IsoStandard, "ISO/IEC 18033-2 Amd 2, salted", &[
        ("FrodoKEM-976-AES", "frodo976aes", &[], 65065, 3, [15_632, 31_296, 15_792, 24], 5_000),
        ("FrodoKEM-976-SHAKE", "frodo976shake", &[], 65068, 3, [15_632, 31_296, 15_792, 24], 12_000),
        ("FrodoKEM-1344-AES", "frodo1344aes", &[], 65071, 5, [21_520, 43_088, 21_696, 32], 9_000),
        ("FrodoKEM-1344-SHAKE", "frodo1344shake", &[], 65073, 5, [21_520, 43_088, 21_696, 32], 22_000),
    ]),
    // These public keys do not fit in a ClientHello, so they have no code points. ISO left the smallest set out.
    (NonStandard, "NIST round 4, 2022-10-23", &[
        ("Classic-McEliece-348864", "mceliece348864", &[], 0, 1, [261_120, 6_492, 96, 32], 60_000),
    ]),
    (IsoStandard, "ISO/IEC 18033-2 Amd 2, as in NIST round 4", &[
        ("Classic-McEliece-460896", "mceliece460896", &[], 0, 3, [524_160, 13_608, 156, 32], 150_000),
        ("Classic-McEliece-6688128", "mceliece6688128", &[], 0, 5, [1_044_992, 13_932, 208, 32], 200_000),
    ]),
    (Retired, "NIST round 4, version 5.1", &[
        ("BIKE-L1", "bikel1", &[], 65040, 1, [1_541, 5_223, 1_573, 32], 1_000),
        ("BIKE-L3", "bikel3", &[], 65043, 3, [3_083, 10_105, 3_115, 32], 3_000),
        ("BIKE-L5", "bikel5", &[], 65046, 5, [5_122, 16_494, 5_154, 32], 8_000),
    ]),
    // oqs-provider has never had NTRU Prime, so this code point is pqshake's own.
    (Retired, "NIST round 3", &[
        ("sntrup761", "sntrup761", &[], 0xfe96, 2, [1_158, 1_763, 1_039, 32], 400),
    ]),
    (Retired, "NIST round 3", &[
        ("Kyber-512", "kyber512", &["KYBER_LEVEL1"], 0x023a, 1, [800, 1_632, 768, 32], 50),
        ("Kyber-768", "kyber768", &["KYBER_LEVEL3"], 0x023c, 3, [1_184, 2_400, 1_088, 32], 70),
        ("Kyber-1024", "kyber1024", &["KYBER_LEVEL5"], 0x023d, 5, [1_568, 3_168, 1_568, 32], 100),
        ("Kyber-90s-512", "kyber90s512", &["KYBER_90S_LEVEL1"], 0x023e, 1, [800, 1_632, 768, 32], 50),
        ("Kyber-90s-768", "kyber90s768", &["KYBER_90S_LEVEL3"], 0x023f, 3, [1_184, 2_400, 1_088, 32], 70),
        ("Kyber-90s-1024", "kyber90s1024", &["KYBER_90S_LEVEL5"], 0x0240, 5, [1_568, 3_168, 1_568, 32], 100),
        ("NTRU-HPS-2048-509", "ntru_hps2048509", &["NTRU_HPS_LEVEL1"], 0x0214, 1, [699, 935, 699, 32], 150),
        ("NTRU-HPS-2048-677", "ntru_hps2048677", &["NTRU_HPS_LEVEL3"], 0x0215, 3, [930, 1_234, 930, 32], 200),
        ("NTRU-HPS-4096-821", "ntru_hps4096821", &["NTRU_HPS_LEVEL5"], 0x0216, 5, [1_230, 1_590, 1_230, 32], 300),
        ("NTRU-HRSS-701", "ntru_hrss701", &["NTRU_HRSS_LEVEL3"], 0x0217, 3, [1_138, 1_450, 1_138, 32], 200),
        ("LightSaber", "lightsaber", &["SABER_LEVEL1"], 0x0218, 1, [672, 1_568, 736, 32], 60),
        ("Saber", "saber", &["SABER_LEVEL3"], 0x0219, 3, [992, 2_304, 1_088, 32], 100),
        ("FireSaber", "firesaber", &["SABER_LEVEL5"], 0x021a, 5, [1_312, 3_040, 1_472, 32], 150),
    ]),
    (Retired, "NIST round 2, CCA", &[
        ("NewHope-512", "newhope512cca", &[], 0x0212, 1, [928, 1_888, 1_120, 32], 200),
        ("NewHope-1024", "newhope1024cca", &[], 0x0213, 5, [1_824, 3_680, 2_208, 32], 400),
    ]),
    (Broken, "NIST round 3", &[
        ("SIKE-p434", "sikep434", &[], 0x021f, 1, [330, 374, 346, 16], 12_000),
        ("SIKE-p751", "sikep751", &[], 0x0222, 5, [564, 644, 596, 32], 50_000),
        ("SIDH-p434", "sidhp434", &[], 0x021b, 1, [330, 28, 330, 110], 9_000),
        ("SIDH-p751", "sidhp751", &[], 0x021e, 5, [564, 48, 564, 188], 40_000),
    ]),
];

pub(crate) fn all() -> impl Iterator<Item = Kex> {
    FAMILIES.iter().flat_map(|&(status, revision, rows)| rows.iter().map(move |row| describe(row, status, revision)))
}

fn describe(row: &Row, status: StandardisationStatus, revision: &str) -> Kex {
    let &(name, tls_name, aliases, code_point, level, [public, private, ciphertext, secret], cost) = row;
    Kex {
        about: AlgorithmInfo {
            name: name.into(),
            tls_name: tls_name.into(),
            aliases: aliases.iter().flat_map(|&alias| [alias.into(), format!("WOLFSSL_{alias}")]).collect(),
            code_point,
            kind: Kind::PostQuantum,
            level,
            status,
            revision: revision.into(),
            source: Source::Linked,
            private_key_bytes: Some(private),
            rough_cost_us: cost,
        },
        client_share_bytes: public,
        server_share_bytes: ciphertext,
        secret_bytes: secret,
    }
}
