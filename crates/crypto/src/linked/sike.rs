//! SIKE, and SIDH as a KEM, from the C files that the build script compiles. Both are broken.

#![allow(unsafe_code)]

use std::ffi::c_int;

use pastey::paste;

use super::buffers::{CKem, c_kem};
use super::cpu;
use crate::{Implementation, ImplementationInfo, Kem};

/// The longest of SIDH's private keys.
const PRIVATE_KEY_BYTES: usize = 48;

macro_rules! sike {
    ($sizes:expr, $set:ident $($prefix:ident)?) => {
        paste!(c_kem!([<$($prefix)? OQS_KEM_sike_ $set>], encaps, decaps, $sizes))
    };
}

/// The client is Alice. The server is Bob, and his public key is the ciphertext.
macro_rules! sidh {
    ($sizes:expr, $set:ident $($prefix:ident)?) => {
        paste! {{
            unsafe extern "C" {
                fn [<$($prefix)? oqs_kem_sidh_ $set _random_mod_order_A>](_: *mut u8);
                fn [<$($prefix)? oqs_kem_sidh_ $set _random_mod_order_B>](_: *mut u8);
                fn [<$($prefix)? oqs_kem_sidh_ $set _EphemeralKeyGeneration_A>](_: *const u8, _: *mut u8) -> c_int;
                fn [<$($prefix)? oqs_kem_sidh_ $set _EphemeralKeyGeneration_B>](_: *const u8, _: *mut u8) -> c_int;
                fn [<$($prefix)? oqs_kem_sidh_ $set _EphemeralSecretAgreement_A>](_: *const u8, _: *const u8, _: *mut u8) -> c_int;
                fn [<$($prefix)? oqs_kem_sidh_ $set _EphemeralSecretAgreement_B>](_: *const u8, _: *const u8, _: *mut u8) -> c_int;
            }
            unsafe extern "C" fn keypair(public: *mut u8, private: *mut u8) -> c_int {
                // SAFETY: the caller's buffers have this set's sizes.
                unsafe {
                    [<$($prefix)? oqs_kem_sidh_ $set _random_mod_order_A>](private);
                    [<$($prefix)? oqs_kem_sidh_ $set _EphemeralKeyGeneration_A>](private, public)
                }
            }
            unsafe extern "C" fn encapsulate(ciphertext: *mut u8, secret: *mut u8, public: *const u8) -> c_int {
                let mut private = [0; PRIVATE_KEY_BYTES];
                // SAFETY: the caller's buffers have this set's sizes, and ours has the largest.
                unsafe {
                    [<$($prefix)? oqs_kem_sidh_ $set _random_mod_order_B>](private.as_mut_ptr());
                    [<$($prefix)? oqs_kem_sidh_ $set _EphemeralKeyGeneration_B>](private.as_ptr(), ciphertext)
                        | [<$($prefix)? oqs_kem_sidh_ $set _EphemeralSecretAgreement_B>](private.as_ptr(), public, secret)
                }
            }
            unsafe extern "C" fn decapsulate(secret: *mut u8, ciphertext: *const u8, private: *const u8) -> c_int {
                // SAFETY: the caller's buffers have this set's sizes.
                unsafe { [<$($prefix)? oqs_kem_sidh_ $set _EphemeralSecretAgreement_A>](private, ciphertext, secret) }
            }
            CKem { keypair, encapsulate, decapsulate, sizes: $sizes }
        }}
    };
}

macro_rules! variants {
    ($bind:ident, $set:ident, $sizes:expr) => {{
        let mut all = vec![($bind!($sizes, $set portable_), false)];
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        all.extend(cpu::has_wide_multiply().then_some(($bind!($sizes, $set), true)));
        all
    }};
}

pub(crate) fn kems(name: &str) -> Vec<Implementation<dyn Kem>> {
    let variants = match name {
        "SIKE-p434" => variants!(sike, p434, [330, 374, 346, 16]),
        "SIKE-p751" => variants!(sike, p751, [564, 644, 596, 32]),
        "SIDH-p434" => variants!(sidh, p434, [330, 28, 330, 110]),
        "SIDH-p751" => variants!(sidh, p751, [564, 48, 564, 188]),
        _ => Vec::new(),
    };
    let built = |(calls, assembly): (CKem, bool)| {
        let info = ImplementationInfo::new(
            format!("liboqs 0.7.1 {}", if assembly { "assembly" } else { "portable" }),
            assembly,
        );
        // SAFETY: the sizes are those of its kem_sike.h, and the CPU was asked.
        unsafe { calls.built(info) }
    };
    variants.into_iter().map(built).collect()
}
