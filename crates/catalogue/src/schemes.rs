//! The signature schemes of TLS 1.3. An RSA key can sign with three of them, and any other key with one.

use crate::{Hash, KeyType, Sig};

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

/// A `SignatureScheme` of RFC 8446.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scheme {
    /// Its number in TLS.
    pub code_point: u16,
    /// Its name in the IANA registry, such as `rsa_pss_rsae_sha256`.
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
        Self::offered_by_chrome(false).into_iter().filter(|scheme| scheme.name.starts_with("rsa_pkcs1_")).collect()
    }

    /// The schemes that Chrome offers over TCP or over QUIC, in its order.
    pub fn offered_by_chrome(on_quic: bool) -> Vec<Self> {
        let offered = CHROME.into_iter().filter(|(_, name)| !(on_quic && name.starts_with("mldsa")));
        offered.map(|(code_point, name)| Self { code_point, name: name.into() }).collect()
    }

    /// Chrome's schemes, followed by those of RSA-PSS keys and of `sigs`. Chrome's come first so that a server with
    /// several certificates picks the one that most browsers get.
    pub fn chrome_extended_with<'a>(sigs: impl IntoIterator<Item = &'a Sig>, on_quic: bool) -> Vec<Self> {
        let further = Hash::ALL.map(Self::rsa_pss_pss).into_iter().chain(sigs.into_iter().flat_map(Sig::schemes));
        Self::distinct(Self::offered_by_chrome(on_quic).into_iter().chain(further))
    }

    /// Keeps the first scheme with each code point, in the order given.
    pub fn distinct(schemes: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        for scheme in schemes {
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

    /// Every scheme that such a key can sign a handshake with, starting with [`Self::scheme`].
    pub fn schemes(&self) -> Vec<Scheme> {
        match self.key_type {
            KeyType::Rsa { .. } => Hash::ALL.map(Scheme::rsa_pss_rsae).into(),
            KeyType::RsaPss { hash: None, .. } => Hash::ALL.map(Scheme::rsa_pss_pss).into(),
            _ => vec![self.scheme()],
        }
    }
}
