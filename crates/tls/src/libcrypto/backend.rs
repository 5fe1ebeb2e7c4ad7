//! A library context with the providers that were added to it.
//!
//! Portable, SIMD and external implementations share names and code points, so no context holds two of them for one
//! algorithm.

use std::sync::LazyLock;

use openssl::error::ErrorStack;
use pqshake_catalogue::{Algorithm, AlgorithmInfo, Catalogue, Kex, Sig};
use pqshake_crypto::{Built, Code, Flavor, Host, Kem, Signature};
use pqshake_provider::Offer;

use super::code;
use super::external::ExternalProvider;
use super::library::Library;

/// Why making a backend with no external provider cannot fail.
pub(super) const BUILTIN_PROVIDERS_LOAD: &str = "the providers that are built in load";

/// A library context that no configuration file has touched, and what was added to it.
pub(crate) struct Backend {
    pub library: Library,
    /// The algorithms of pqshake's own provider, if that was added.
    ours: Option<(Flavor, &'static [Offer])>,
    pub(super) external: Option<ExternalProvider>,
}

impl Backend {
    /// OpenSSL with nothing added.
    pub fn plain() -> &'static Self {
        static PLAIN: LazyLock<Backend> = LazyLock::new(|| Backend {
            library: Library::new().expect(BUILTIN_PROVIDERS_LOAD),
            ours: None,
            external: None,
        });
        &PLAIN
    }

    /// OpenSSL with pqshake's own provider.
    pub(super) fn with_ours(flavor: Flavor) -> &'static Self {
        fn make(flavor: Flavor) -> Backend {
            Library::new().and_then(|library| Backend::new(library, flavor, None)).expect(BUILTIN_PROVIDERS_LOAD)
        }
        static PORTABLE: LazyLock<Backend> = LazyLock::new(|| make(Flavor::Portable));
        static FASTEST: LazyLock<Backend> = LazyLock::new(|| make(Flavor::Fastest));
        match flavor {
            Flavor::Portable => &PORTABLE,
            Flavor::Fastest => &FASTEST,
        }
    }

    /// Adds to a library each of pqshake's algorithms whose identifiers the external provider does not use.
    pub(super) fn new(
        mut library: Library,
        flavor: Flavor,
        external: Option<ExternalProvider>,
    ) -> Result<Self, ErrorStack> {
        let catalogue = Catalogue::builtin();
        let is_free = |algorithm: &Algorithm| !external.as_ref().is_some_and(|external| external.claims(*algorithm));
        let offers =
            catalogue.algorithms().filter(is_free).filter_map(|algorithm| Offer::of(algorithm, flavor, Self::plain()));
        let offers: &[_] = offers.collect::<Vec<_>>().leak();
        library.add_builtin_provider(offers)?;
        Ok(Self { library, ours: Some((flavor, offers)), external })
    }

    fn offer(&self, about: &AlgorithmInfo) -> Option<&Offer> {
        self.ours?.1.iter().find(|offer| offer.about().name == about.name)
    }

    /// Whether a provider that was added has the algorithm.
    pub(super) fn has(&self, about: &AlgorithmInfo) -> bool {
        self.offer(about).is_some() || self.external.as_ref().is_some_and(|external| external.has(about))
    }

    /// The code that runs an algorithm here.
    pub fn code(&self, about: &AlgorithmInfo) -> Code {
        let external = self.external.as_ref().filter(|external| self.library.is_from(about.key_name(), &external.path));
        match (self.offer(about), external) {
            (Some(offer), _) => offer.code().clone(),
            (None, Some(external)) => {
                Code { name: external.label.clone(), optimized: None, slow: None, borrowed: true }
            }
            (None, None) => code::of(about),
        }
    }

    /// The variant of one of pqshake's own algorithms. Those are called directly, so that their times hold nothing of
    /// OpenSSL's.
    fn flavor_of(&self, about: &AlgorithmInfo) -> Option<Flavor> {
        self.offer(about).and(self.ours).map(|(flavor, _)| flavor)
    }
}

impl Host for Backend {
    fn kem(&self, kex: &Kex) -> Option<Built<dyn Kem>> {
        match self.flavor_of(&kex.about) {
            Some(flavor) => pqshake_crypto::kem(kex, flavor, Self::plain()),
            None => Some(Built { scheme: self.library.libcrypto.kem(kex)?, code: self.code(&kex.about) }),
        }
    }

    fn signature(&self, sig: &Sig, digest: Option<&str>) -> Option<Built<dyn Signature>> {
        match self.flavor_of(&sig.about) {
            Some(flavor) => pqshake_crypto::signature(sig, flavor, Self::plain()),
            None => Some(Built { scheme: self.library.libcrypto.signature(sig, digest)?, code: self.code(&sig.about) }),
        }
    }
}
