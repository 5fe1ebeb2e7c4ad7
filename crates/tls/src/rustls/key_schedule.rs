//! The HKDF of a load generator, which derives only the secrets that its connections use (RFC 8446, section 7.1).
//!
//! rustls's own HKDF hashes the key again for every secret, and repeats the extraction too. This one keys each HMAC once.

use std::sync::OnceLock;

use aws_lc_rs::hmac;
use rustls::crypto::hash::HashAlgorithm;
use rustls::crypto::hmac::{Hmac, Key, Tag};
use rustls::crypto::tls13::{Hkdf, HkdfExpander, HkdfUsingHmac, OkmBlock, OutputLengthError};
use rustls::{CipherSuiteCommon, SupportedCipherSuite, Tls13CipherSuite};

/// The labels of the secrets that a client can do without. pqshake exports no keying material, and the other two serve
/// only to resume a session.
const UNUSED_LABELS: [&[u8]; 3] = [b"exp master", b"res master", b"resumption"];

/// A cipher suite with this HKDF. It is leaked, because rustls wants it for as long as the process lasts.
pub(super) fn without_unused_secrets(suite: SupportedCipherSuite, resumes: bool) -> SupportedCipherSuite {
    let suite = suite.tls13().expect("pqshake has only the suites of TLS 1.3");
    let is_sha384 = suite.common.hash_provider.algorithm() == HashAlgorithm::SHA384;
    let hkdf = HkdfUsingHmac(if is_sha384 { &AwsLcHmac(hmac::HMAC_SHA384) } else { &AwsLcHmac(hmac::HMAC_SHA256) });
    let early_secret =
        Box::leak(Box::new(EarlySecret { secret: hkdf.extract_from_zero_ikm(None), salt: OnceLock::new() }));
    let unused = if resumes { &UNUSED_LABELS[..1] } else { &UNUSED_LABELS };
    let hkdf_provider = Box::leak(Box::new(KeySchedule { hkdf, early_secret, unused }));
    let common = CipherSuiteCommon { ..suite.common };
    SupportedCipherSuite::Tls13(Box::leak(Box::new(Tls13CipherSuite { common, hkdf_provider, ..*suite })))
}

struct KeySchedule {
    hkdf: HkdfUsingHmac<'static>,
    early_secret: &'static EarlySecret,
    unused: &'static [&'static [u8]],
}

impl Hkdf for KeySchedule {
    fn extract_from_zero_ikm(&self, salt: Option<&[u8]>) -> Box<dyn HkdfExpander> {
        match salt {
            None => Box::new(self.early_secret),
            Some(_) => Box::new(Secret { secret: self.hkdf.extract_from_zero_ikm(salt), unused: self.unused }),
        }
    }

    fn extract_from_secret(&self, salt: Option<&[u8]>, secret: &[u8]) -> Box<dyn HkdfExpander> {
        self.hkdf.extract_from_secret(salt, secret)
    }

    fn expander_for_okm(&self, okm: &OkmBlock) -> Box<dyn HkdfExpander> {
        Box::new(Secret { secret: self.hkdf.expander_for_okm(okm), unused: self.unused })
    }

    fn hmac_sign(&self, key: &OkmBlock, message: &[u8]) -> Tag {
        self.hkdf.hmac_sign(key, message)
    }
}

/// The label of an HkdfLabel, which rustls passes as its fields, with "tls13 " as one of its own.
fn label<'a>(info: &[&'a [u8]]) -> &'a [u8] {
    info.get(3).copied().unwrap_or_default()
}

/// The Early Secret without a PSK. It is the same in every handshake, and so is the salt that is derived from it.
struct EarlySecret {
    secret: Box<dyn HkdfExpander>,
    salt: OnceLock<OkmBlock>,
}

impl HkdfExpander for &EarlySecret {
    fn expand_slice(&self, info: &[&[u8]], output: &mut [u8]) -> Result<(), OutputLengthError> {
        self.secret.expand_slice(info, output)
    }

    fn expand_block(&self, info: &[&[u8]]) -> OkmBlock {
        let expand = || self.secret.expand_block(info);
        if label(info) == b"derived" { self.salt.get_or_init(expand).clone() } else { expand() }
    }

    fn hash_len(&self) -> usize {
        self.secret.hash_len()
    }
}

/// A secret that gives zeros for those that nobody will use.
struct Secret {
    secret: Box<dyn HkdfExpander>,
    unused: &'static [&'static [u8]],
}

impl HkdfExpander for Secret {
    fn expand_slice(&self, info: &[&[u8]], output: &mut [u8]) -> Result<(), OutputLengthError> {
        self.secret.expand_slice(info, output)
    }

    fn expand_block(&self, info: &[&[u8]]) -> OkmBlock {
        if self.unused.contains(&label(info)) {
            return OkmBlock::new(&[0; OkmBlock::MAX_LEN][..self.hash_len()]);
        }
        self.secret.expand_block(info)
    }

    fn hash_len(&self) -> usize {
        self.secret.hash_len()
    }
}

struct AwsLcHmac(hmac::Algorithm);

impl Hmac for AwsLcHmac {
    fn with_key(&self, key: &[u8]) -> Box<dyn Key> {
        Box::new(AwsLcKey(hmac::Key::new(self.0, key)))
    }

    fn hash_output_len(&self) -> usize {
        self.0.tag_len()
    }
}

struct AwsLcKey(hmac::Key);

impl Key for AwsLcKey {
    fn sign_concat(&self, first: &[u8], middle: &[&[u8]], last: &[u8]) -> Tag {
        let mut context = hmac::Context::with_key(&self.0);
        [first].iter().chain(middle).chain([&last]).for_each(|bytes| context.update(bytes));
        Tag::new(context.sign().as_ref())
    }

    fn tag_len(&self) -> usize {
        self.0.algorithm().tag_len()
    }
}

#[test]
fn every_secret_that_is_used_is_the_one_that_rustls_derives() {
    use rustls::crypto::aws_lc_rs::cipher_suite::{TLS13_AES_128_GCM_SHA256, TLS13_AES_256_GCM_SHA384};

    let derive = |suite: SupportedCipherSuite, label: &str| {
        let hkdf = suite.tls13().unwrap().hkdf_provider;
        let info = [&[0, 48][..], &[6 + label.len() as u8], b"tls13 ", label.as_bytes(), &[1], &[7]];
        let secrets = [hkdf.extract_from_zero_ikm(Some(b"salt")), hkdf.expander_for_okm(&OkmBlock::new(b"secret"))];
        let early = hkdf.extract_from_zero_ikm(None).expand_block(&info).as_ref().to_vec();
        (early, secrets.map(|secret| secret.expand_block(&info).as_ref().to_vec()))
    };
    for suite in [TLS13_AES_128_GCM_SHA256, TLS13_AES_256_GCM_SHA384] {
        for (resumes, wanted) in [(true, "exp master"), (false, "exp master, res master, resumption")] {
            let (own, mut left_out) = (without_unused_secrets(suite, resumes), Vec::new());
            for label in ["derived", "c ap traffic", "derived", "exp master", "res master", "resumption", "finished"] {
                let ((early, later), (their_early, their_later)) = (derive(own, label), derive(suite, label));
                assert_eq!(early, their_early, "{label}");
                if later != their_later {
                    left_out.push(label);
                }
            }
            assert_eq!(left_out.join(", "), wanted);
        }
    }
}
