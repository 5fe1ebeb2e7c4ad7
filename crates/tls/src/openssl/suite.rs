//! Picks the library context that runs a set of algorithms.
//!
//! Portable, vector and outside code share names and code points, so no context holds two of them
//! for one algorithm. Cells of standard algorithms alone get a context with nothing added.

use std::sync::LazyLock;

use openssl::error::ErrorStack;
use pqshake_catalogue::{Algorithm, AlgorithmInfo, Catalogue, Kex, Sig, Source};
use pqshake_crypto::{Built, Code, Flavor, Host, Kem, Signature};
use pqshake_provider::Offer;

use super::code;
use super::ffi::Library;
use super::outside::{Outside, Provider};
use crate::{Error, PORTABLE, names_a_provider};

const SOUND: &str = "the providers that are built in load";

static OWN: LazyLock<Suite> =
    LazyLock::new(|| Suite { library: Library::new().expect(SOUND), ours: None, outside: None });
static WITH_PORTABLE: LazyLock<Suite> = LazyLock::new(|| Suite::built_in(Flavor::Portable));
static WITH_FASTEST: LazyLock<Suite> = LazyLock::new(|| Suite::built_in(Flavor::Fastest));

/// A library context that no configuration file has touched, and what was added to it.
pub(super) struct Suite {
    pub library: Library,
    ours: Option<(Flavor, &'static [Offer])>,
    pub outside: Option<Outside>,
}

impl Suite {
    pub fn own() -> &'static Self {
        &OWN
    }

    fn built_in(flavor: Flavor) -> Self {
        Library::new().and_then(|library| Self::new(library, flavor, None)).expect(SOUND)
    }

    /// Adds each of our algorithms that the outside provider leaves room for.
    pub fn new(mut library: Library, flavor: Flavor, outside: Option<Outside>) -> Result<Self, ErrorStack> {
        let catalogue = Catalogue::builtin();
        let has_room = |algorithm: &Algorithm| !outside.as_ref().is_some_and(|outside| outside.claims(*algorithm));
        let offers =
            catalogue.algorithms().filter(has_room).filter_map(|algorithm| Offer::of(algorithm, flavor, Self::own()));
        let offers: &[_] = offers.collect::<Vec<_>>().leak();
        library.serve(offers)?;
        Ok(Self { library, ours: Some((flavor, offers)), outside })
    }

    pub fn choose<'a>(
        implementation: Option<&str>,
        algorithms: impl IntoIterator<Item = &'a AlgorithmInfo>,
    ) -> Result<&'static Self, Error> {
        let algorithms: Vec<_> = algorithms.into_iter().collect();
        let provider = |about: &&'a AlgorithmInfo| {
            if let Source::Provider { name, .. } = &about.source { Some(name) } else { None }
        };
        let mut providers: Vec<&str> = algorithms.iter().filter_map(provider).map(String::as_str).collect();
        providers.extend(implementation.filter(|_| names_a_provider(implementation)));
        providers.dedup();
        let suite = match (&providers[..], implementation) {
            ([], Some(PORTABLE)) => &*WITH_PORTABLE,
            ([], None) if !algorithms.iter().any(|about| about.is_ours()) => &OWN,
            ([], _) => &WITH_FASTEST,
            ([name], _) => {
                Provider::suite(name).ok_or_else(|| Error::Unsupported(format!("no provider {name} is loaded")))?
            }
            ([one, other, ..], _) => {
                return Err(Error::Unsupported(format!(
                    "a cell takes one provider, and this one needs {one} and {other}"
                )));
            }
        };
        match suite.outside.as_ref().zip(algorithms.iter().find(|about| about.is_ours() && !suite.has(about))) {
            Some((outside, about)) => Err(Error::Unsupported(format!(
                "{} gives the name, code point or OID of {} to something else, so the two cannot share a cell",
                outside.name, about.name
            ))),
            None => Ok(suite),
        }
    }

    fn offer(&self, about: &AlgorithmInfo) -> Option<&Offer> {
        self.ours?.1.iter().find(|offer| offer.about().name == about.name)
    }

    fn has(&self, about: &AlgorithmInfo) -> bool {
        self.offer(about).is_some() || self.outside.as_ref().is_some_and(|outside| outside.has(about))
    }

    pub fn code(&self, about: &AlgorithmInfo) -> Code {
        let outside = self.outside.as_ref().filter(|outside| self.library.is_from(about.key_name(), &outside.path));
        match (self.offer(about), outside) {
            (Some(offer), _) => offer.code().clone(),
            (None, Some(outside)) => Code { name: outside.label.clone(), optimized: None, slow: None, borrowed: true },
            (None, None) => code::of(about),
        }
    }

    /// Our own algorithms are called directly, so that their times hold nothing of OpenSSL's.
    fn flavor_of(&self, about: &AlgorithmInfo) -> Option<Flavor> {
        self.offer(about).and(self.ours).map(|(flavor, _)| flavor)
    }
}

impl Host for Suite {
    fn kem(&self, kex: &Kex) -> Option<Built<dyn Kem>> {
        match self.flavor_of(&kex.about) {
            Some(flavor) => pqshake_crypto::kem(kex, flavor, Self::own()),
            None => Some(Built { scheme: self.library.libcrypto.kem(kex)?, code: self.code(&kex.about) }),
        }
    }

    fn signature(&self, sig: &Sig, digest: Option<&str>) -> Option<Built<dyn Signature>> {
        match self.flavor_of(&sig.about) {
            Some(flavor) => pqshake_crypto::signature(sig, flavor, Self::own()),
            None => Some(Built { scheme: self.library.libcrypto.signature(sig, digest)?, code: self.code(&sig.about) }),
        }
    }
}
