//! NIST's test vectors for the standards, on the OpenSSL that is linked.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

use foreign_types::{ForeignType, ForeignTypeRef};
use openssl::md_ctx::MdCtx;
use openssl::pkey::{PKey, Private, Public};
use openssl::pkey_ctx::{PkeyCtx, PkeyCtxRef};
use openssl_sys as sys;
use pqshake_provider::abi::Param;
use serde_json::Value;

use crate::outside;

/// One test, with the fields of its group.
struct Case(Value);

/// Vectors of the internal interface sign the message as it is.
const INTERNAL: Param = Param::number(c"message-encoding", &0);

fn cases(file: &str) -> Vec<Case> {
    let Some(corpus) = outside::corpus() else { return Vec::new() };
    let file: Value =
        serde_json::from_slice(&std::fs::read(corpus.join(format!("acvp/{file}.json"))).unwrap()).unwrap();
    let mut all = Vec::new();
    for group in file["testGroups"].as_array().unwrap() {
        for test in group["tests"].as_array().unwrap() {
            let fields = [group, test].into_iter().flat_map(|part| part.as_object().unwrap().clone());
            all.push(Case(fields.collect()));
        }
    }
    assert!(!all.is_empty());
    all
}

impl Case {
    fn bytes(&self, fields: &str) -> Vec<u8> {
        fields.split(' ').flat_map(|field| hex::decode(self.0[field].as_str().unwrap()).unwrap()).collect()
    }

    fn name(&self) -> CString {
        CString::new(self.0["parameterSet"].as_str().unwrap()).unwrap()
    }

    #[track_caller]
    fn expect(&self, field: &str, found: &[u8]) {
        assert!(found == self.bytes(field), "{field} of test {} for {:?}", self.0["tcId"], self.name());
    }

    fn generate(&self, seed: &str) -> PKey<Private> {
        // SAFETY: the name lives through the call, and a context comes back for each of these.
        let mut context = unsafe {
            PkeyCtx::<()>::from_ptr(sys::EVP_PKEY_CTX_new_from_name(null_mut(), self.name().as_ptr(), null()))
        };
        context.keygen_init().unwrap();
        set(&mut context, [Param::bytes(c"seed", &self.bytes(seed))]);
        context.keygen().unwrap()
    }

    fn key<T>(&self, field: &str, read: Read) -> PKey<T> {
        let (name, bytes): (&CStr, _) = (&self.name(), self.bytes(field));
        // SAFETY: the bytes are as many as stated, and the new key is ours.
        unsafe {
            let key = read(null_mut(), name.as_ptr(), null(), bytes.as_ptr(), bytes.len());
            assert!(!key.is_null(), "{field} of test {}", self.0["tcId"]);
            PKey::from_ptr(key)
        }
    }
}

type Read = unsafe extern "C" fn(
    *mut sys::OSSL_LIB_CTX,
    *const std::ffi::c_char,
    *const std::ffi::c_char,
    *const u8,
    usize,
) -> *mut sys::EVP_PKEY;

fn set<'a, T>(context: &mut PkeyCtxRef<T>, params: impl IntoIterator<Item = Param<'a>>) {
    let list: Vec<_> = params.into_iter().chain([Param::END]).collect();
    // SAFETY: it is a list, and lives through the call.
    assert_eq!(unsafe { sys::EVP_PKEY_CTX_set_params(context.as_ptr(), list.as_ptr().cast()) }, 1);
}

#[test]
fn seeds_give_the_expected_keys() {
    for (file, seed, public, private) in [
        ("ML-KEM-keyGen", "d z", "ek", "dk"),
        ("ML-DSA-keyGen", "seed", "pk", "sk"),
        ("SLH-DSA-keyGen", "skSeed skPrf pkSeed", "pk", "sk"),
    ] {
        for case in cases(file) {
            let key = case.generate(seed);
            case.expect(public, &key.raw_public_key().unwrap());
            case.expect(private, &key.raw_private_key().unwrap());
        }
    }
}

#[test]
fn ml_kem_gives_the_expected_ciphertexts_and_secrets() {
    for case in cases("ML-KEM-encapDecap") {
        let key = case.key::<Private>("dk", sys::EVP_PKEY_new_raw_private_key_ex);
        let (mut context, mut ciphertext, mut secret) = (PkeyCtx::new(&key).unwrap(), case.bytes("c"), [0; 32]);
        let (mut length, mut secret_length) = (ciphertext.len(), secret.len());
        // SAFETY: the buffers are as long as stated.
        unsafe {
            if case.0["function"] == "encapsulation" {
                ciphertext.fill(0);
                assert_eq!(sys::EVP_PKEY_encapsulate_init(context.as_ptr(), null()), 1);
                set(&mut context, [Param::bytes(c"ikme", &case.bytes("m"))]);
                let (ciphertext, secret) = (ciphertext.as_mut_ptr(), secret.as_mut_ptr());
                sys::EVP_PKEY_encapsulate(context.as_ptr(), ciphertext, &mut length, secret, &mut secret_length);
            } else {
                assert_eq!(sys::EVP_PKEY_decapsulate_init(context.as_ptr(), null()), 1);
                let secret = secret.as_mut_ptr();
                sys::EVP_PKEY_decapsulate(context.as_ptr(), secret, &mut secret_length, ciphertext.as_ptr(), length);
            }
        }
        case.expect("c", &ciphertext);
        case.expect("k", &secret);
    }
}

#[test]
fn ml_dsa_gives_the_expected_signatures() {
    for case in cases("ML-DSA-sigGen-internal") {
        let key = case.key::<Private>("sk", sys::EVP_PKEY_new_raw_private_key_ex);
        let randomness = if case.0["deterministic"] == true { vec![0; 32] } else { case.bytes("rnd") };
        let (mut context, mut signature) = (MdCtx::new().unwrap(), Vec::new());
        set(context.digest_sign_init(None, &key).unwrap(), [INTERNAL, Param::bytes(c"test-entropy", &randomness)]);
        context.digest_sign_to_vec(&case.bytes("message"), &mut signature).unwrap();
        case.expect("signature", &signature);
    }
}

#[test]
fn sound_signatures_verify_and_the_others_do_not() {
    for case in ["ML-DSA-sigVer-internal", "SLH-DSA-sigVer-internal"].into_iter().flat_map(cases) {
        let (key, mut context) = (case.key::<Public>("pk", sys::EVP_PKEY_new_raw_public_key_ex), MdCtx::new().unwrap());
        set(context.digest_verify_init(None, &key).unwrap(), [INTERNAL]);
        let verified = context.digest_verify(&case.bytes("message"), &case.bytes("signature")).unwrap_or(false);
        assert_eq!(verified, case.0["testPassed"], "test {} for {:?}", case.0["tcId"], case.name());
    }
}
