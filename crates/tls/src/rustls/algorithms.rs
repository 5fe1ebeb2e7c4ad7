//! Gives rustls the groups, cipher suites, verifiers and signing keys of a context: its own, or those that pqshake adds.

use std::sync::Arc;

use pqshake_catalogue::{Cipher, Kex, KeyType, Scheme, Sig};
use rustls::SignatureScheme;
use rustls::crypto::aws_lc_rs::{self as builtin, cipher_suite};
use rustls::crypto::{CryptoProvider, SupportedKxGroup, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use rustls::sign::CertifiedKey;

use super::{added_algorithms, key_schedule, primitives, pss_keys};
use crate::pki::Chain;
use crate::settings::Settings;
use crate::{Error, aws_lc};

/// The groups and cipher suites of a context.
pub(super) fn provider(settings: &Settings) -> Result<Arc<CryptoProvider>, Error> {
    let &Settings { groups, implementation, .. } = settings;
    let mut ciphers = settings.ciphers.to_vec();
    // For QUIC, rustls insists on offering the suite of Initial packets too. It comes last.
    if settings.alpn.contains(&"h3") && !ciphers.contains(&Cipher::Aes128Gcm) {
        ciphers.push(Cipher::Aes128Gcm);
    }
    let savings = settings.remote.as_ref().and_then(|server| server.savings);
    let group = |kex: &&Kex| -> Result<&dyn SupportedKxGroup, Error> {
        if savings.is_some_and(|savings| savings.reuses_key_shares) {
            return Ok(added_algorithms::group_with_one_key(kex, primitives::kem(kex, implementation)?.scheme));
        }
        match builtin::ALL_KX_GROUPS.iter().find(|group| u16::from(group.name()) == kex.about.code_point) {
            Some(&group) => Ok(group),
            None => Ok(added_algorithms::group(kex, primitives::kem(kex, implementation)?.scheme)),
        }
    };
    let suite = |cipher: &Cipher| match cipher {
        Cipher::Aes128Gcm => cipher_suite::TLS13_AES_128_GCM_SHA256,
        Cipher::Aes256Gcm => cipher_suite::TLS13_AES_256_GCM_SHA384,
        Cipher::ChaCha20Poly1305 => cipher_suite::TLS13_CHACHA20_POLY1305_SHA256,
    };
    let with_savings =
        |suite| savings.map_or(suite, |savings| key_schedule::without_unused_secrets(suite, !savings.never_resumes));
    let kx_groups = groups.iter().map(group).collect::<Result<_, _>>()?;
    Ok(Arc::new(CryptoProvider {
        cipher_suites: ciphers.iter().map(suite).map(with_savings).collect(),
        kx_groups,
        ..builtin::default_provider()
    }))
}

fn is_builtin(sig: &Sig) -> bool {
    aws_lc::signature(sig).is_some()
}

/// The verifiers of a context: for the `offered` schemes in a handshake, and for rustls's own algorithms and `sigs` in
/// a chain.
pub(super) fn verification_algorithms(
    offered: &[Scheme],
    sigs: &[&Sig],
    implementation: Option<&str>,
) -> Result<WebPkiSupportedAlgorithms, Error> {
    let builtin = builtin::default_provider().signature_verification_algorithms;
    let added: Vec<_> = sigs.iter().copied().filter(|sig| !is_builtin(sig)).collect();
    let verifier = |sig: &&Sig| added_algorithms::verifier(sig, primitives::signature(sig, implementation)?.scheme);
    let mut all = added.iter().map(verifier).collect::<Result<Vec<_>, _>>()?;
    all.extend(builtin.all);
    all.extend(pss_keys::VERIFIERS.as_flattened());
    let all = &*all.leak();
    let entry = |offered: &Scheme| {
        let scheme = SignatureScheme::from(offered.code_point);
        let builtin = builtin.mapping.iter().find(|(builtin, _)| *builtin == scheme).map(|(_, verifiers)| *verifiers);
        let added = added.iter().position(|sig| sig.about.code_point == offered.code_point);
        Some((scheme, builtin.or(pss_keys::verifiers(scheme)).or(added.map(|index| &all[index..=index]))?))
    };
    Ok(WebPkiSupportedAlgorithms { all, mapping: Vec::from_iter(offered.iter().filter_map(entry)).leak() })
}

/// A chain and its key, as rustls presents them.
pub(super) fn identity(chain: &Chain, implementation: Option<&str>) -> Result<Arc<CertifiedKey>, Error> {
    let key = if !is_builtin(&chain.sig) {
        // This says why, if no other library can stand in.
        primitives::signature(&chain.sig, implementation)?;
        added_algorithms::signing_key(chain, implementation)?
    } else if matches!(chain.sig.key_type, KeyType::RsaPss { .. }) {
        pss_keys::signing_key(chain)?
    } else {
        builtin::sign::any_supported_type(&PrivatePkcs8KeyDer::from(chain.key.as_slice()).into())?
    };
    let certificates = chain.sent.iter().cloned().map(CertificateDer::from).collect();
    Ok(Arc::new(CertifiedKey { ocsp: chain.staple.clone(), ..CertifiedKey::new(certificates, key) }))
}
