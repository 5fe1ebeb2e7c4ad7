//! The groups and signature schemes that an external provider lists.

use pqshake_catalogue::{Algorithm, AlgorithmInfo, Kind, Source, StandardisationStatus, normalize};
use pqshake_provider::constants::TLS1_3_VERSION;

use super::library::{Capability, ProviderInfo};

/// A guess at the cost of any of their algorithms, since providers say nothing of their speed.
const ROUGH_COST_US: u32 = 2_000;

/// An external provider, and what it offers for TLS 1.3.
pub(super) struct ExternalProvider {
    /// The name of its file, less `lib` and the extension.
    pub name: String,
    /// Its name and version, as results show them.
    pub label: String,
    pub path: String,
    pub listed: Vec<ListedAlgorithm>,
}

/// A group or a signature scheme that a provider offers for TLS 1.3.
pub(super) struct ListedAlgorithm {
    pub about: AlgorithmInfo,
    /// The OID of a signature algorithm, or `None` for a group.
    pub oid: Option<String>,
}

impl ExternalProvider {
    pub fn new(name: String, path: String, info: ProviderInfo) -> Self {
        let groups = info.groups.iter().filter_map(|group| ListedAlgorithm::of(group, "group", &name));
        let schemes = info.schemes.iter().filter_map(|scheme| ListedAlgorithm::of(scheme, "sigalg", &name));
        let listed = groups.chain(schemes).collect();
        let label = format!("{name} {}", info.version.unwrap_or_default()).trim_end().into();
        Self { name, label, path, listed }
    }

    /// Whether it offers this very algorithm.
    pub fn has(&self, about: &AlgorithmInfo) -> bool {
        self.listed.iter().any(|listed| listed.is(about))
    }

    /// Whether it uses any of the algorithm's identifiers, for that or for another.
    pub fn claims(&self, algorithm: Algorithm) -> bool {
        let (about, oid) = (algorithm.about(), if let Algorithm::Sig(sig) = algorithm { Some(&sig.oid) } else { None });
        self.listed.iter().any(|listed| {
            let same_number = listed.oid.is_some() == oid.is_some() && listed.about.code_point == about.code_point;
            same_number
                || listed.about.tls_name.eq_ignore_ascii_case(&about.tls_name)
                || oid.is_some() && listed.oid.as_ref() == oid
        })
    }
}

impl ListedAlgorithm {
    /// Reads a capability of this `kind`, `group` or `sigalg`. `None` if it is incomplete, or not for TLS 1.3.
    fn of(capability: &Capability, kind: &str, provider: &str) -> Option<Self> {
        let text = |key: &str| capability.get(&format!("tls-{}", key.replace('*', kind))).cloned();
        let number = |key: &str| text(key)?.parse::<i32>().ok();
        if !matches!((number("min-tls")?, number("max-tls")?), (0..=TLS1_3_VERSION, 0 | TLS1_3_VERSION..)) {
            return None;
        }
        let (name, code_point, key_name, oid) = match kind {
            "group" => (text("*-name")?, number("*-id")?, text("*-alg")?, None),
            _ => (
                text("*-iana-name")?,
                number("*-code-point")?,
                text("*-keytype").or(text("*-name"))?,
                // oqs-provider puts it in quotes.
                Some(text("*-oid")?.trim_matches('"').to_owned()),
            ),
        };
        let is_diffie_hellman = oid.is_none() && number("*-is-kem").unwrap_or(0) == 0;
        let about = AlgorithmInfo {
            tls_name: name.clone(),
            name,
            aliases: Vec::new(),
            code_point: code_point.try_into().ok()?,
            kind: if is_diffie_hellman { Kind::Classical } else { Kind::Unknown },
            level: match number("*-sec-bits")? {
                ..192 => 1,
                192..256 => 3,
                _ => 5,
            },
            status: StandardisationStatus::Unknown,
            revision: provider.into(),
            source: Source::Provider { name: provider.into(), key_name, group: text("*-name-internal") },
            private_key_bytes: None,
            rough_cost_us: ROUGH_COST_US,
        };
        Some(Self { about, oid })
    }

    /// Whether it is the same algorithm, by code point and name.
    pub fn is(&self, about: &AlgorithmInfo) -> bool {
        self.about.code_point == about.code_point
            && about.spellings().any(|name| normalize(name) == normalize(&self.about.tls_name))
    }
}
