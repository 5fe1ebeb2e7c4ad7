//! RSASSA-PSS keys and their `rsa_pss_pss_*` schemes, which rustls lacks.
//!
//! Only identifiers tell them from ordinary RSA keys that sign with PSS, so the same code of AWS-LC does the work.

use std::sync::Arc;

use aws_lc_rs::signature::{self, RsaParameters, UnparsedPublicKey};
use pqshake_catalogue::{Hash, Scheme};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::aws_lc_rs::sign::any_supported_type;
use rustls::pki_types::alg_id::{RSA_PSS_SHA256, RSA_PSS_SHA384, RSA_PSS_SHA512};
use rustls::pki_types::{
    AlgorithmIdentifier, CertificateDer, InvalidSignature, PrivatePkcs1KeyDer, SignatureVerificationAlgorithm,
};
use rustls::server::ParsedCertificate;
use rustls::sign::{Signer, SigningKey};
use rustls::{CertificateError, SignatureAlgorithm, SignatureScheme};
use x509_cert::der::Decode;
use x509_cert::der::oid::db::rfc5912::ID_RSASSA_PSS;
use x509_cert::spki::SubjectPublicKeyInfoRef;

use crate::Error;
use crate::pki::Chain;

/// The encoded OID of RSASSA-PSS with no parameters, which marks a key that may sign with any hash.
const UNRESTRICTED: AlgorithmIdentifier =
    AlgorithmIdentifier::from_slice(&[0x06, 0x09, 0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 0x01, 0x01, 0x0a]);

/// For each of [`Hash::ALL`]: with an unrestricted key, and with a key that is restricted to that hash.
pub(super) static VERIFIERS: [[&dyn SignatureVerificationAlgorithm; 2]; 3] = {
    macro_rules! both {
        ($signature:ident, $parameters:ident) => {
            [
                &Verifier { key: UNRESTRICTED, signature: $signature, parameters: &signature::$parameters },
                &Verifier { key: $signature, signature: $signature, parameters: &signature::$parameters },
            ]
        };
    }
    [
        both!(RSA_PSS_SHA256, RSA_PSS_2048_8192_SHA256),
        both!(RSA_PSS_SHA384, RSA_PSS_2048_8192_SHA384),
        both!(RSA_PSS_SHA512, RSA_PSS_2048_8192_SHA512),
    ]
};

/// The verifiers of a scheme, or `None` unless it is one of `rsa_pss_pss_*`.
pub(super) fn verifiers(scheme: SignatureScheme) -> Option<&'static [&'static dyn SignatureVerificationAlgorithm]> {
    let index = u16::from(scheme).checked_sub(Scheme::FIRST_RSA_PSS_PSS)?;
    VERIFIERS.get(usize::from(index)).map(|both| &both[..])
}

/// Checks a handshake's signature. rustls would take a key with only one spelling of its parameters.
pub(super) fn verify(
    verifier: &dyn SignatureVerificationAlgorithm,
    leaf: &CertificateDer<'_>,
    message: &[u8],
    signature: &[u8],
) -> Result<HandshakeSignatureValid, rustls::Error> {
    let encoded = ParsedCertificate::try_from(leaf)?.subject_public_key_info();
    let key = SubjectPublicKeyInfoRef::from_der(&encoded).or(Err(CertificateError::BadEncoding))?;
    if key.algorithm.oid == ID_RSASSA_PSS
        && verifier.verify_signature(key.subject_public_key.raw_bytes(), message, signature).is_ok()
    {
        Ok(HandshakeSignatureValid::assertion())
    } else {
        Err(CertificateError::BadSignature.into())
    }
}

#[derive(Debug)]
struct Verifier {
    key: AlgorithmIdentifier,
    signature: AlgorithmIdentifier,
    parameters: &'static RsaParameters,
}

impl SignatureVerificationAlgorithm for Verifier {
    fn verify_signature(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        UnparsedPublicKey::new(self.parameters, public_key).verify(message, signature).or(Err(InvalidSignature))
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.key
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.signature
    }
}

/// The RSASSA-PSS key of a chain, as a rustls signing key.
pub(super) fn signing_key(chain: &Chain) -> Result<Arc<dyn SigningKey>, Error> {
    let wrapped =
        pkcs8::PrivateKeyInfoRef::from_der(&chain.key).map_err(|error| Error::Unsupported(error.to_string()))?;
    let plain = any_supported_type(&PrivatePkcs1KeyDer::from(wrapped.private_key.as_bytes()).into())?;
    let allowed = Hash::ALL.into_iter().filter(|&hash| chain.sig.schemes().contains(&Scheme::rsa_pss_pss(hash)));
    let pair = |hash| [Scheme::rsa_pss_pss(hash), Scheme::rsa_pss_rsae(hash)].map(|scheme| scheme.code_point.into());
    Ok(Arc::new(Key { plain, schemes: allowed.map(pair).collect() }))
}

#[derive(Debug)]
struct Key {
    plain: Arc<dyn SigningKey>,
    /// Each scheme that it signs with, and the scheme under which the plain key makes the same signatures.
    schemes: Vec<[SignatureScheme; 2]>,
}

impl SigningKey for Key {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        let &[scheme, of_plain_key] = self.schemes.iter().find(|[scheme, _]| offered.contains(scheme))?;
        Some(Box::new(KeyWithScheme { plain: self.plain.choose_scheme(&[of_plain_key])?, scheme }))
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        self.plain.algorithm()
    }
}

#[derive(Debug)]
struct KeyWithScheme {
    plain: Box<dyn Signer>,
    scheme: SignatureScheme,
}

impl Signer for KeyWithScheme {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rustls::Error> {
        self.plain.sign(message)
    }

    fn scheme(&self) -> SignatureScheme {
        self.scheme
    }
}
