//! Safe wrappers for the calls that the `openssl` crate lacks, most of which take a library context.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char, c_int, c_long, c_void};
use std::ptr::{null, null_mut};

use foreign_types::{ForeignType, ForeignTypeRef};
use openssl::error::ErrorStack;
use openssl::lib_ctx::LibCtx;
use openssl::md_ctx::MdCtx;
use openssl::pkey::{PKey, PKeyRef, Private};
use openssl::pkey_ctx::PkeyCtx;
use openssl::provider::Provider;
use openssl::ssl::{Ssl, SslContextBuilder, SslMethod, SslRef, SslSessionRef};
use openssl::x509::X509;
use openssl_sys as sys;
use pqshake_provider::abi::{Callback, Dispatch, Param};
use pqshake_provider::constants::{
    OPENSSL_CPU_INFO, OPENSSL_INIT_NO_LOAD_CONFIG, SSL_CTRL_GET_PEER_SIGNATURE_NAME, SSL_CTRL_SET_MAX_CERT_LIST,
    SSL_EARLY_DATA_ACCEPTED,
};
use pqshake_provider::libcrypto::{Functions, Libcrypto};
use pqshake_provider::{BUILT_IN_NAME, Offer, start_built_in, with_offers};

use crate::pki::Signing;

unsafe extern "C" {
    fn SSL_CTX_new_ex(
        library: *mut sys::OSSL_LIB_CTX,
        query: *const c_char,
        method: *const sys::SSL_METHOD,
    ) -> *mut sys::SSL_CTX;
    fn SSL_get_early_data_status(ssl: *const sys::SSL) -> std::ffi::c_int;
    fn X509_new_ex(library: *mut sys::OSSL_LIB_CTX, query: *const c_char) -> *mut sys::X509;
    fn d2i_AutoPrivateKey_ex(
        key: *mut *mut sys::EVP_PKEY,
        der: *mut *const u8,
        length: c_long,
        library: *mut sys::OSSL_LIB_CTX,
        query: *const c_char,
    ) -> *mut sys::EVP_PKEY;
    fn EVP_PKEY_CTX_new_from_name(
        library: *mut sys::OSSL_LIB_CTX,
        name: *const c_char,
        query: *const c_char,
    ) -> *mut sys::EVP_PKEY_CTX;
    fn EVP_PKEY_CTX_ctrl_str(context: *mut sys::EVP_PKEY_CTX, name: *const c_char, value: *const c_char) -> c_int;
    fn EVP_DigestSignInit_ex(
        context: *mut sys::EVP_MD_CTX,
        key_context: *mut *mut sys::EVP_PKEY_CTX,
        digest: *const c_char,
        library: *mut sys::OSSL_LIB_CTX,
        query: *const c_char,
        key: *mut sys::EVP_PKEY,
        parameters: *const Param,
    ) -> c_int;
    fn OSSL_PROVIDER_add_builtin(
        library: *mut sys::OSSL_LIB_CTX,
        name: *const c_char,
        start: unsafe extern "C" fn(*const c_void, *const Dispatch, *mut *const Dispatch, *mut *const c_void) -> c_int,
    ) -> c_int;
    fn OSSL_PROVIDER_get_params(provider: *const sys::OSSL_PROVIDER, request: *mut Param) -> c_int;
    fn OSSL_PROVIDER_get_capabilities(
        provider: *const sys::OSSL_PROVIDER,
        name: *const c_char,
        callback: Callback,
        argument: *mut c_void,
    ) -> c_int;
    fn OSSL_PROVIDER_get0_name(provider: *const sys::OSSL_PROVIDER) -> *const c_char;
    fn EVP_set_default_properties(library: *mut sys::OSSL_LIB_CTX, query: *const c_char) -> c_int;
    fn EVP_KEYMGMT_fetch(library: *mut sys::OSSL_LIB_CTX, name: *const c_char, query: *const c_char) -> *mut c_void;
    fn EVP_KEYMGMT_get0_provider(manager: *const c_void) -> *const sys::OSSL_PROVIDER;
    fn EVP_KEYMGMT_free(manager: *mut c_void);
    fn OSSL_LIB_CTX_set0_default(library: *mut sys::OSSL_LIB_CTX) -> *mut sys::OSSL_LIB_CTX;
    fn SSL_get0_group_name(ssl: *mut sys::SSL) -> *const c_char;
    fn SSL_SESSION_has_ticket(session: *const sys::SSL_SESSION) -> c_int;
}

/// A library context and its providers. Implementations share names and code points, so each needs its
/// own. What is made in one points back to it, hence the `'static` receivers.
pub(super) struct Library {
    providers: Vec<Provider>,
    pub libcrypto: Libcrypto,
    context: LibCtx,
}

