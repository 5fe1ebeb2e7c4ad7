//! Puts liboqs's AVX2 code in place of the two products with the matrix A, which take most of FrodoKEM's time.
//!
//! liboqs 0.13.0 has only the unsalted FrodoKEM. The salt does not reach these products, so they serve both.

#![allow(unsafe_code)]

use std::ffi::c_int;

use frodo_kem::hazmat::{self, Expanded, Kem, Params, Sample};
use pastey::paste;

/// A parameter set with AVX2 products. Use it only on a CPU that [`super::cpu::has_simd`].
#[derive(Default)]
pub(super) struct Avx2<K>(K);

/// Multiplies `s` with the matrix that `seed_a` stands for, and adds `e`.
type Product = unsafe extern "C" fn(out: *mut u16, s: *const u16, e: *const u16, seed_a: *const u8) -> c_int;

/// liboqs's functions for a parameter set.
pub(super) trait Products: Kem {
    const AS_PLUS_E: Product;
    const SA_PLUS_E: Product;
}

macro_rules! products {
    ($set:ident, $size:literal, $generator:ident) => {
        paste! {
            unsafe extern "C" {
                fn [<oqs_kem_frodokem_ $size _ $generator _mul_add_as_plus_e_avx2>](
                    _: *mut u16, _: *const u16, _: *const u16, _: *const u8,
                ) -> c_int;
                fn [<oqs_kem_frodokem_ $size _ $generator _mul_add_sa_plus_e_avx2>](
                    _: *mut u16, _: *const u16, _: *const u16, _: *const u8,
                ) -> c_int;
            }
            impl Products for hazmat::$set {
                const AS_PLUS_E: Product = [<oqs_kem_frodokem_ $size _ $generator _mul_add_as_plus_e_avx2>];
                const SA_PLUS_E: Product = [<oqs_kem_frodokem_ $size _ $generator _mul_add_sa_plus_e_avx2>];
            }
        }
    };
}

products!(FrodoKem640Aes, 640, aes);
products!(FrodoKem640Shake, 640, shake);
products!(FrodoKem976Aes, 976, aes);
products!(FrodoKem976Shake, 976, shake);
products!(FrodoKem1344Aes, 1344, aes);
products!(FrodoKem1344Shake, 1344, shake);

impl<K: Products> Params for Avx2<K> {
    type Shake = K::Shake;
    const N: usize = K::N;
    const LOG_Q: usize = K::LOG_Q;
    const EXTRACTED_BITS: usize = K::EXTRACTED_BITS;
    const CDF_TABLE: &'static [u16] = K::CDF_TABLE;
    const CLAIMED_NIST_LEVEL: usize = K::CLAIMED_NIST_LEVEL;
    const SHARED_SECRET_LENGTH: usize = K::SHARED_SECRET_LENGTH;
    // The crate sizes its buffer for A by this. liboqs makes A a few rows at a time, so the buffer holds only the seed.
    const N_X_N: usize = K::BYTES_SEED_A;
}

impl<K: Products> Expanded for Avx2<K> {
    const METHOD: &'static str = K::METHOD;

    fn expand_a(&self, seed_a: &[u8], a: &mut [u16]) {
        a.iter_mut().zip(seed_a).for_each(|(word, &byte)| *word = byte.into());
    }
}

impl<K: Products> Sample for Avx2<K> {
    fn sample(&self, s: &mut [u16]) {
        self.0.sample(s);
    }
}

impl<K: Products> Kem for Avx2<K> {
    const NAME: &'static str = K::NAME;

    fn mul_add_as_plus_e(&self, a: &[u16], s: &[u16], e: &[u16], out: &mut [u16]) {
        multiply::<K>(K::AS_PLUS_E, a, [s, e], out);
    }

    fn mul_add_sa_plus_e(&self, s: &[u16], a: &[u16], e: &[u16], out: &mut [u16]) {
        multiply::<K>(K::SA_PLUS_E, a, [s, e], out);
    }
}

/// The contents of an AVX2 register, aligned as liboqs's loads need.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Register([u16; 16]);

fn multiply<K: Products>(product: Product, seed_a: &[u16], terms: [&[u16]; 2], out: &mut [u16]) {
    let seed_a: Vec<_> = seed_a[..K::BYTES_SEED_A].iter().map(|&word| word as u8).collect();
    let aligned = |matrix: &[u16]| Vec::from_iter(matrix[..K::N_X_N_BAR].as_chunks().0.iter().copied().map(Register));
    let ([s, e], mut sum) = (terms.map(aligned), aligned(out));
    // SAFETY: the seed and the three matrices have the sizes of the function's parameter set, and the CPU was asked.
    unsafe { product(sum.as_mut_ptr().cast(), s.as_ptr().cast(), e.as_ptr().cast(), seed_a.as_ptr()) };
    out.as_chunks_mut().0.iter_mut().zip(sum).for_each(|(words, register)| *words = register.0);
}
