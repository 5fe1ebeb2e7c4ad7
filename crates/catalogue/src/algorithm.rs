//! Descriptors of key exchanges and signature algorithms.

use serde::{Deserialize, Serialize};

use crate::Hash;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Classical,
    PostQuantum,
    Hybrid,
    /// A provider does not say what its algorithms resist.
    Unknown,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Classical => "classical",
            Self::PostQuantum => "post-quantum",
            Self::Hybrid => "hybrid",
            Self::Unknown => "unknown",
        }
    }
}

/// The standardisation status, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StandardisationStatus {
    /// In an RFC or a NIST standard.
    Standard,
    /// In an ISO standard, but in no RFC or NIST standard.
    IsoStandard,
    /// Chosen to become a standard.
    Selected,
    /// In no standard and chosen for none, though its parts or its larger parameter sets may be.
    NonStandard,
    /// A provider's own.
    Unknown,
    /// Not chosen, or replaced by the standard that came of it.
    Retired,
    Broken,
}

impl StandardisationStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::IsoStandard => "iso-standard",
            Self::Selected => "selected",
            Self::NonStandard => "non-standard",
            Self::Unknown => "unknown",
            Self::Retired => "retired",
            Self::Broken => "broken",
        }
    }
}

/// Where an algorithm's code comes from when the stack is OpenSSL.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The stack, which knows the algorithm's keys by this name.
    Stack(String),
    /// A library that pqshake links.
    Linked,
    /// pqshake's combiner, from the two algorithms of these names.
    Combined { classical: String, post_quantum: String, post_quantum_first: bool },
    /// The provider of this name, which knows the algorithm's keys as `key_name`, within a `group`.
    Provider { name: String, key_name: String, group: Option<String> },
}

/// What key exchanges and signatures have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AlgorithmInfo {
    /// The standard spelling, used in all output.
    pub name: String,
    /// The name of the group or signature scheme in TLS.
    pub tls_name: String,
    pub aliases: Vec<String>,
    pub code_point: u16,
    pub kind: Kind,
    /// The NIST security category, from 1 to 5. A classical algorithm has none, and gets the level of the
    /// post-quantum ones that it is paired with.
    pub level: u8,
    pub standing: StandardisationStatus,
    /// The specification that it follows.
    pub revision: String,
    pub source: Source,
    /// `None` where it has no fixed encoding.
    pub private_key_bytes: Option<u32>,
    /// The order of magnitude of its CPU time in one handshake. It feeds the expected time of a dry
    /// run and never a result.
    pub rough_cost_us: u32,
}

impl AlgorithmInfo {
    /// Every accepted spelling, the standard one first.
    pub fn spellings(&self) -> impl Iterator<Item = &str> + Clone {
        [&self.name, &self.tls_name].into_iter().chain(&self.aliases).map(String::as_str)
    }

    pub fn is_quantum_safe(&self) -> bool {
        self.kind != Kind::Classical
    }

    /// The name by which OpenSSL knows its keys.
    pub fn key_name(&self) -> &str {
        match &self.source {
            Source::Stack(key_name) | Source::Provider { key_name, .. } => key_name,
            Source::Linked | Source::Combined { .. } => &self.tls_name,
        }
    }

    /// Whether pqshake's own provider serves it.
    pub fn is_ours(&self) -> bool {
        matches!(self.source, Source::Linked | Source::Combined { .. })
    }

    /// 1, 3 or 5: the level at which `--level` and hybrids pair it. No key exchange is in category 2, so the
    /// signatures that are go with category 1.
    pub fn pairing_level(&self) -> u8 {
        if self.level == 2 { 1 } else { self.level }
    }

    /// The strength that OpenSSL's security levels go by.
    pub fn security_bits(&self) -> u32 {
        96 + 32 * u32::from(self.pairing_level())
    }

    /// The oldest OpenSSL that pqshake supports and that can use it in a handshake, given a provider if it needs one.
    /// In the certificates above the leaf, SLH-DSA works from 3.5.
    pub fn min_openssl_version(&self) -> &'static str {
        if self.tls_name.starts_with("slhdsa_") { "4.1" } else { "3.5" }
    }
}

/// A key exchange: a TLS 1.3 named group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kex {
    #[serde(flatten)]
    pub about: AlgorithmInfo,
    pub client_share_bytes: u32,
    pub server_share_bytes: u32,
    pub secret_bytes: u32,
}

/// A signature algorithm with a fixed key size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sig {
    #[serde(flatten)]
    pub about: AlgorithmInfo,
    pub key_type: KeyType,
    /// Identifies its signatures in certificates.
    pub oid: String,
    pub public_key_bytes: u32,
    /// The commonest length, where the length varies. For a provider's own algorithm, the longest.
    pub signature_bytes: u32,
    pub length_varies: bool,
    /// Why the time to sign depends on the message, where the design says that it does.
    pub time_varies: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum KeyType {
    Rsa {
        bits: u32,
    },
    /// An RSA key whose certificate allows only PSS, and perhaps only one hash.
    RsaPss {
        bits: u32,
        hash: Option<Hash>,
    },
    Ecdsa {
        curve: String,
        curve_oid: String,
        hash: String,
    },
    /// The name alone fixes every parameter, and keys share the OID of signatures.
    Named,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Algorithm<'a> {
    Kex(&'a Kex),
    Sig(&'a Sig),
}

impl<'a> Algorithm<'a> {
    pub fn about(self) -> &'a AlgorithmInfo {
        match self {
            Self::Kex(kex) => &kex.about,
            Self::Sig(sig) => &sig.about,
        }
    }
}
