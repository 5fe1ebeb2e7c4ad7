//! Descriptors of key exchanges and signature algorithms.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Classical,
    PostQuantum,
    Hybrid,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Classical => "classical",
            Self::PostQuantum => "post-quantum",
            Self::Hybrid => "hybrid",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Standard,
}

/// What key exchanges and signatures have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct About {
    /// The standard spelling, used in all output.
    pub name: String,
    /// The name of the group or signature scheme in TLS.
    pub tls_name: String,
    pub aliases: Vec<String>,
    pub code_point: u16,
    pub kind: Kind,
    /// 1, 3 or 5: the NIST level at which `--level` pairs it.
    pub level: u8,
    pub standing: Standing,
    /// The specification that it follows.
    pub revision: String,
    /// The order of magnitude of its CPU time in one handshake. It feeds the expected time of a dry
    /// run and never a result.
    pub rough_cost_us: u32,
}

impl About {
    /// Every accepted spelling, the standard one first.
    pub fn spellings(&self) -> impl Iterator<Item = &str> + Clone {
        [&self.name, &self.tls_name].into_iter().chain(&self.aliases).map(String::as_str)
    }

    pub fn is_quantum_safe(&self) -> bool {
        self.kind != Kind::Classical
    }
}

/// A key exchange: a TLS 1.3 named group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kex {
    #[serde(flatten)]
    pub about: About,
    pub client_share_bytes: u32,
    pub server_share_bytes: u32,
}

/// A signature algorithm with a fixed key size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sig {
    #[serde(flatten)]
    pub about: About,
    pub key_type: KeyType,
    /// Identifies its signatures in certificates.
    pub oid: String,
    pub public_key_bytes: u32,
    /// The commonest length, where the length varies.
    pub signature_bytes: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum KeyType {
    Rsa {
        bits: u32,
    },
    Ecdsa {
        curve: String,
        curve_oid: String,
        hash: String,
    },
    /// The name alone fixes every parameter, and keys share the OID of signatures.
    Named,
}
