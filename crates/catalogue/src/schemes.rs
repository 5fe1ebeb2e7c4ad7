//! The signature schemes of TLS 1.3. An RSA key can sign with three of them, and any other key with one.

use serde::{Deserialize, Serialize};

use crate::{KeyType, Sig};

/// What Chrome 156 lists in its ClientHello, in its order. On QUIC it leaves ML-DSA out.
const CHROME: [(u16, &str); 11] = [
    (0x0904, "mldsa44"),
    (0x0905, "mldsa65"),
    (0x0906, "mldsa87"),
    (0x0403, "ecdsa_secp256r1_sha256"),
    (0x0804, "rsa_pss_rsae_sha256"),
    (0x0401, "rsa_pkcs1_sha256"),
    (0x0503, "ecdsa_secp384r1_sha384"),
    (0x0805, "rsa_pss_rsae_sha384"),
    (0x0501, "rsa_pkcs1_sha384"),
    (0x0806, "rsa_pss_rsae_sha512"),
    (0x0601, "rsa_pkcs1_sha512"),
];

/// The hashes that RSA and ECDSA sign with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Hash {
    Sha256,
    Sha384,
    Sha512,
}

impl Hash {
    pub const ALL: [Self; 3] = [Self::Sha256, Self::Sha384, Self::Sha512];

    /// As OpenSSL spells it.
    pub fn name(self) -> &'static str {
        ["SHA256", "SHA384", "SHA512"][self as usize]
    }

    pub fn output_bytes(self) -> usize {
        [32, 48, 64][self as usize]
    }
}

/// A `SignatureScheme` of RFC 8446.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scheme {
    pub code_point: u16,
    pub name: String,
}

impl Scheme {
    /// The code point of `rsa_pss_pss_sha256`. Those with the other hashes follow it.
    pub const FIRST_RSA_PSS_PSS: u16 = 0x0809;

    /// PSS with an ordinary RSA key.
    pub fn rsa_pss_rsae(hash: Hash) -> Self {
        Self { code_point: 0x0804 + hash as u16, name: format!("rsa_pss_rsae_{}", hash.name().to_lowercase()) }
    }

    /// PSS with a key whose certificate allows nothing else.
    pub fn rsa_pss_pss(hash: Hash) -> Self {
        Self {
            code_point: Self::FIRST_RSA_PSS_PSS + hash as u16,
            name: format!("rsa_pss_pss_{}", hash.name().to_lowercase()),
        }
    }

    /// The `rsa_pkcs1_*` schemes, which TLS 1.3 allows in certificates alone.
    pub fn rsa_pkcs1() -> Vec<Self> {
        Self::of_chrome(false).into_iter().filter(|scheme| scheme.name.starts_with("rsa_pkcs1_")).collect()
    }

    pub fn of_chrome(on_quic: bool) -> Vec<Self> {
        let offered = CHROME.into_iter().filter(|(_, name)| !(on_quic && name.starts_with("mldsa")));
        offered.map(|(code_point, name)| Self { code_point, name: name.into() }).collect()
    }

    /// Chrome's, so that a server with several certificates picks the one that most of its visitors get; then those
    /// of RSA-PSS keys and of `sigs`.
    pub fn chrome_and_then<'a>(sigs: impl IntoIterator<Item = &'a Sig>, on_quic: bool) -> Vec<Self> {
        let mut all = Self::of_chrome(on_quic);
        for scheme in Hash::ALL.map(Self::rsa_pss_pss).into_iter().chain(sigs.into_iter().flat_map(Sig::schemes)) {
            if all.iter().all(|earlier| earlier.code_point != scheme.code_point) {
                all.push(scheme);
            }
        }
        all
    }

    /// Whether one key can sign with both.
    pub fn shares_keys_with(&self, other: &Self) -> bool {
        let are_both = |prefix| self.name.starts_with(prefix) && other.name.starts_with(prefix);
        self.code_point == other.code_point || are_both("rsa_pss_rsae_") || are_both("rsa_pss_pss_")
    }
}

impl Sig {
    /// The scheme that pqshake's own endpoints offer for it.
    pub fn scheme(&self) -> Scheme {
        Scheme { code_point: self.about.code_point, name: self.about.tls_name.clone() }
    }

    /// Every scheme that such a key can sign a handshake with, that one first.
    pub fn schemes(&self) -> Vec<Scheme> {
        match self.key_type {
            KeyType::Rsa { .. } => Hash::ALL.map(Scheme::rsa_pss_rsae).into(),
            KeyType::RsaPss { hash: None, .. } => Hash::ALL.map(Scheme::rsa_pss_pss).into(),
            _ => vec![self.scheme()],
        }
    }
}
