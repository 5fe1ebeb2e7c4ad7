//! Builds chains from templates, and generates each key only once.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use pqshake_catalogue::Sig;
use pqshake_catalogue::mtc::{DEPLOYMENT, DRAFT};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::issue::{Issuer, issue};
use super::mtc::{self, Cosigning, MtcSettings};
use super::rebuild::Rebuild;
use super::{Certificate, Chain, ChainTemplate, PkiError, Signer, ocsp, sct};
use crate::libcrypto::Key;

/// The stack of a thread that generates keys and signs. It is a main thread's, since some algorithms need megabytes.
const STACK_BYTES: usize = 8 << 20;

/// Calls `make` for each item, on all cores. Where the system allows no more threads, the calling one does it all.
pub fn in_parallel<T: Send, R: Send>(items: impl IntoIterator<Item = T>, make: impl Fn(T) -> R + Sync) -> Vec<R> {
    static POOL: LazyLock<Option<ThreadPool>> =
        LazyLock::new(|| ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().ok());
    let items = Vec::from_iter(items);
    match &*POOL {
        Some(pool) => pool.install(|| items.into_par_iter().with_max_len(1).map(&make).collect()),
        None => items.into_iter().map(make).collect(),
    }
}

/// A key that one thread generates while others may wait for it.
type SharedKey = Arc<OnceLock<Result<Arc<dyn Signer>, String>>>;

/// Issues chains. It caches the keys that it generates, because some take seconds.
#[derive(Default)]
pub struct ChainBuilder {
    /// The cached keys, by the algorithm's name and by how many certificates lower in the chain have that algorithm.
    keys: Mutex<HashMap<(String, usize), SharedKey>>,
}

/// The SCTs in a leaf.
#[derive(Clone, Copy, Default)]
pub struct Scts<'a> {
    /// How many there are.
    pub count: usize,
    /// The logs' algorithm. The default is that of a quantum-safe leaf, and otherwise ECDSA-P256.
    pub sig: Option<&'a Sig>,
}

impl ChainBuilder {
    /// Issues a chain with these SCTs in its leaf. `sigs` holds the key algorithm of each certificate of the template,
    /// from the leaf to the root.
    pub fn build(&self, template: &ChainTemplate, sigs: &[&Sig], scts: Scts) -> Result<Chain, PkiError> {
        assert_eq!(sigs.len(), template.depth(), "one algorithm for each certificate");
        let mut certificates = template.certificates.clone();
        let mut assumptions = template.assumptions.clone();

        let extensions = &mut certificates[0].extensions;
        let has_other_logs = scts.sig.is_some() || sigs[0].about.is_quantum_safe();
        if has_other_logs || extensions.iter().map(sct::count).sum::<usize>() != scts.count {
            extensions.retain(|extension| !sct::is_list(extension));
            if scts.count > 0 {
                let (list, assumption) = sct::list(scts.count, scts.sig, sigs[0])?;
                extensions.push(list);
                assumptions.push(assumption);
            }
        } else if scts.count > 0 {
            assumptions
                .push(format!("SCTs ({} in the leaf) are copied as they are for classical algorithms", scts.count));
        }

        let keys = in_parallel(0..sigs.len(), |index| self.key(sigs[index], &sigs[..index]));
        let keys = keys.into_iter().collect::<Result<Vec<_>, _>>()?;
        let root = certificates.len() - 1;
        let rebuild = Rebuild { template, sigs };
        assumptions.extend(rebuild.assumption());
        let certificate = |index: usize| {
            let above = (index + 1).min(root);
            issue(
                &certificates[index],
                &*keys[index],
                &Issuer {
                    name: &certificates[above].subject,
                    sig: sigs[above],
                    signing: rebuild.signing(index),
                    key: &*keys[above],
                },
            )
        };
        let mut sent = in_parallel(0..=root, certificate).into_iter().collect::<Result<Vec<_>, _>>()?;
        let anchor = sent[root].clone();
        // A self-signed leaf is its own root.
        sent.truncate(root.max(1));
        let chain = Chain {
            sent,
            fallback: None,
            anchor,
            held: Vec::new(),
            staple: None,
            key: keys[0].private_key()?,
            sig: sigs[0].clone(),
            issuers: sigs[1..].iter().copied().cloned().collect(),
            host: template.host.clone(),
            // A user's chain may hold anything.
            lenient: !template.original_keys.is_empty(),
            assumptions,
            warnings: rebuild.warnings(),
        };
        Ok(chain.noting_code_point())
    }

    /// Issues the leaf of a template as a Merkle Tree Certificate. `sigs` are the algorithms of its key and of its
    /// cosigners.
    pub fn build_mtc(
        &self,
        template: &ChainTemplate,
        sigs: [&Sig; 2],
        settings: MtcSettings,
    ) -> Result<Chain, PkiError> {
        let [sig, cosigner_sig] = sigs;
        let below: Vec<_> = [sig].into_iter().chain(vec![cosigner_sig; settings.cosigners]).collect();
        let keys = (1..below.len()).map(|index| self.key(cosigner_sig, &below[..index])).collect::<Result<_, _>>()?;
        let key = self.key(sig, &[])?;
        let issued = mtc::issue(&template.certificates[0], &*key, settings, &Cosigning { sig: cosigner_sig, keys })?;
        let mut assumptions = template.assumptions.clone();
        assumptions.extend([DEPLOYMENT.into(), format!("the MTC follows {DRAFT}, and has no intermediate or SCT")]);
        let chain = Chain {
            sent: vec![issued.certificate],
            fallback: issued.fallback,
            anchor: issued.authority.to_der()?,
            held: Vec::new(),
            staple: None,
            key: key.private_key()?,
            sig: sig.clone(),
            issuers: vec![cosigner_sig.clone()],
            host: template.host.clone(),
            lenient: !template.original_keys.is_empty(),
            assumptions,
            warnings: Vec::new(),
        };
        Ok(chain.noting_code_point())
    }

    /// Makes the OCSP response for a chain that this builder issued with these arguments. The leaf's issuer signs it,
    /// or a responder with the issuer's algorithm where the template has one.
    pub fn staple(&self, chain: &Chain, template: &ChainTemplate, sigs: &[&Sig]) -> Result<Vec<u8>, PkiError> {
        let [_, issuer, ..] = &template.certificates[..] else { return Err(PkiError::NoIssuer) };
        let (key, signing) = (self.key(sigs[1], &sigs[..1])?, Rebuild { template, sigs }.signing(0));
        let issuer = Issuer { name: &issuer.subject, sig: sigs[1], signing, key: &*key };
        let leaf = Certificate::from_der(&chain.sent[0])?;
        let serial = leaf.fields().serial_number();
        let Some(responder) = &template.responder else { return ocsp::respond(serial, &issuer, &issuer, None) };
        let key = self.key(sigs[1], sigs)?;
        let signer = Issuer { name: &responder.subject, key: &*key, ..issuer };
        ocsp::respond(serial, &issuer, &signer, Some(&issue(responder, &*key, &issuer)?))
    }

    fn key(&self, sig: &Sig, below: &[&Sig]) -> Result<Arc<dyn Signer>, PkiError> {
        let place = below.iter().filter(|other| other.about.name == sig.about.name).count();
        let name = (sig.about.name.clone(), place);
        let key = self.keys.lock().unwrap_or_else(PoisonError::into_inner).entry(name).or_default().clone();
        let generate = || Key::generate(sig).map(|key| Arc::new(key) as _).map_err(|error| error.to_string());
        key.get_or_init(generate).clone().map_err(PkiError::Library)
    }
}
