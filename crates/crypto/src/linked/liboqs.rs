//! BIKE, NTRU Prime, Classic McEliece, the HQC of round 3, MAYO and UOV, from the C files of liboqs that the build script compiles.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::slice;

use getrandom::rand_core::Rng;
use pastey::paste;

use super::buffers::{CKem, CSignature, c_kem, c_signature};
use super::random::Random;
use crate::{Implementation, ImplementationInfo, Kem, Signature};

/// The stack that Classic McEliece gets for generating a key. It uses up to 1.5 MiB, of a thread's usual 2 MiB.
const MCELIECE_STACK_BYTES: usize = 4 << 20;

/// The source of random numbers that the C code calls.
///
/// # Safety
/// `bytes` points to `length` bytes that may be written.
#[unsafe(no_mangle)]
unsafe extern "C" fn pqshake_randombytes(bytes: *mut u8, length: usize) {
    // SAFETY: the caller promises the length, and the bytes are initialised before they become a slice.
    Random.fill_bytes(unsafe {
        bytes.write_bytes(0, length);
        slice::from_raw_parts_mut(bytes, length)
    });
}

/// Of a set's portable and AVX2 functions, those that this CPU can run.
macro_rules! variants {
    ($portable:expr, $avx2:expr) => {
        variants!("0.13.0", $portable, $avx2)
    };
    ($version:literal, $portable:expr, $avx2:expr) => {{
        let info = |variant, optimized| ImplementationInfo::new(format!("liboqs {} {variant}", $version), optimized);
        let all = [
            Some(($portable, info("portable", false))),
            #[cfg(target_arch = "x86_64")]
            super::cpu::has_simd().then(|| ($avx2, info("AVX2", true))),
        ];
        // SAFETY: the sizes are those of liboqs's headers, and the CPU was asked. A test puts the long public keys at
        // odd addresses and before an unreadable page.
        all.into_iter().flatten().map(|(calls, info)| unsafe { calls.built(info) }).collect()
    }};
}

macro_rules! bike {
    ($set:ident, $sizes:expr) => {
        paste!(variants!(
            c_kem!([<bike_ $set _portable>], encaps, decaps, $sizes),
            c_kem!([<bike_ $set _avx2>], encaps, decaps, $sizes)
        ))
    };
}

macro_rules! pqclean {
    ($version:literal, $set:ident, $sizes:expr) => {
        paste!(variants!(
            $version,
            c_kem!([<PQCLEAN_ $set _CLEAN_crypto_kem>], enc, dec, $sizes),
            c_kem!([<PQCLEAN_ $set _AVX2_crypto_kem>], enc, dec, $sizes)
        ))
    };
}

macro_rules! mceliece {
    ($set:ident, $sizes:expr) => {
        variants!(mceliece!($set, CLEAN, $sizes), mceliece!($set, AVX2, $sizes))
    };
    ($set:ident, $variant:ident, $sizes:expr) => {{
    const CALLS: CKem = paste!(c_kem!([<PQCLEAN_ $set _ $variant _crypto_kem>], enc, dec, $sizes));
        unsafe extern "C" fn keypair(public: *mut u8, private: *mut u8) -> c_int {
            // SAFETY: the caller's buffers have this set's sizes.
            let generate = || unsafe { (CALLS.keypair)(public, private) };
            stacker::maybe_grow(MCELIECE_STACK_BYTES, MCELIECE_STACK_BYTES, generate)
        }
        CKem { keypair, ..CALLS }
    }};
}

macro_rules! mayo {
    ($set:ident, $sizes:expr) => {
        paste!(variants!(
            c_signature!([<pqmayo_ $set _opt_crypto_sign>], $sizes),
            c_signature!([<pqmayo_ $set _avx2_crypto_sign>], $sizes)
        ))
    };
}

macro_rules! uov {
    ($set:ident, $sizes:expr) => {
        paste!(variants!(c_signature!([<pqov_uov_ $set _ref>], $sizes), c_signature!([<pqov_uov_ $set _avx2>], $sizes)))
    };
}

pub(crate) fn kems(name: &str) -> Vec<Implementation<dyn Kem>> {
    match name {
        "BIKE-L1" => bike!(l1, [1_541, 5_223, 1_573, 32]),
        "BIKE-L3" => bike!(l3, [3_083, 10_105, 3_115, 32]),
        "BIKE-L5" => bike!(l5, [5_122, 16_494, 5_154, 32]),
        "sntrup761" => pqclean!("0.13.0", SNTRUP761, [1_158, 1_763, 1_039, 32]),
        "HQC-RMRS-128" => pqclean!("0.7.1", HQCRMRS128, [2_249, 2_289, 4_481, 64]),
        "HQC-RMRS-192" => pqclean!("0.7.1", HQCRMRS192, [4_522, 4_562, 9_026, 64]),
        "HQC-RMRS-256" => pqclean!("0.7.1", HQCRMRS256, [7_245, 7_285, 14_469, 64]),
        "Classic-McEliece-348864" => mceliece!(MCELIECE348864, [261_120, 6_492, 96, 32]),
        "Classic-McEliece-460896" => mceliece!(MCELIECE460896, [524_160, 13_608, 156, 32]),
        "Classic-McEliece-6688128" => mceliece!(MCELIECE6688128, [1_044_992, 13_932, 208, 32]),
        _ => Vec::new(),
    }
}

pub(crate) fn signatures(name: &str) -> Vec<Implementation<dyn Signature>> {
    match name {
        "MAYO-1" => mayo!(MAYO_1, [1_420, 24, 454]),
        "MAYO-2" => mayo!(MAYO_2, [4_912, 24, 186]),
        "MAYO-3" => mayo!(MAYO_3, [2_986, 32, 681]),
        "MAYO-5" => mayo!(MAYO_5, [5_554, 40, 964]),
        "UOV-Is" => uov!(Is, [412_160, 348_704, 96]),
        "UOV-Ip" => uov!(Ip, [278_432, 237_896, 128]),
        "UOV-Is-pkc" => uov!(Is_pkc, [66_576, 348_704, 96]),
        "UOV-Ip-pkc" => uov!(Ip_pkc, [43_576, 237_896, 128]),
        _ => Vec::new(),
    }
}
