//! Safe wrappers for the calls that take an OpenSSL library context, which the `openssl` crate lacks.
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
use openssl::ssl::{SslContextBuilder, SslMethod};
use openssl::x509::X509;
use openssl_sys as sys;
use pqshake_catalogue::Hash;
use pqshake_provider::abi::{Callback, Dispatch, Param};
use pqshake_provider::constants::{OPENSSL_CPU_INFO, OPENSSL_INIT_NO_LOAD_CONFIG, SSL_CTRL_SET_MAX_CERT_LIST};
use pqshake_provider::libcrypto::{Functions, Libcrypto};
use pqshake_provider::{BUILT_IN_NAME, ProvidedAlgorithm, start_built_in, with_algorithms};

unsafe extern "C" {
    fn SSL_CTX_new_ex(
        library: *mut sys::OSSL_LIB_CTX,
        query: *const c_char,
        method: *const sys::SSL_METHOD,
    ) -> *mut sys::SSL_CTX;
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
}

/// An `OSSL_LIB_CTX` and its providers.
///
/// Implementations of one algorithm share names and code points, so each needs its own. What is made in one points back
/// to it, hence the `'static` receivers.
pub(crate) struct Library {
    providers: Vec<Provider>,
    /// The context's algorithms, outside TLS.
    pub libcrypto: Libcrypto,
    context: LibCtx,
}

impl Library {
    /// Makes a context with the default provider alone. No configuration file is read.
    pub fn new() -> Result<Self, ErrorStack> {
        // SAFETY: takes no pointers but an optional one.
        succeeded(unsafe { sys::OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, null()) })?;
        let context = LibCtx::new()?;
        let providers = vec![Provider::load(Some(&context), "default")?];
        // SAFETY: it is a context of the linked library, and no library that was put to use is dropped.
        let libcrypto = unsafe { Libcrypto::new(Functions::linked(), context.as_ptr().cast()) };
        Ok(Self { providers, libcrypto, context })
    }

    /// The `OSSL_LIB_CTX` itself, for calls that have no wrapper here.
    #[cfg(openssl_ech)]
    pub fn as_ptr(&'static self) -> *mut sys::OSSL_LIB_CTX {
        self.context.as_ptr()
    }

    /// Adds pqshake's own provider, with these algorithms.
    pub fn add_builtin_provider(&mut self, provided: &'static [ProvidedAlgorithm]) -> Result<(), ErrorStack> {
        // SAFETY: the name is static, and the function is a provider's entry point.
        succeeded(unsafe { OSSL_PROVIDER_add_builtin(self.context.as_ptr(), BUILT_IN_NAME.as_ptr(), start_built_in) })?;
        let load = || Provider::load(Some(&self.context), &BUILT_IN_NAME.to_string_lossy());
        self.providers.push(with_algorithms(provided, load)?);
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
    pub(super) fn load_provider(&mut self, path: &str) -> Result<ProviderInfo, ErrorStack> {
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
        Ok(ProviderInfo { version, groups, schemes })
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

    /// Makes an `SSL_CTX` that accepts a peer's chain of up to `max_chain_bytes`.
    pub fn ssl_context(
        &'static self,
        method: SslMethod,
        max_chain_bytes: c_long,
    ) -> Result<SslContextBuilder, ErrorStack> {
        // SAFETY: the library outlives the new context, whose one reference goes to the builder.
        unsafe {
            let context = non_null(SSL_CTX_new_ex(self.context.as_ptr(), null(), method.as_ptr()))?;
            sys::SSL_CTX_ctrl(context, SSL_CTRL_SET_MAX_CERT_LIST, max_chain_bytes, null_mut());
            Ok(SslContextBuilder::from_ptr(context))
        }
    }

    /// Parses a DER certificate.
    pub fn certificate(&'static self, der: &[u8]) -> Result<X509, ErrorStack> {
        // SAFETY: `d2i_X509` reads within `der`, fills the object that it is given, and frees it on failure.
        unsafe {
            let mut certificate = non_null(X509_new_ex(self.context.as_ptr(), null()))?;
            Ok(X509::from_ptr(non_null(sys::d2i_X509(&mut certificate, &mut der.as_ptr(), der.len() as c_long))?))
        }
    }

    /// Parses a DER private key: PKCS#8, PKCS#1 or SEC1.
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
            PKey::from_ptr(non_null(key)?)
        };
        // Decoders that were tried and failed leave errors behind, which the next TLS call would inherit.
        ErrorStack::get();
        Ok(key)
    }

    /// Generates a key pair. `settings` are those of `openssl genpkey -pkeyopt`.
    pub fn generate(&'static self, algorithm: &str, settings: &[(&CStr, String)]) -> Result<PKey<Private>, ErrorStack> {
        // SAFETY: the name lives through the call, which returns a new context or null.
        let mut context = unsafe {
            let context = EVP_PKEY_CTX_new_from_name(self.context.as_ptr(), c_string(algorithm).as_ptr(), null());
            PkeyCtx::<()>::from_ptr(non_null(context)?)
        };
        context.keygen_init()?;
        for (name, value) in settings {
            // SAFETY: the context and both strings live through the call.
            succeeded(unsafe { EVP_PKEY_CTX_ctrl_str(context.as_ptr(), name.as_ptr(), c_string(value).as_ptr()) })?;
        }
        context.keygen()
    }

    /// Signs a message, with this hash if the algorithm takes one, and for RSA with PSS or else PKCS#1 padding.
    pub fn sign(
        &'static self,
        key: &PKeyRef<Private>,
        hash: Option<Hash>,
        uses_pss: bool,
        message: &[u8],
    ) -> Result<Vec<u8>, ErrorStack> {
        let mut context = MdCtx::new()?;
        let digest = hash.map(|hash| c_string(hash.name()));
        let pss = [Param::text(c"pad-mode", c"pss"), Param::text(c"saltlen", c"digest"), Param::END];
        let parameters = if uses_pss { pss.as_ptr() } else { null() };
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

/// What an external provider says of itself.
pub(super) struct ProviderInfo {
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

/// The CPU features that OpenSSL uses, as it prints them.
pub(crate) fn cpu_settings() -> String {
    // SAFETY: returns a static string.
    unsafe { text(sys::OpenSSL_version(OPENSSL_CPU_INFO)) }.unwrap_or_default().trim_start_matches("CPUINFO: ").into()
}

/// Borrows a C string, unless it is null or not UTF-8.
///
/// # Safety
/// `string` is null, or ends in NUL and lives for `'a`.
pub(crate) unsafe fn text<'a>(string: *const c_char) -> Option<&'a str> {
    if string.is_null() {
        return None;
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(string) }.to_str().ok()
}

/// Copies a name for OpenSSL. One with a NUL in it becomes the empty name, which OpenSSL refuses.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

fn non_null<T>(pointer: *mut T) -> Result<*mut T, ErrorStack> {
    if pointer.is_null() { Err(ErrorStack::get()) } else { Ok(pointer) }
}

/// Checks the status of a call that returns a positive number on success.
pub(crate) fn succeeded(status: c_int) -> Result<(), ErrorStack> {
    if status > 0 { Ok(()) } else { Err(ErrorStack::get()) }
}
