//! The TLS 1.3 cipher suites.

use serde::{Deserialize, Serialize};

use crate::names::{UnknownName, code_point, find};

/// A TLS 1.3 cipher suite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Cipher {
    /// AES-128 in GCM, with SHA-256.
    #[serde(rename = "TLS_AES_128_GCM_SHA256")]
    Aes128Gcm,
    /// AES-256 in GCM, with SHA-384.
    #[default]
    #[serde(rename = "TLS_AES_256_GCM_SHA384")]
    Aes256Gcm,
    /// ChaCha20-Poly1305, with SHA-256.
    #[serde(rename = "TLS_CHACHA20_POLY1305_SHA256")]
    ChaCha20Poly1305,
}

impl Cipher {
    /// Every suite, in the order of their code points.
    pub const ALL: [Self; 3] = [Self::Aes128Gcm, Self::Aes256Gcm, Self::ChaCha20Poly1305];

    /// The accepted spellings: the standard name, then wolfSSL's, then short forms.
    pub fn spellings(self) -> [&'static str; 5] {
        match self {
            Self::Aes128Gcm => {
                ["TLS_AES_128_GCM_SHA256", "TLS13-AES128-GCM-SHA256", "aes128", "aes128-gcm", "aes128-gcm-sha256"]
            }
            Self::Aes256Gcm => {
                ["TLS_AES_256_GCM_SHA384", "TLS13-AES256-GCM-SHA384", "aes256", "aes256-gcm", "aes256-gcm-sha384"]
            }
            Self::ChaCha20Poly1305 => [
                "TLS_CHACHA20_POLY1305_SHA256",
                "TLS13-CHACHA20-POLY1305-SHA256",
                "chacha20",
                "chacha20-poly1305",
                "chacha20-poly1305-sha256",
            ],
        }
    }

    /// Its name in RFC 8446.
    pub fn name(self) -> &'static str {
        self.spellings()[0]
    }

    /// Its number in TLS.
    pub fn code_point(self) -> u16 {
        0x1301 + self as u16
    }

    /// Finds a suite by any of its spellings, or by its code point.
    pub fn named(name: &str) -> Result<Self, UnknownName> {
        if let Some(cipher) = Self::ALL.into_iter().find(|cipher| Some(cipher.code_point()) == code_point(name)) {
            return Ok(cipher);
        }
        let spellings = Self::ALL.into_iter().map(|cipher| (cipher.spellings().into_iter(), cipher));
        find("cipher suite", name, spellings)
    }
}
