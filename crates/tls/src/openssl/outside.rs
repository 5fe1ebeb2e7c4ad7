//! Providers that the user loads from files, and the algorithms that they add.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use openssl::error::ErrorStack;
use pqshake_catalogue::{
    Algorithm, AlgorithmInfo, Catalogue, Kex, KeyType, Kind, Sig, Source, StandardisationStatus, fold,
};
use pqshake_crypto::Flavor;
use pqshake_provider::constants::TLS1_3_VERSION;

use super::ffi::{Capability, Library};
use super::suite::Suite;
use crate::{OPTIMIZED, PORTABLE};

/// Providers say nothing of their speed.
const ROUGH_COST_US: u32 = 2_000;

/// A provider stays loaded until the process ends.
static LOADED: Mutex<Vec<Provider>> = Mutex::new(Vec::new());

#[derive(Clone, Copy)]
pub struct Provider {
    suite: &'static Suite,
    outside: &'static Outside,
}

pub(super) struct Outside {
    /// Of its file, less `lib` and the extension.
    pub name: String,
    /// With its version.
    pub label: String,
    pub path: String,
    listed: Vec<Listed>,
}

/// A group or a signature scheme that it offers for TLS 1.3.
struct Listed {
    about: AlgorithmInfo,
    /// `None` for a group.
    oid: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ProviderError {
    #[error("cannot load the provider {}: {reason}; give the path of a module for OpenSSL 3 or later", .path.display())]
    Load { path: PathBuf, reason: String },
    #[error("a provider is named after its file, and {0:?} is taken; copy this one to another name")]
    NameTaken(String),
}

impl Provider {
    pub fn load(path: &Path) -> Result<Self, ProviderError> {
        let refused = |reason: String| ProviderError::Load { path: path.into(), reason };
        let whole = std::path::absolute(path).map_err(|error| refused(error.to_string()))?.display().to_string();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.strip_prefix("lib").unwrap_or(&stem).to_owned();
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        match loaded.iter().find(|provider| fold(provider.name()) == fold(&name)) {
            Some(&provider) if provider.outside.path == whole => return Ok(provider),
            None if ![PORTABLE, OPTIMIZED].contains(&fold(&name).as_str()) => {}
            _ => return Err(ProviderError::NameTaken(name)),
        }
        let suite = &*Box::leak(Box::new(open(name, whole).map_err(|errors| refused(details(&errors)))?));
        loaded.push(Self { suite, outside: suite.outside.as_ref().expect("it was just given one") });
        Ok(loaded[loaded.len() - 1])
    }

    pub(super) fn suite(name: &str) -> Option<&'static Suite> {
        let loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        loaded.iter().find(|provider| provider.name() == name).map(|provider| provider.suite)
    }

    pub fn name(self) -> &'static str {
        &self.outside.name
    }

    /// Adds what the catalogue lacks, with the sizes of a key that is made for the purpose. Returns the
    /// names of those that the provider lists but cannot make a key for.
    pub fn add_to(self, catalogue: &mut Catalogue) -> Vec<String> {
        let mut unusable = Vec::new();
        for listed in &self.outside.listed {
            if catalogue.algorithms().any(|known| listed.is(known.about())) {
                continue;
            }
            let mut about = listed.about.clone();
            // Such as an older revision under a name that has moved on.
            if catalogue.algorithm(&about.name).is_ok() {
                about.name = format!("{}@{}", about.name, self.name());
            }
            let added = match &listed.oid {
                None => self.kex(about).map(|kex| catalogue.add_kex(&kex)),
                Some(oid) => self.sig(about, oid).map(|sig| catalogue.add_sig(&sig)),
            };
            unusable.extend(added.is_none().then(|| listed.about.name.clone()));
        }
        ErrorStack::get();
        unusable
    }

    fn kex(self, about: AlgorithmInfo) -> Option<Kex> {
        let blank = Kex { about, client_share_bytes: 0, server_share_bytes: 0, secret_bytes: 0 };
        let kem = self.suite.library.libcrypto.kem(&blank)?;
        let key = kem.generate().ok()?;
        let made = kem.encapsulate(key.public_key()).ok()?;
        let [client_share_bytes, server_share_bytes, secret_bytes] =
            [key.public_key(), &made.ciphertext, &made.secret].map(|bytes| bytes.len() as u32);
        Some(Kex { client_share_bytes, server_share_bytes, secret_bytes, ..blank })
    }

    fn sig(self, about: AlgorithmInfo, oid: &str) -> Option<Sig> {
        let key = self.suite.library.generate(about.key_name(), &[]).ok()?;
        Some(Sig {
            about,
            key_type: KeyType::Named,
            oid: oid.into(),
            public_key_bytes: key.raw_public_key().ok()?.len() as u32,
            signature_bytes: key.size() as u32,
            length_varies: false,
            time_varies: None,
        })
    }
}

fn open(name: String, path: String) -> Result<Suite, ErrorStack> {
    let mut library = Library::new()?;
    let loaded = library.load(&path)?;
    let groups = loaded.groups.iter().filter_map(|group| Listed::of(group, "group", &name));
    let listed = groups.chain(loaded.schemes.iter().filter_map(|scheme| Listed::of(scheme, "sigalg", &name))).collect();
    let label = format!("{name} {}", loaded.version.unwrap_or_default()).trim_end().into();
    Suite::new(library, Flavor::Fastest, Some(Outside { name, label, path, listed }))
}

/// The loader's own words are in the data of OpenSSL's first error.
fn details(errors: &ErrorStack) -> String {
    let data = errors.errors().first().and_then(|error| error.data()).map(|data| format!(" ({data})"));
    super::reasons(errors) + &data.unwrap_or_default()
}

impl Outside {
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

impl Listed {
    fn of(capability: &Capability, kind: &str, provider: &str) -> Option<Self> {
        let text = |key: &str| capability.get(&format!("tls-{}", key.replace('*', kind))).cloned();
        let number = |key: &str| text(key)?.parse::<i32>().ok();
        (matches!(number("min-tls")?, 0..=TLS1_3_VERSION) && matches!(number("max-tls")?, 0 | TLS1_3_VERSION..))
            .then_some(())?;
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
        let derives = oid.is_none() && number("*-is-kem").unwrap_or(0) == 0;
        let about = AlgorithmInfo {
            tls_name: name.clone(),
            name,
            aliases: Vec::new(),
            code_point: code_point.try_into().ok()?,
            kind: if derives { Kind::Classical } else { Kind::Unknown },
            level: match number("*-sec-bits")? {
                ..192 => 1,
                192..256 => 3,
                _ => 5,
            },
            standing: StandardisationStatus::Unknown,
            revision: provider.into(),
            source: Source::Provider { name: provider.into(), key_name, group: text("*-name-internal") },
            private_key_bytes: None,
            rough_cost_us: ROUGH_COST_US,
        };
        Some(Self { about, oid })
    }

    fn is(&self, about: &AlgorithmInfo) -> bool {
        self.about.code_point == about.code_point
            && about.spellings().any(|name| fold(name) == fold(&self.about.tls_name))
    }
}
