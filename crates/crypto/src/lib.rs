//! Traits for KEMs and signatures, and the code of those that TLS stacks lack. The schemes come from
//! other libraries; this crate binds them, checks lengths, and combines hybrids.
//!
//! For measurement only: private keys are not wiped. Internal to pqshake: this API changes without notice.

mod buffers;
mod cpu;
mod frodo;
mod hqc;
mod hybrid;
mod pqclean;
mod scheme;
mod sike;

use std::sync::{Arc, LazyLock};

use pqshake_catalogue::{AlgorithmInfo, Catalogue, Kex, Sig, Source};

pub use scheme::{Built, Code, Encapsulation, Error, Kem, KemKey, Signature, SigningKey};

static BUILT_IN: LazyLock<Catalogue> = LazyLock::new(Catalogue::builtin);

/// Which code to take where there is a choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    Portable,
    /// The fastest that this CPU supports.
    Fastest,
}

/// The standard algorithms of the library that a hybrid runs in.
pub trait Host: Sync {
    fn kem(&self, kex: &Kex) -> Option<Built<dyn Kem>>;

    /// `digest` replaces the hash that ECDSA would use on its curve.
    fn signature(&self, sig: &Sig, digest: Option<&str>) -> Option<Built<dyn Signature>>;
}

/// `None` if neither this crate nor the host has the algorithm, or one of its parts.
pub fn kem(kex: &Kex, flavor: Flavor, host: &dyn Host) -> Option<Built<dyn Kem>> {
    match &kex.about.source {
        Source::Linked => pick(flavor, &kex.about, [pqclean::kems, sike::kems, frodo::kems, hqc::kems]),
        Source::Combined { .. } => hybrid_kem(kex, &|part| kem(part, flavor, host)),
        Source::Stack(_) | Source::Provider { .. } => host.kem(kex),
    }
}

/// Any hybrid of the catalogue, a standard one too, from the code that `part` gives for each half.
pub fn hybrid_kem(kex: &Kex, part: &dyn Fn(&Kex) -> Option<Built<dyn Kem>>) -> Option<Built<dyn Kem>> {
    let (names, post_quantum_first) = match (&kex.about.source, kex.about.name.as_str()) {
        (Source::Combined { classical, post_quantum, post_quantum_first }, _) => {
            ([classical.as_str(), post_quantum], *post_quantum_first)
        }
        (_, "X25519MLKEM768") => (["X25519", "ML-KEM-768"], true),
        (_, "SecP256r1MLKEM768") => (["P-256", "ML-KEM-768"], false),
        (_, "SecP384r1MLKEM1024") => (["P-384", "ML-KEM-1024"], false),
        _ => return None,
    };
    let [classical, post_quantum] = names.map(|name| BUILT_IN.kex(name).ok().and_then(|kex| Some((kex, part(kex)?))));
    let parts = [classical?, post_quantum?];
    let code = hybrid::code(&parts[0].1.code, &parts[1].1.code);
    Some(Built { scheme: Arc::new(hybrid::Kems::new(parts, post_quantum_first)), code })
}

pub fn signature(sig: &Sig, flavor: Flavor, host: &dyn Host) -> Option<Built<dyn Signature>> {
    match &sig.about.source {
        Source::Linked => pick(flavor, &sig.about, [pqclean::signatures]),
        Source::Combined { classical, post_quantum, .. } => {
            let classical = host.signature(BUILT_IN.sig(classical).ok()?, Some(hybrid::digest(post_quantum)))?;
            let post_quantum = signature(BUILT_IN.sig(post_quantum).ok()?, flavor, host)?;
            let code = hybrid::code(&classical.code, &post_quantum.code);
            let scheme = hybrid::Signatures { classical: classical.scheme, post_quantum: post_quantum.scheme };
            Some(Built { scheme: Arc::new(scheme), code })
        }
        Source::Stack(_) | Source::Provider { .. } => host.signature(sig, None),
    }
}

/// Gives the code that this CPU can run for an algorithm's standard name, the fastest last.
type Family<T> = fn(&str) -> Vec<Built<T>>;

fn pick<T: ?Sized, const N: usize>(
    flavor: Flavor,
    about: &AlgorithmInfo,
    families: [Family<T>; N],
) -> Option<Built<T>> {
    let mut all = families.into_iter().flat_map(|family| family(&about.name));
    let mut built = if flavor == Flavor::Portable { all.next() } else { all.last() }?;
    if flavor == Flavor::Fastest && built.code.optimized == Some(false) {
        let reason = "has only portable code on this machine, which flatters what it is compared with";
        built.code.slow.get_or_insert(format!("{} {reason}", about.name));
    }
    Some(built)
}
