//! The entry point of the loadable module.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use pqshake_catalogue::{Catalogue, Kex, Sig};
use pqshake_crypto::{Built, Code, Flavor, Host, Kem, Signature};

use crate::abi::Dispatch;
use crate::libcrypto::{Functions, Libcrypto};
use crate::{Offer, server};

/// The default context of the libcrypto that loaded the module. A program that links libcrypto
/// statically hides it, and then gets no hybrids.
struct Loader(Option<Libcrypto>);

impl Loader {
    /// # Safety
    /// `core` is the table that libcrypto passed.
    unsafe fn find(core: *const Dispatch) -> Option<Libcrypto> {
        // SAFETY: the table lies within libcrypto, so `dladdr` names that library, which is open
        // already and stays so. The functions are looked up there by their own names.
        unsafe {
            let mut place = std::mem::zeroed::<libc::Dl_info>();
            (libc::dladdr(core.cast(), &mut place) != 0).then_some(())?;
            let library = libc::dlopen(place.dli_fname, libc::RTLD_NOW | libc::RTLD_NOLOAD);
            (!library.is_null()).then_some(())?;
            let functions = Functions::find(|name: &CStr| libc::dlsym(library, name.as_ptr()))?;
            Some(Libcrypto::new(functions, null_mut()))
        }
    }
}

fn built<T: ?Sized>(scheme: Option<Arc<T>>) -> Option<Built<T>> {
    Some(Built { scheme: scheme?, code: Code { name: "OpenSSL".into(), optimized: None, slow: None, borrowed: false } })
}

impl Host for Loader {
    fn kem(&self, kex: &Kex) -> Option<Built<dyn Kem>> {
        built(self.0?.kem(kex))
    }

    fn signature(&self, sig: &Sig, digest: Option<&str>) -> Option<Built<dyn Signature>> {
        built(self.0?.signature(sig, digest))
    }
}

/// # Safety
/// Only libcrypto may call it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn OSSL_provider_init(
    handle: *const c_void,
    core: *const Dispatch,
    table: *mut *const Dispatch,
    context: *mut *const c_void,
) -> c_int {
    // SAFETY: the caller's promise.
    let loader = Loader(unsafe { Loader::find(core) });
    let catalogue = Catalogue::builtin();
    let offers = catalogue.algorithms().filter_map(|algorithm| Offer::of(algorithm, Flavor::Fastest, &loader));
    // SAFETY: the caller's promise.
    unsafe { server::start(offers.collect::<Vec<_>>().leak(), handle, core, table, context) }
}