impl Library {
    pub fn new() -> Result<Self, ErrorStack> {
        // SAFETY: takes no pointers but an optional one.
        succeeded(unsafe { sys::OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, null()) })?;
        let context = LibCtx::new()?;
        let providers = vec![Provider::load(Some(&context), "default")?];
        // SAFETY: it is a context of the linked library, and no library that was put to use is dropped.
        let libcrypto = unsafe { Libcrypto::new(Functions::linked(), context.as_ptr().cast()) };
        Ok(Self { providers, libcrypto, context })
    }

    /// Adds our own provider, with these algorithms.
    pub fn serve(&mut self, offers: &'static [Offer]) -> Result<(), ErrorStack> {
        // SAFETY: the name is static, and the function is a provider's entry point.
        succeeded(unsafe { OSSL_PROVIDER_add_builtin(self.context.as_ptr(), BUILT_IN_NAME.as_ptr(), start_built_in) })?;
        let load = || Provider::load(Some(&self.context), &BUILT_IN_NAME.to_string_lossy());
        self.providers.push(with_offers(offers, load)?);
        Ok(())
    }

    /// Adds OpenSSL's provider of old ciphers, unless a user's own OpenSSL lacks it.
    pub fn add_legacy_provider(&mut self) {
        self.providers.extend(Provider::load(Some(&self.context), "legacy").ok());
    }

    /// Runs calls of the `openssl` crate that take no library context in this one, and leaves none of their errors
    /// behind for the next TLS call.
    pub fn as_default<T>(&'static self, calls: impl FnOnce() -> T) -> T {
        // SAFETY: the default is this thread's alone, and both contexts last as long as the process.
        let previous = unsafe { OSSL_LIB_CTX_set0_default(self.context.as_ptr()) };
        let result = calls();
        // SAFETY: as above.
        unsafe { OSSL_LIB_CTX_set0_default(previous) };
        ErrorStack::get();
        result
    }

    /// Adds the provider in a file, whose algorithms then come before OpenSSL's own.
    pub fn load(&mut self, path: &str) -> Result<Loaded, ErrorStack> {
        let provider = Provider::load(Some(&self.context), path)?;
        // SAFETY: the query is a string.
        succeeded(unsafe { EVP_set_default_properties(self.context.as_ptr(), c"?provider!=default".as_ptr()) })?;
        let mut version = null();
        // SAFETY: the provider points `version` at a string of its own, which is copied at once.
        let version = unsafe {
            OSSL_PROVIDER_get_params(
                provider.as_ptr(),
                [Param::text_pointer(c"version", &mut version), Param::END].as_mut_ptr(),
            );
            text(version).map(String::from)
        };
        let [groups, schemes] = [c"TLS-GROUP", c"TLS-SIGALG"].map(|name| capabilities(&provider, name));
        ErrorStack::get();
        self.providers.push(provider);
        Ok(Loaded { version, groups, schemes })
    }

    /// Whether keys of this name come from the provider that was loaded from `path`.
    pub fn is_from(&self, key_name: &str, path: &str) -> bool {
        // SAFETY: the provider's name lives as long as the provider, and the fetched object is freed.
        let found = unsafe {
            let manager = EVP_KEYMGMT_fetch(self.context.as_ptr(), c_string(key_name).as_ptr(), null());
            let found =
                !manager.is_null() && text(OSSL_PROVIDER_get0_name(EVP_KEYMGMT_get0_provider(manager))) == Some(path);
            EVP_KEYMGMT_free(manager);
            found
        };
        ErrorStack::get();
        found
    }

    pub fn ssl_context(
        &'static self,
        method: SslMethod,
        max_chain_bytes: c_long,
    ) -> Result<SslContextBuilder, ErrorStack> {
        // SAFETY: the library outlives the new context, whose one reference goes to the builder.
        unsafe {
            let context = present(SSL_CTX_new_ex(self.context.as_ptr(), null(), method.as_ptr()))?;
            sys::SSL_CTX_ctrl(context, SSL_CTRL_SET_MAX_CERT_LIST, max_chain_bytes, null_mut());
            Ok(SslContextBuilder::from_ptr(context))
        }
    }

    pub fn certificate(&'static self, der: &[u8]) -> Result<X509, ErrorStack> {
        // SAFETY: `d2i_X509` reads within `der`, fills the object that it is given, and frees it on failure.
        unsafe {
            let mut certificate = present(X509_new_ex(self.context.as_ptr(), null()))?;
            Ok(X509::from_ptr(present(sys::d2i_X509(&mut certificate, &mut der.as_ptr(), der.len() as c_long))?))
        }
    }

    /// Takes PKCS#8, PKCS#1 or SEC1.
    pub fn private_key(&'static self, der: &[u8]) -> Result<PKey<Private>, ErrorStack> {
        // SAFETY: reads within `der`, and returns a new key or null.
        let key = unsafe {
            let key = d2i_AutoPrivateKey_ex(
                null_mut(),
                &mut der.as_ptr(),
                der.len() as c_long,
                self.context.as_ptr(),
                null(),
            );
            PKey::from_ptr(present(key)?)
        };
        // Decoders that were tried in vain leave errors behind, which the next TLS call would inherit.
        ErrorStack::get();
        Ok(key)
    }

    pub fn generate(&'static self, algorithm: &str, settings: &[(&CStr, String)]) -> Result<PKey<Private>, ErrorStack> {
        // SAFETY: the name lives through the call, which returns a new context or null.
        let mut context = unsafe {
            let context = EVP_PKEY_CTX_new_from_name(self.context.as_ptr(), c_string(algorithm).as_ptr(), null());
            PkeyCtx::<()>::from_ptr(present(context)?)
        };
        context.keygen_init()?;
        for (name, value) in settings {
            // SAFETY: the context and both strings live through the call.
            succeeded(unsafe { EVP_PKEY_CTX_ctrl_str(context.as_ptr(), name.as_ptr(), c_string(value).as_ptr()) })?;
        }
        context.keygen()
    }

    pub fn sign(
        &'static self,
        key: &PKeyRef<Private>,
        signing: Signing,
        message: &[u8],
    ) -> Result<Vec<u8>, ErrorStack> {
        let mut context = MdCtx::new()?;
        let digest = signing.hash().map(|hash| c_string(hash.name()));
        let pss = [Param::text(c"pad-mode", c"pss"), Param::text(c"saltlen", c"digest"), Param::END];
        let parameters = if matches!(signing, Signing::Pss(_)) { pss.as_ptr() } else { null() };
        let digest = digest.as_deref().map_or(null(), CStr::as_ptr);
        // SAFETY: every pointer is null or lives through the call; the context takes its own reference to the key.
        succeeded(unsafe {
            EVP_DigestSignInit_ex(
                context.as_ptr(),
                null_mut(),
                digest,
                self.context.as_ptr(),
                null(),
                key.as_ptr(),
                parameters,
            )
        })?;
        let mut signature = Vec::new();
        context.digest_sign_to_vec(message, &mut signature)?;
        Ok(signature)
    }
}

