//! Encrypted Client Hello (RFC 9849) in OpenSSL 4.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_void};
use std::ptr::{NonNull, null, null_mut};

use foreign_types::ForeignTypeRef;
use openssl::error::ErrorStack;
use openssl::ssl::{SslContextBuilder, SslOptions, SslRef};
use openssl_sys as sys;
use pqshake_catalogue::Ech;
use pqshake_provider::constants::{
    BIO_C_SET_BUF_MEM_EOF_RETURN, OSSL_ECH_FOR_RETRY, OSSL_HPKE_AEAD_ID_AES_GCM_128, OSSL_HPKE_KDF_ID_HKDF_SHA256,
    OSSL_HPKE_KEM_ID_X25519, SSL_ECH_STATUS_BAD_NAME, SSL_ECH_STATUS_GREASE, SSL_ECH_STATUS_GREASE_ECH,
    SSL_ECH_STATUS_SUCCESS, SSL_OP_ECH_GREASE,
};

use crate::libcrypto::{Backend, Library, c_string, succeeded};
use crate::remote::causes;
use crate::{EchSetting, Error};

/// Clients pad the name in the inner ClientHello to this length.
const MAX_NAME_BYTES: u8 = 32;

/// OpenSSL's `OSSL_HPKE_SUITE`: the numbers of a KEM, a KDF and an AEAD.
#[repr(C)]
struct HpkeSuite(u16, u16, u16);

unsafe extern "C" {
    fn OSSL_ECHSTORE_new(library: *mut sys::OSSL_LIB_CTX, query: *const c_char) -> *mut c_void;
    fn OSSL_ECHSTORE_free(store: *mut c_void);
    fn OSSL_ECHSTORE_new_config(
        store: *mut c_void,
        version: u16,
        max_name_bytes: u8,
        public_name: *const c_char,
        suite: HpkeSuite,
    ) -> c_int;
    fn OSSL_ECHSTORE_write_pem(store: *mut c_void, index: c_int, to: *mut sys::BIO) -> c_int;
    fn OSSL_ECHSTORE_read_pem(store: *mut c_void, from: *mut sys::BIO, is_for_retry: c_int) -> c_int;
    fn OSSL_ECHSTORE_read_echconfiglist(store: *mut c_void, from: *mut sys::BIO) -> c_int;
    fn SSL_CTX_set1_echstore(context: *mut sys::SSL_CTX, store: *mut c_void) -> c_int;
    fn SSL_ech_get1_status(ssl: *mut sys::SSL, inner_name: *mut *mut c_char, outer_name: *mut *mut c_char) -> c_int;
}

/// An `OSSL_ECHSTORE`, with a buffer in memory from which it reads, or into which it writes.
struct Store {
    store: NonNull<c_void>,
    buffer: NonNull<sys::BIO>,
}

impl Store {
    fn new(library: &'static Library, input: &[u8]) -> Result<Self, ErrorStack> {
        // SAFETY: the library lasts as long as the process, and the buffer copies what is written to it.
        unsafe {
            let store = NonNull::new(OSSL_ECHSTORE_new(library.as_ptr(), null())).ok_or_else(ErrorStack::get)?;
            let buffer = NonNull::new(sys::BIO_new(sys::BIO_s_mem())).ok_or_else(ErrorStack::get)?;
            sys::BIO_write(buffer.as_ptr(), input.as_ptr().cast(), input.len() as c_int);
            // At its end, it then reports the end of the file, and does not ask for a retry.
            sys::BIO_ctrl(buffer.as_ptr(), BIO_C_SET_BUF_MEM_EOF_RETURN, 0, null_mut());
            Ok(Self { store, buffer })
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // SAFETY: both are ours alone. A context keeps a copy of a store.
        unsafe {
            OSSL_ECHSTORE_free(self.store.as_ptr());
            sys::BIO_free_all(self.buffer.as_ptr());
        }
    }
}

/// Makes a private key and its ECHConfigList, as PEM.
pub(super) fn new_key(public_name: &str) -> Result<String, Error> {
    let Store { store, buffer } = &Store::new(&Backend::plain().library, &[])?;
    let suite = HpkeSuite(OSSL_HPKE_KEM_ID_X25519, OSSL_HPKE_KDF_ID_HKDF_SHA256, OSSL_HPKE_AEAD_ID_AES_GCM_128);
    let (name, mut text) = (c_string(public_name), null_mut());
    // SAFETY: the name lives through the call. The text belongs to the buffer, and is copied before that is freed.
    unsafe {
        succeeded(OSSL_ECHSTORE_new_config(store.as_ptr(), Ech::EXTENSION, MAX_NAME_BYTES, name.as_ptr(), suite))?;
        succeeded(OSSL_ECHSTORE_write_pem(store.as_ptr(), 0, buffer.as_ptr()))?;
        let length = sys::BIO_get_mem_data(buffer.as_ptr(), &mut text);
        Ok(String::from_utf8_lossy(std::slice::from_raw_parts(text.cast(), length as usize)).into_owned())
    }
}

/// Gives a context its part in ECH.
pub(super) fn configure(
    library: &'static Library,
    builder: &mut SslContextBuilder,
    setting: EchSetting,
) -> Result<(), Error> {
    let loaded = match setting {
        EchSetting::Off => return Ok(()),
        EchSetting::Grease => {
            builder.set_options(SslOptions::from_bits_retain(SSL_OP_ECH_GREASE));
            return Ok(());
        }
        EchSetting::Offer(list) => {
            let loaded = Store::new(library, list)?;
            // SAFETY: both pointers are valid.
            succeeded(unsafe { OSSL_ECHSTORE_read_echconfiglist(loaded.store.as_ptr(), loaded.buffer.as_ptr()) })
                .map_err(|_| causes::unusable_ech_config("OpenSSL"))?;
            loaded
        }
        EchSetting::Accept(key) => {
            let loaded = Store::new(library, key.pem.as_bytes())?;
            // SAFETY: both pointers are valid.
            succeeded(unsafe {
                OSSL_ECHSTORE_read_pem(loaded.store.as_ptr(), loaded.buffer.as_ptr(), OSSL_ECH_FOR_RETRY)
            })?;
            loaded
        }
    };
    // SAFETY: the context copies the store.
    Ok(succeeded(unsafe { SSL_CTX_set1_echstore(builder.as_ptr(), loaded.store.as_ptr()) })?)
}

/// What a connection's ClientHello had of ECH. An offer that the server did not accept counts as none.
pub(super) fn status(ssl: &SslRef) -> Ech {
    let (mut inner_name, mut outer_name) = (null_mut(), null_mut());
    // SAFETY: it stores two strings, or nulls, which are ours to free.
    let status = unsafe {
        let status = SSL_ech_get1_status(ssl.as_ptr(), &mut inner_name, &mut outer_name);
        sys::OPENSSL_free(inner_name.cast());
        sys::OPENSSL_free(outer_name.cast());
        status
    };
    // It reports a rejected offer as an error too, which the next call on this thread would inherit.
    ErrorStack::get();
    match status {
        SSL_ECH_STATUS_SUCCESS | SSL_ECH_STATUS_BAD_NAME => Ech::On,
        SSL_ECH_STATUS_GREASE | SSL_ECH_STATUS_GREASE_ECH => Ech::Grease,
        _ => Ech::Off,
    }
}
