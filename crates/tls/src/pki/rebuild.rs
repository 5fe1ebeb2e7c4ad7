//! Where a rebuilt chain keeps the algorithms of the user's, and where it has to depart from them.

use pqshake_catalogue::Sig;

use super::{Blueprint, GivenKey, Signing, identify};

pub(super) struct Rebuild<'a> {
    pub blueprint: &'a Blueprint,
    /// The key algorithm that each tier gets, from the leaf to the root.
    pub sigs: &'a [&'a Sig],
}

impl Rebuild<'_> {
    /// The key of a tier in the user's chain, unless another algorithm was asked for in its place.
    fn kept(&self, tier: usize) -> Option<&GivenKey> {
        self.blueprint.given_keys.get(tier).filter(|given| given.sig.about.name == self.sigs[tier].about.name)
    }

    fn issuer(&self, tier: usize) -> usize {
        (tier + 1).min(self.sigs.len() - 1)
    }

    /// How the certificate of a tier is signed: with the user's padding and hash, if its issuer's algorithm is kept.
    pub fn signing(&self, tier: usize) -> Signing {
        let (issuer, original) = (self.issuer(tier), self.blueprint.tiers[tier].signed_with.as_ref());
        let kept = original.zip(self.kept(issuer)).and_then(|(original, key)| Signing::like(original, &key.sig));
        kept.unwrap_or_else(|| Signing::usual(self.sigs[issuer]))
    }

    pub fn assumption(&self) -> Option<String> {
        let root = self.kept(self.sigs.len() - 1).filter(|root| root.is_inferred && root.unknown.is_none())?;
        Some(format!(
            "the root was not given, so its key is taken to be {}, going by its signature",
            root.sig.about.name
        ))
    }

    /// One for each key and signature that has a substitute that nobody asked for.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (index, tier) in self.blueprint.tiers.iter().enumerate() {
            let subject = tier.subject.to_string();
            if let Some(GivenKey { sig, unknown: Some(unknown), .. }) = self.kept(index) {
                warnings.push(format!(
                    "the key of {subject:?} is for {unknown}, which pqshake cannot make; the rebuilt chain has {} in \
                     its place, the nearest in size, so its bytes and times are not those of your chain",
                    sig.about.name
                ));
            }
            if let Some(original) = &tier.signed_with
                && let Some(GivenKey { sig, unknown: None, .. }) = self.kept(self.issuer(index))
                && Signing::like(original, sig).is_none()
            {
                let hash = self.signing(index).hash().map(|hash| format!(" and {}", hash.name())).unwrap_or_default();
                warnings.push(format!(
                    "{subject:?} is signed with {}, in a form that pqshake does not make; its rebuilt copy is signed \
                     with {}{hash}",
                    identify::name(original.oid),
                    sig.about.name
                ));
            }
        }
        warnings
    }
}