/// What a provider says of itself.
pub(super) struct Loaded {
    pub version: Option<String>,
    pub groups: Vec<Capability>,
    pub schemes: Vec<Capability>,
}

/// The text and the numbers that describe one group or signature scheme, by their keys.
pub(super) type Capability = HashMap<String, String>;

fn capabilities(provider: &Provider, name: &CStr) -> Vec<Capability> {
    unsafe extern "C" fn add(params: *const Param, found: *mut c_void) -> c_int {
        let entry = |param: &Param| {
            let value = param.as_text().map(String::from).or(param.as_number().map(|number| number.to_string()));
            Some((param.key().to_string_lossy().into_owned(), value?))
        };
        // SAFETY: the provider passes a list, and our own argument back.
        unsafe { (*found.cast::<Vec<Capability>>()).push(Param::list(params).iter().filter_map(entry).collect()) };
        1
    }
    let mut found = Vec::<Capability>::new();
    // SAFETY: the argument lives through the call. A provider without the capability adds nothing.
    unsafe { OSSL_PROVIDER_get_capabilities(provider.as_ptr(), name.as_ptr(), add, (&raw mut found).cast()) };
    found
}

pub(super) fn cpu_settings() -> String {
    // SAFETY: returns a static string.
    unsafe { text(sys::OpenSSL_version(OPENSSL_CPU_INFO)) }.unwrap_or_default().trim_start_matches("CPUINFO: ").into()
}

pub(super) fn group_name(ssl: &SslRef) -> Option<&str> {
    // SAFETY: the name belongs to the connection's context, which the connection keeps alive.
    unsafe { text(SSL_get0_group_name(ssl.as_ptr())) }
}

pub(super) fn peer_signature_name(ssl: &SslRef) -> Option<&str> {
    let mut name: *const c_char = null();
    // SAFETY: stores a name that belongs to the connection's context, or leaves it null.
    unsafe {
        sys::SSL_ctrl(ssl.as_ptr(), SSL_CTRL_GET_PEER_SIGNATURE_NAME, 0, (&raw mut name).cast());
        text(name)
    }
}

pub(super) fn accepted_early_data(ssl: &SslRef) -> bool {
    // SAFETY: only reads the connection.
    unsafe { SSL_get_early_data_status(ssl.as_ptr()) == SSL_EARLY_DATA_ACCEPTED }
}

pub(super) fn has_ticket(session: &SslSessionRef) -> bool {
    // SAFETY: only reads the session.
    unsafe { SSL_SESSION_has_ticket(session.as_ptr()) == 1 }
}

pub(super) fn offer_session(ssl: &mut Ssl, session: &SslSessionRef) -> Result<(), ErrorStack> {
    // SAFETY: a session must not outlive or disagree with the cache that holds it, and clients keep none.
    unsafe { ssl.set_session(session) }
}

/// # Safety
/// `string` is null, or ends in NUL and lives for `'a`.
unsafe fn text<'a>(string: *const c_char) -> Option<&'a str> {
    // SAFETY: the caller's promise.
    (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) })?.to_str().ok()
}

/// A name with a NUL in it becomes the empty name, which OpenSSL refuses.
fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

fn present<T>(pointer: *mut T) -> Result<*mut T, ErrorStack> {
    if pointer.is_null() { Err(ErrorStack::get()) } else { Ok(pointer) }
}

fn succeeded(status: c_int) -> Result<(), ErrorStack> {
    if status > 0 { Ok(()) } else { Err(ErrorStack::get()) }
}
