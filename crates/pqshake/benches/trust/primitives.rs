//! Vector code against portable code, and pqshake's times against loops that only call OpenSSL or liboqs.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::ptr::{null, null_mut};
use std::time::Instant;

use foreign_types::ForeignType;
use openssl::md_ctx::MdCtx;
use openssl::pkey::{KeyType, PKey, Private};
use openssl::pkey_ctx::PkeyCtx;
use openssl_sys as sys;
use pqshake_analysis::stats::{Round, compare, median};

use crate::support::{number, results};

const TURNS: u32 = 21;
const CALLS: usize = 400;

pub fn simd_against_portable() {
    println!("Portable time over SIMD time, of each operation's median and of their sum (target: 2)");
    let kems = "Kyber-768 Kyber-90s-768 NTRU-HRSS-701 NTRU-HPS-2048-677 HQC-RMRS-128 HQC-RMRS-192 HQC-RMRS-256 \
                FrodoKEM-640-AES FrodoKEM-640-SHAKE";
    for name in kems.split(' ').chain(["Dilithium3", "Dilithium3-AES"]) {
        let results = results(&format!("primitives {name} --impl portable,optimized --budget 5s"));
        let Some((portable, simd)) = results.split_at_checked(3).filter(|_| results.len() == 6) else {
            println!("  {name}: no SIMD code for this CPU");
            continue;
        };
        let sum = |operations: &[_]| operations.iter().map(|result| number(result, "time_us/median")).sum::<f64>();
        let each: Vec<_> = simd.iter().map(|result| number(result, "speedup/ratio")).collect();
        println!("  {name}: {each:.1?}, together {:.1}", sum(portable) / sum(simd));
    }
}

type Call = Box<dyn FnMut()>;
type Bytes = *mut u8;

pub fn against_bare_loops() {
    println!("Medians over those of a bare loop, in {TURNS} alternating turns (target: 0.9 to 1.1)");
    let algorithms = [
        ("X25519", key_agreement(c"X25519", KeyType::X25519)),
        ("ML-KEM-768", kem(c"ML-KEM-768", KeyType::ML_KEM_768)),
        ("Ed25519", signature(c"ED25519", KeyType::ED25519)),
        ("ML-DSA-65", signature(c"ML-DSA-65", KeyType::ML_DSA_65)),
    ];
    for (name, calls) in algorithms {
        against(name, calls);
    }
}

pub fn frodo_against_liboqs() {
    let Some(library) = std::env::var_os("PQSHAKE_LIBOQS") else {
        return println!("Skipped FrodoKEM: set PQSHAKE_LIBOQS to the liboqs.so of liboqs 0.16 or later");
    };
    println!("Medians over those of liboqs, in {TURNS} alternating turns (target: at most 1.2)");
    // SAFETY: the user vouches for the library, and these are the types of liboqs's headers.
    let (keypair, encapsulate, decapsulate) = unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(library).unwrap()));
        library.get::<extern "C" fn()>(b"OQS_init").unwrap()();
        (
            *library.get::<extern "C" fn(Bytes, Bytes) -> c_int>(b"OQS_KEM_frodokem_640_aes_keypair").unwrap(),
            *library.get::<extern "C" fn(Bytes, Bytes, Bytes) -> c_int>(b"OQS_KEM_frodokem_640_aes_encaps").unwrap(),
            *library.get::<extern "C" fn(Bytes, Bytes, Bytes) -> c_int>(b"OQS_KEM_frodokem_640_aes_decaps").unwrap(),
        )
    };
    let [public, private, ciphertext, secret] =
        [9_616, 19_888, 9_752, 16].map(|bytes| vec![0; bytes].leak().as_mut_ptr());
    let calls: [Call; 3] = [
        Box::new(move || assert_eq!(keypair(public, private), 0)),
        Box::new(move || assert_eq!(encapsulate(ciphertext, secret, public), 0)),
        Box::new(move || assert_eq!(decapsulate(secret, ciphertext, private), 0)),
    ];
    against("FrodoKEM-640-AES", calls);
}

