//! Groups, signing keys and verifiers for the algorithms that rustls lacks, with implementations from other libraries.

use std::fmt;
use std::sync::{Arc, OnceLock};

use pqshake_catalogue::{Kex, Sig};
use pqshake_crypto::{Kem, KemKey, Signature};
use rustls::crypto::{ActiveKeyExchange, CompletedKeyExchange, SharedSecret, SupportedKxGroup};
use rustls::pki_types::{AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm};
use rustls::sign::{Signer, SigningKey};
use rustls::{NamedGroup, PeerMisbehaved, SignatureAlgorithm, SignatureScheme};
use x509_cert::der::Encode;
use x509_cert::spki::ObjectIdentifier;

use crate::Error;
use crate::libcrypto::Key;
use crate::pki::{Chain, Signer as _, Signing};

/// A KEM as a rustls group. It is leaked, because rustls wants it for as long as the process lasts.
pub(super) fn group(kex: &Kex, kem: Arc<dyn Kem>) -> &'static dyn SupportedKxGroup {
    Box::leak(Box::new(Group { name: kex.about.code_point.into(), kem, only_key: None }))
}

/// Like [`group`], but a client generates one key, and sends its key share on every connection.
pub(super) fn group_with_one_key(kex: &Kex, kem: Arc<dyn Kem>) -> &'static dyn SupportedKxGroup {
    Box::leak(Box::new(Group { name: kex.about.code_point.into(), kem, only_key: Some(OnceLock::new()) }))
}

/// A signature algorithm as a rustls verifier, which is leaked likewise.
pub(super) fn verifier(
    sig: &Sig,
    scheme: Arc<dyn Signature>,
) -> Result<&'static dyn SignatureVerificationAlgorithm, Error> {
    let oid = ObjectIdentifier::new(&sig.oid).ok().and_then(|oid| oid.to_der().ok());
    let oid = oid.ok_or_else(|| Error::Unsupported(format!("{} has no valid OID", sig.about.name)))?;
    Ok(Box::leak(Box::new(Verifier(AlgorithmIdentifier::from_slice(oid.leak()), scheme))))
}

/// The key of a chain, with which OpenSSL signs for rustls.
pub(super) fn signing_key(chain: &Chain, implementation: Option<&str>) -> Result<Arc<dyn SigningKey>, Error> {
    let key = Key::from_der(&chain.key, Some(&chain.sig), implementation)?;
    let scheme = chain.sig.about.code_point.into();
    Ok(Arc::new(PrivateKey { key: Arc::new(key), signing: Signing::default_for(&chain.sig), scheme }))
}

struct Group {
    name: NamedGroup,
    kem: Arc<dyn Kem>,
    /// The key that all connections share, if they do.
    only_key: Option<OnceLock<Result<Arc<dyn KemKey>, rustls::Error>>>,
}

struct Exchange(NamedGroup, Arc<dyn KemKey>);

impl SupportedKxGroup for Group {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, rustls::Error> {
        let generate = || self.kem.generate().map(Arc::from).map_err(general);
        let key = self.only_key.as_ref().map_or_else(generate, |key| key.get_or_init(generate).clone())?;
        Ok(Box::new(Exchange(self.name, key)))
    }

    fn start_and_complete(&self, share: &[u8]) -> Result<CompletedKeyExchange, rustls::Error> {
        let made = self.kem.encapsulate(share).or(Err(PeerMisbehaved::InvalidKeyShare))?;
        Ok(CompletedKeyExchange { group: self.name, pub_key: made.ciphertext, secret: made.secret.into() })
    }

    fn name(&self) -> NamedGroup {
        self.name
    }
}

impl ActiveKeyExchange for Exchange {
    fn complete(self: Box<Self>, share: &[u8]) -> Result<SharedSecret, rustls::Error> {
        Ok(self.1.decapsulate(share).or(Err(PeerMisbehaved::InvalidKeyShare))?.into())
    }

    fn pub_key(&self) -> &[u8] {
        self.1.public_key()
    }

    fn group(&self) -> NamedGroup {
        self.0
    }
}

/// A verifier for an algorithm whose keys and signatures share one OID, with no parameters.
struct Verifier(AlgorithmIdentifier, Arc<dyn Signature>);

impl SignatureVerificationAlgorithm for Verifier {
    fn verify_signature(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        self.1.verify(public_key, message, signature).or(Err(InvalidSignature))
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.0
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.0
    }
}

#[derive(Clone)]
struct PrivateKey {
    key: Arc<Key>,
    signing: Signing,
    scheme: SignatureScheme,
}

impl SigningKey for PrivateKey {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        offered.contains(&self.scheme()).then(|| Box::new(self.clone()) as _)
    }

    /// Only TLS 1.2 goes by it.
    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::Unknown(0)
    }
}

impl Signer for PrivateKey {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rustls::Error> {
        self.key.sign(self.signing, message).map_err(general)
    }

    fn scheme(&self) -> SignatureScheme {
        self.scheme
    }
}

fn general(error: impl ToString) -> rustls::Error {
    rustls::Error::General(error.to_string())
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

impl fmt::Debug for Verifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scheme().fmt(f)
    }
}
