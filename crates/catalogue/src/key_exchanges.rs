//! The standard key exchanges, which OpenSSL has.

use crate::Kind::{Classical, Hybrid, PostQuantum};
use crate::{AlgorithmInfo, Kex, Kind, Source, StandardisationStatus};

/// Name, TLS name, other spellings, code point, kind, level, specification, the client's and the
/// server's share in bytes, rough cost in microseconds.
type Row = (&'static str, &'static str, &'static [&'static str], u16, Kind, u8, &'static str, u32, u32, u32);

#[rustfmt::skip]
const ROWS: &[Row] = &[
    ("X25519", "x25519", &["curve25519", "ECC_X25519"], 0x001d, Classical, 1, "RFC 7748", 32, 32, 150),
    ("X448", "x448", &["curve448", "ECC_X448"], 0x001e, Classical, 3, "RFC 7748", 56, 56, 700),
    ("P-256", "secp256r1", &["prime256v1", "CurveP256", "ECC_SECP256R1", "ECDH-P256"], 0x0017, Classical, 1, "SP 800-56A", 65, 65, 200),
    ("P-384", "secp384r1", &["CurveP384", "ECC_SECP384R1", "ECDH-P384"], 0x0018, Classical, 3, "SP 800-56A", 97, 97, 1_200),
    ("P-521", "secp521r1", &["CurveP521", "ECC_SECP521R1", "ECDH-P521"], 0x0019, Classical, 5, "SP 800-56A", 133, 133, 1_200),
    ("FFDHE-2048", "ffdhe2048", &[], 0x0100, Classical, 1, "RFC 7919", 256, 256, 1_500),
    ("FFDHE-3072", "ffdhe3072", &[], 0x0101, Classical, 1, "RFC 7919", 384, 384, 3_500),
    ("ML-KEM-512", "MLKEM512", &["ML_KEM_LEVEL1"], 0x0200, PostQuantum, 1, "FIPS 203", 800, 768, 100),
    ("ML-KEM-768", "MLKEM768", &["ML_KEM_LEVEL3"], 0x0201, PostQuantum, 3, "FIPS 203", 1_184, 1_088, 150),
    ("ML-KEM-1024", "MLKEM1024", &["ML_KEM_LEVEL5"], 0x0202, PostQuantum, 5, "FIPS 203", 1_568, 1_568, 200),
    ("X25519MLKEM768", "X25519MLKEM768", &[], 0x11ec, Hybrid, 3, "FIPS 203 with RFC 7748", 1_216, 1_120, 300),
    ("SecP256r1MLKEM768", "SecP256r1MLKEM768", &["P256_ML_KEM_768"], 0x11eb, Hybrid, 3, "FIPS 203 with SP 800-56A", 1_249, 1_153, 350),
    ("SecP384r1MLKEM1024", "SecP384r1MLKEM1024", &["P384_ML_KEM_1024"], 0x11ed, Hybrid, 5, "FIPS 203 with SP 800-56A", 1_665, 1_665, 3_200),
];

pub(crate) fn all() -> Vec<Kex> {
    ROWS.iter().map(describe).collect()
}

fn describe(row: &Row) -> Kex {
    let &(name, tls_name, aliases, code_point, kind, level, revision, client, server, cost) = row;
    // wolfSSL's constants are its names behind a prefix.
    let constants = aliases.iter().chain([&name]).map(|alias| format!("WOLFSSL_{alias}"));
    let (key_name, private_key_bytes, secret_bytes) = match name {
        "X25519" | "X448" => (name, Some(client), client),
        "P-256" | "P-384" | "P-521" => ("EC", None, client / 2),
        "FFDHE-2048" | "FFDHE-3072" => ("DH", None, client),
        "SecP384r1MLKEM1024" => (name, None, 80),
        _ if kind == Hybrid => (name, None, 64),
        _ => (name, Some(2 * client + 32), 32),
    };
    Kex {
        about: AlgorithmInfo {
            name: name.into(),
            tls_name: tls_name.into(),
            aliases: aliases.iter().map(|&alias| alias.into()).chain(constants).collect(),
            code_point,
            kind,
            level,
            status: StandardisationStatus::Standard,
            revision: revision.into(),
            source: Source::Stack(key_name.into()),
            private_key_bytes,
            rough_cost_us: cost,
        },
        client_share_bytes: client,
        server_share_bytes: server,
        secret_bytes,
    }
}
