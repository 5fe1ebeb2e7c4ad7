//! The schemes that come from PQClean, each as portable C and, where PQClean has it, as AVX2 or NEON code.

#![allow(unsafe_code)]

use std::ffi::c_int;

use pastey::paste;
// Holds the hashes and the source of random numbers that these schemes and SIKE call.
use pqcrypto_internals as _;

use super::buffers::{CKem, CSignature, c_kem, c_signature};
use super::cpu;
use crate::{Implementation, ImplementationInfo, Kem, Signature};

fn info(variant: &str, library: &str) -> ImplementationInfo {
    let words = match variant {
        "CLEAN" => "portable",
        "AARCH64" => "NEON",
        other => other,
    };
    ImplementationInfo::new(format!("{} {words}", library.replace('_', "-")), variant != "CLEAN")
}

macro_rules! kem {
    ($set:ident, $variant:ident) => {
        paste! {{
            unsafe extern "C" {
                safe static [<PQCLEAN_ $set _ $variant _sizes>]: [usize; 4];
            }
            c_kem!([<PQCLEAN_ $set _ $variant _crypto_kem>], enc, dec, [<PQCLEAN_ $set _ $variant _sizes>])
        }}
    };
}

macro_rules! signature {
    ($set:ident, $variant:ident) => {
        paste! {{
            unsafe extern "C" {
                safe static [<PQCLEAN_ $set _ $variant _sizes>]: [usize; 3];
            }
            CSignature {
                // wolfSSL refuses a Falcon signature that is longer than its padded form.
                max_sent_bytes: match stringify!($set) {
                    "FALCON512" => 666,
                    "FALCON1024" => 1280,
                    _ => usize::MAX,
                },
                ..c_signature!([<PQCLEAN_ $set _ $variant _crypto_sign>], [<PQCLEAN_ $set _ $variant _sizes>])
            }
        }}
    };
}

/// The variants of one set that this CPU can run. All have AVX2 code, and those marked have NEON code.
macro_rules! variants {
    ($bind:ident, $library:ident, $set:ident $(, $neon:ident)?) => {{
        let mut all = vec![($bind!($set, CLEAN), "CLEAN")];
        if cpu::has_simd() {
            #[cfg(target_arch = "x86_64")]
            all.push(($bind!($set, AVX2), "AVX2"));
            $(
                #[cfg(target_arch = "aarch64")]
                all.push(($bind!($set, $neon), "AARCH64"));
            )?
        }
        // SAFETY: the sizes are the library's own, and the CPU was asked.
        all.drain(..).map(|(calls, variant)| unsafe { calls.built(info(variant, stringify!($library))) }).collect()
    }};
}

macro_rules! newhope {
    ($set:ident) => {{
        let calls = kem!($set, CLEAN);
        // SAFETY: the sizes are the library's own, and the code is portable.
        vec![unsafe { calls.built(info("CLEAN", "pqcrypto_newhope")) }]
    }};
}

pub(crate) fn kems(name: &str) -> Vec<Implementation<dyn Kem>> {
    match name {
        "Kyber-512" => variants!(kem, pqcrypto_kyber, KYBER512, AARCH64),
        "Kyber-768" => variants!(kem, pqcrypto_kyber, KYBER768, AARCH64),
        "Kyber-1024" => variants!(kem, pqcrypto_kyber, KYBER1024, AARCH64),
        "Kyber-90s-512" => variants!(kem, pqcrypto_kyber, KYBER51290S),
        "Kyber-90s-768" => variants!(kem, pqcrypto_kyber, KYBER76890S),
        "Kyber-90s-1024" => variants!(kem, pqcrypto_kyber, KYBER102490S),
        "NTRU-HPS-2048-509" => variants!(kem, pqcrypto_ntru, NTRUHPS2048509),
        "NTRU-HPS-2048-677" => variants!(kem, pqcrypto_ntru, NTRUHPS2048677),
        "NTRU-HPS-4096-821" => variants!(kem, pqcrypto_ntru, NTRUHPS4096821),
        "NTRU-HRSS-701" => variants!(kem, pqcrypto_ntru, NTRUHRSS701),
        "LightSaber" => variants!(kem, pqcrypto_saber, LIGHTSABER, AARCH64),
        "Saber" => variants!(kem, pqcrypto_saber, SABER, AARCH64),
        "FireSaber" => variants!(kem, pqcrypto_saber, FIRESABER, AARCH64),
        "NewHope-512" => newhope!(NEWHOPE512CCA),
        "NewHope-1024" => newhope!(NEWHOPE1024CCA),
        _ => Vec::new(),
    }
}

pub(crate) fn signatures(name: &str) -> Vec<Implementation<dyn Signature>> {
    match name {
        "Falcon-512" => variants!(signature, pqcrypto_falcon, FALCON512, AARCH64),
        "Falcon-1024" => variants!(signature, pqcrypto_falcon, FALCON1024, AARCH64),
        "Dilithium2" => variants!(signature, pqcrypto_dilithium, DILITHIUM2, AARCH64),
        "Dilithium3" => variants!(signature, pqcrypto_dilithium, DILITHIUM3, AARCH64),
        "Dilithium5" => variants!(signature, pqcrypto_dilithium, DILITHIUM5, AARCH64),
        "Dilithium2-AES" => variants!(signature, pqcrypto_dilithium, DILITHIUM2AES),
        "Dilithium3-AES" => variants!(signature, pqcrypto_dilithium, DILITHIUM3AES),
        "Dilithium5-AES" => variants!(signature, pqcrypto_dilithium, DILITHIUM5AES),
        "SPHINCS+-SHA2-128s" => variants!(signature, pqcrypto_sphincsplus, SPHINCSSHA2128SSIMPLE),
        "SPHINCS+-SHA2-128f" => variants!(signature, pqcrypto_sphincsplus, SPHINCSSHA2128FSIMPLE),
        "SPHINCS+-SHA2-192s" => variants!(signature, pqcrypto_sphincsplus, SPHINCSSHA2192SSIMPLE),
        "SPHINCS+-SHA2-192f" => variants!(signature, pqcrypto_sphincsplus, SPHINCSSHA2192FSIMPLE),
        "SPHINCS+-SHA2-256s" => variants!(signature, pqcrypto_sphincsplus, SPHINCSSHA2256SSIMPLE),
        "SPHINCS+-SHA2-256f" => variants!(signature, pqcrypto_sphincsplus, SPHINCSSHA2256FSIMPLE),
        "SPHINCS+-SHAKE-128s" => variants!(signature, pqcrypto_sphincsplus, SPHINCSSHAKE128SSIMPLE),
        "SPHINCS+-SHAKE-128f" => variants!(signature, pqcrypto_sphincsplus, SPHINCSSHAKE128FSIMPLE),
        "SPHINCS+-SHAKE-192s" => variants!(signature, pqcrypto_sphincsplus, SPHINCSSHAKE192SSIMPLE),
        "SPHINCS+-SHAKE-192f" => variants!(signature, pqcrypto_sphincsplus, SPHINCSSHAKE192FSIMPLE),
        "SPHINCS+-SHAKE-256s" => variants!(signature, pqcrypto_sphincsplus, SPHINCSSHAKE256SSIMPLE),
        "SPHINCS+-SHAKE-256f" => variants!(signature, pqcrypto_sphincsplus, SPHINCSSHAKE256FSIMPLE),
        _ => Vec::new(),
    }
}