/// Alternates `pqshake primitives` with the calls of an algorithm's three operations, and prints the ratios of their times.
fn against(name: &str, mut calls: [Call; 3]) {
    let mut rounds: [[Vec<Round>; 2]; 3] = Default::default();
    for turn in 0..TURNS {
        let results = results(&format!("primitives {name} --samples {CALLS}"));
        for (([measured, bare], call), result) in rounds.iter_mut().zip(&mut calls).zip(&results) {
            let round = |us| Round { number: turn, repeat: 0, values: vec![us] };
            measured.push(round(number(result, "time_us/median")));
            bare.push(round(median((0..CALLS).map(|_| time_us(call))).unwrap()));
        }
    }
    println!("  {name}: {:.3?}", rounds.map(|[measured, bare]| compare(&measured, &bare).unwrap().ratio));
}

fn time_us(call: &mut Call) -> f64 {
    let start = Instant::now();
    call();
    start.elapsed().as_secs_f64() * 1e6
}

fn generate(name: &CStr) -> (PKey<Private>, Vec<u8>) {
    // SAFETY: the name lives through the call, and a context comes back for each of these.
    let mut context =
        unsafe { PkeyCtx::<()>::from_ptr(sys::EVP_PKEY_CTX_new_from_name(null_mut(), name.as_ptr(), null())) };
    context.keygen_init().unwrap();
    let key = context.keygen().unwrap();
    let public = key.raw_public_key().unwrap();
    (key, public)
}

fn key_agreement(name: &'static CStr, kind: KeyType) -> [Call; 3] {
    let derive = move |key: &PKey<Private>, share: &[u8]| {
        let mut context = PkeyCtx::new(key).unwrap();
        context.derive_init().unwrap();
        context.derive_set_peer(&PKey::public_key_from_raw_bytes_ex(None, kind, None, share).unwrap()).unwrap();
        context.derive(Some(&mut [0; 32])).unwrap();
    };
    let ((key, share), (_, reply)) = (generate(name), generate(name));
    [
        Box::new(move || drop(generate(name))),
        Box::new(move || derive(&generate(name).0, &share)),
        Box::new(move || derive(&key, &reply)),
    ]
}

fn kem(name: &'static CStr, kind: KeyType) -> [Call; 3] {
    let (key, share) = generate(name);
    let encapsulate = move || {
        let context = PkeyCtx::new(&PKey::public_key_from_raw_bytes_ex(None, kind, None, &share).unwrap()).unwrap();
        let (mut ciphertext, mut secret) = ([0; 1088], [0; 32]);
        // SAFETY: the buffers are as long as stated.
        unsafe {
            sys::EVP_PKEY_encapsulate_init(context.as_ptr(), null());
            let (out, secret) = (ciphertext.as_mut_ptr(), secret.as_mut_ptr());
            assert_eq!(sys::EVP_PKEY_encapsulate(context.as_ptr(), out, &mut 1088, secret, &mut 32), 1);
        }
        ciphertext
    };
    let ciphertext = encapsulate();
    let decapsulate = move || {
        let (context, mut secret) = (PkeyCtx::new(&key).unwrap(), [0; 32]);
        // SAFETY: the buffers are as long as stated.
        unsafe {
            sys::EVP_PKEY_decapsulate_init(context.as_ptr(), null());
            assert_eq!(
                sys::EVP_PKEY_decapsulate(context.as_ptr(), secret.as_mut_ptr(), &mut 32, ciphertext.as_ptr(), 1088),
                1
            );
        }
    };
    [Box::new(move || drop(generate(name))), Box::new(move || _ = encapsulate()), Box::new(decapsulate)]
}

fn signature(name: &'static CStr, kind: KeyType) -> [Call; 3] {
    const MESSAGE: &[u8] = &[7; 146];
    let (key, public) = generate(name);
    let sign = move || {
        let (mut context, mut signature) = (MdCtx::new().unwrap(), Vec::new());
        context.digest_sign_init(None, &key).unwrap();
        context.digest_sign_to_vec(MESSAGE, &mut signature).unwrap();
        signature
    };
    let signed = sign();
    let verify = move || {
        let (key, mut context) = (PKey::public_key_from_raw_bytes_ex(None, kind, None, &public), MdCtx::new().unwrap());
        context.digest_verify_init(None, &key.unwrap()).unwrap();
        assert!(context.digest_verify(MESSAGE, &signed).unwrap());
    };
    [Box::new(move || drop(generate(name))), Box::new(move || drop(sign())), Box::new(verify)]
}
